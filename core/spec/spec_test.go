package spec

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

const least = "name: t\ntask:\n  description: Reviews.\n  labels: [bad, good]\n"

func load(t *testing.T, text string, sets ...string) (*Document, error) {
	t.Helper()
	return first(check.File(t, t.TempDir(), "t.yaml", text), sets)
}

func first(name string, sets []string) (*Document, error) {
	e, err := Load(name, sets)
	if err != nil {
		return nil, err
	}
	return e.Variants[0].Document()
}

func TestANameAndATaskMakeASpec(t *testing.T) {
	s := check.Must(load(t, least))(t).Spec
	if s.Seed != 1 || s.Repeats != 1 || s.Task.Name != "t" || s.Proposer.Plugin != "fresh" || !s.Chain.Prior || s.Models["writer"].Plugin != "local" {
		t.Errorf("got %+v", s)
	}
}

func TestFaultsNameTheLineAndTheChoices(t *testing.T) {
	for _, c := range [][2]string{
		{"chain:\n  steps: 3\n  acept: mh", "t.yaml:7: chain.acept: unknown key; did you mean accept? (the choices are accept, "},
		{"chain: {accept: sometimes}", `t.yaml:5: chain.accept: unknown value "sometimes"; the choices are mh, alpha, margin, all, none`},
		{"chain: {steps: 2.9}", `t.yaml:5: chain.steps: must be a whole number, not "2.9"`},
		{"chain: {prior: 1}", "chain.prior: must be true or false"},
		{"chain: {count: 0}", "must be at least 1"},
		{"chain: [mh]", "t.yaml:5: chain: must be a mapping, not a list"},
		{"Seed: 2", "Seed: unknown key; did you mean seed?"},
		{"seed: 1\nseed: 2", "t.yaml:6: seed: is set twice"},
		{"use: [stacks/locl]", "t.yaml:5: use: \"stacks/locl\" is neither a file beside this one nor a built-in part; did you mean stacks/local?"},
		{"use: [t]", "uses itself"},
		{"use: [stacks/offline]", "the label bad has no seeds"},
		{"seeds: {texts: {god: [Fine.]}}", "t.yaml:5: seeds.texts.god: unknown label; did you mean good?"},
		{"seeds: {texts: {good: [Fine.], bad: [fine.]}}", "is also a seed of bad"},
		{"seeds: {edit: {god: {moves: [slip]}}}", "t.yaml:5: seeds.edit.god: unknown label; did you mean good?"},
		{"seeds: {edit: {bad: {moves: [insert]}}}", "insert needs fillers"},
		{"seeds: {edit: {bad: {moves: [shuffle]}}}", `unknown value "shuffle"`},
		{"seeds: {few_shot: 4}", "needs task.train"},
		{"seeds: {model: author}", `"author" is none; the choices are writer`},
		{"seeds: {prompts: [{user: 'Write {lable}'}]}", "{lable} has no value; did you mean label?"},
		{"search: {c0: [1, -1]}", "above 0"},
		{"chain:\n\tsteps: 3", "t.yaml:6: not valid YAML"},
		{"---\nseed: 2", "a second YAML document"},
	} {
		_, err := load(t, least+c[0])
		if check.Fails(t, err, c[1]); !errors.As(err, new(*Error)) {
			t.Errorf("%q gave a %T", c[0], err)
		}
	}
	_, err := load(t, least, "chain.steps=many")
	check.Fails(t, err, "--set chain.steps=many: chain.steps: must be a whole number")
	_, err = load(t, "name: t\ntask: {labels: [a, b]}")
	check.Fails(t, err, "t.yaml:2: task.description: is missing")
}

func TestAnAliasBombIsRefused(t *testing.T) {
	text := least + "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	_, err := load(t, text)
	check.Fails(t, err, "aliases expanded")
}

func TestLaterPartsWinAndPathsFollowTheirFile(t *testing.T) {
	dir := t.TempDir()
	check.File(t, dir, "parts/a.yaml", "seed: 5\nrepeats: 2\nchain: {steps: 7, count: 2}\ntask: {eval: {file: rows.csv}}")
	check.File(t, dir, "parts/b.yaml", "seed: 6\nchain: {steps: 8}")
	top := check.File(t, dir, "t.yaml", least+"use: [parts/a, parts/b.yaml]\nchain: {count: 3}")
	s := check.Must(first(top, []string{"repeats=4"}))(t).Spec
	if s.Seed != 6 || s.Repeats != 4 || s.Chain.Steps != 8 || s.Chain.Count != 3 || s.Chain.Refresh != 10 || s.Task.Eval.File != filepath.Join(dir, "parts", "rows.csv") {
		t.Errorf("got %+v, with %+v", s, s.Task.Eval)
	}
	if third := s.Repeat(2); third.Seed != 8 || third.Repeats != 1 {
		t.Errorf("the third repeat is %+v", third)
	}
}

func TestOverrides(t *testing.T) {
	s := check.Must(load(t, least+"kernel: {plugin: rbf, gamma: 2}",
		"kernel.width=3", "kernel.plugin=mine", "search.c=0.5", "features.0.embedder.model=org/other",
		"task.description=Reviews: short ones, #1", "task.labels.1.text=Lovely", "seeds.stop=[a, b]"))(t).Spec
	for what, ok := range map[string]bool{
		"a new plugin starts afresh": len(s.Kernel.Options) == 1 && s.Kernel.Options["width"] != nil,
		"c displaces c0":             s.Search.C == 0.5 && s.Search.C0 == nil,
		"a list's entry is patched":  s.Features[0].Embedder.Plugin == "local" && s.Features[0].Embedder.Options["model"] == "org/other",
		"text stays text":            s.Task.Description == "Reviews: short ones, #1",
		"a bare label gains a key":   s.Task.Labels[1] == Label{Name: "good", Text: "Lovely"},
		"a list is replaced":         slices.Equal(s.Seeds.Stop, []string{"a", "b"}),
	} {
		if !ok {
			t.Errorf("not so: %s", what)
		}
	}
}

func TestLabelsStayAsTyped(t *testing.T) {
	for _, labels := range [][]string{{"no", "yes"}, {"false", "True"}, {"007", "1.10"}} {
		s := check.Must(load(t, least, "task.labels=["+strings.Join(labels, ", ")+"]"))(t).Spec
		if !slices.Equal(s.Task.Names(), labels) {
			t.Errorf("%q became %q", labels, s.Task.Names())
		}
	}
}

func TestPromptsExpandOverLabelsAndVariables(t *testing.T) {
	d := check.Must(load(t, least+`seeds:
  prompts:
    - {user: "{description} {label}, {how}", vars: {how: [short, "{label}"], unused: [a, b]}}
    - {start: "Only {labels}", labels: [good]}`))(t)
	want := [][]plugin.Prompt{
		{{User: "Reviews. bad, short"}, {User: "Reviews. bad, {label}"}},
		{{User: "Reviews. good, short"}, {User: "Reviews. good, {label}"}, {Start: "Only bad, good"}},
	}
	if got := check.Must(d.PluginTask())(t).Prior.Prompts; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryBuiltInExperimentResolvesToASpecThatResolvesToItself(t *testing.T) {
	if len(Experiments()) < 3 {
		t.Fatalf("there are only %v", Experiments())
	}
	for _, name := range Experiments() {
		first := check.Must(check.Must(first(name, nil))(t).Spec.YAML())(t)
		if again := check.Must(check.Must(load(t, string(first)))(t).Spec.YAML())(t); string(again) != string(first) {
			t.Errorf("%s was\n%s\nand became\n%s", name, first, again)
		}
	}
}
