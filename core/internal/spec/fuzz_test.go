package spec

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// Any file is either refused with its place, or gives a spec that survives being written and read.
func FuzzLoad(f *testing.F) {
	f.Add(minimalSpec, "chain.steps=3")
	f.Add(minimalSpec+"sweep:\n  grid: {chain.accept: [all, mh]}\n  cases: {a: {seed: 2}}\nthresholds: [score >= 0.5]",
		"seeds.texts={bad: [no]}")
	f.Add(minimalSpec+"kernel: &k {plugin: rbf}\nsearch: {kernel: {<<: *k, plugin: [rbf]}}\nbudget: {time: 1m}",
		"features.0.weight=2")
	f.Add(minimalSpec+"chain: {<<: [{steps: 010}, {count: 0x2}], prior: }\nseeds: {stop: a #b\n}", `task.name="a" b`)
	f.Fuzz(func(t *testing.T, text, set string) {
		if strings.Contains(text+set, "/dev") {
			return // A part may be any file, and reading a device could block.
		}
		d, err := load(t, text, set)
		if err != nil {
			if !errors.As(err, new(*Error)) {
				t.Errorf("the error has no place: %v", err)
			}
			return
		}
		_, _ = d.PluginTask() // It must not panic.
		written := check.Must(d.Spec.YAML())(t)
		again := check.Must(load(t, string(written)))(t)
		if !reflect.DeepEqual(again.Spec.Task.Labels, d.Spec.Task.Labels) {
			t.Errorf("the labels changed in\n%s", written)
		}
	})
}

func FuzzStarterKeepsTextAsTyped(f *testing.F) {
	const seedDescription = "Texts: all #1, really"
	for _, label := range []string{
		"no", "Yes", "1", "1.10", "007", "null", "~", "a: b", "# c", "[d", "é\n\u0085\t\"", "{text}", "<<",
	} {
		f.Add(seedDescription, label)
	}
	f.Fuzz(func(t *testing.T, description, label string) {
		labels := []Label{{Name: label}, {Name: "the other one", Description: label}}
		text, err := Starter{Name: "t", Description: description, Labels: labels}.YAML()
		if err != nil {
			// Some inputs are rightly refused, but these must not be.
			if description == seedDescription && slices.Contains([]string{"no", "null", "<<"}, label) {
				t.Error(err)
			}
			return
		}
		task := check.Must(load(t, string(text)))(t).Spec.Task
		check.DeepEqual(t, "the labels", task.Labels, labels)
		check.DeepEqual(t, "the description", task.Description, strings.TrimSpace(description))
	})
}
