package identity

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// If this fails, every stored run is about to lose its ID. Raise Version only with a migration.
func TestRunIDsAreFixed(t *testing.T) {
	record := Record{}
	record.Set("kernel.plugin", "rbf")
	record.Set("task.labels", []string{"no", "yes"})
	record.Set("task.description", strings.Repeat("long ", 20))
	record.Set(RowsKey, Rows([]contract.Item{{Text: "a", Text2: "b"}}, []float64{1}))
	if got, want := record.RunID(7), "ea624e63fe34"; got != want {
		t.Errorf("the ID of %v is %s, want %s", record, got, want)
	}
}

func TestRowsDifferByAnyTextOrAnswer(t *testing.T) {
	seen := map[string]bool{}
	for _, digest := range []string{
		Rows([]contract.Item{{Text: "ab"}}, []float64{0}),
		Rows([]contract.Item{{Text: "ab"}}, []float64{1}),
		Rows([]contract.Item{{Text: "a", Text2: "b"}}, []float64{0}),
		Rows([]contract.Item{{Text: "a"}, {Text: "b"}}, nil),
		Rows([]contract.Item{{Text: "b"}, {Text: "a"}}, nil),
	} {
		seen[digest] = true
	}
	if len(seen) != 5 {
		t.Errorf("five different sets of rows have %d digests", len(seen))
	}
}

// notInOfSpec lists the fields of a spec that OfSpec leaves out. They are names, or the caller records them.
var notInOfSpec = []string{
	"Name", "Seed", "Repeats", "Task.Name", "Task.Eval", "Task.Train", "Task.Unlabelled", "Seeds.First.From",
	"Models", "Features.Embedder", "Proposer", "Judge.Component", "Kernel", "Solver.Component", "Search.Kernel",
}

// A key that is added to specs fails this test until it has been added to the record.
func TestEveryKeyOfASpecIsInItsRecord(t *testing.T) {
	e := check.Must(spec.Load("quickstart", []string{
		"judge={plugin: likelihood}",
		"seeds.texts.positive=[fine]",
		"seeds.edit.negative={moves: [delete], fillers: [a], synonyms: [[a, b]]}",
		"solver.class_weight={positive: 2}",
		"seeds.prompts=[{user: '{label} {a}', labels: [positive], vars: {a: [b]}}]",
	}))(t)
	s := check.Must(e.Variants[0].Document())(t).Spec
	s.Seeds.First.Prompts = []spec.Prompt{{Labels: []string{"a"}, Vars: map[string][]string{"a": {"b"}}}}
	before := OfSpec(s).RunID(1)
	changeEach(t, "", reflect.ValueOf(&s).Elem(), func(path string) {
		if OfSpec(s).RunID(1) == before {
			t.Errorf("a change to %s leaves the run's ID as it is", path)
		}
	})
}

// changeEach changes each scalar within a value in turn, calls visit, and changes it back.
func changeEach(t *testing.T, path string, v reflect.Value, visit func(path string)) {
	if slices.Contains(notInOfSpec, path) {
		return
	}
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		v = v.Elem()
	}
	original := reflect.ValueOf(v.Interface())
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			changeEach(t, strings.TrimPrefix(path+"."+v.Type().Field(i).Name, "."), v.Field(i), visit)
		}
		return
	case kind == reflect.Slice && v.Len() > 0:
		changeEach(t, path, v.Index(0), visit)
		return
	case kind == reflect.Map && v.Len() > 0:
		key := v.MapKeys()[0]
		entry := reflect.New(v.Type().Elem()).Elem()
		entry.Set(v.MapIndex(key))
		changeEach(t, path, entry, func(path string) {
			v.SetMapIndex(key, entry)
			visit(path)
		})
		v.SetMapIndex(key, entry)
		return
	case kind == reflect.String:
		v.SetString(v.String() + "x")
	case kind == reflect.Bool:
		v.SetBool(!v.Bool())
	case kind == reflect.Int:
		v.SetInt(v.Int() + 1)
	case kind == reflect.Float64:
		v.SetFloat(v.Float() + 0.5)
	default:
		t.Fatalf("the test's spec gives %s no value to change", path)
	}
	visit(path)
	v.Set(original)
}
