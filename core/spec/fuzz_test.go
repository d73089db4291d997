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
	f.Add(least, "chain.steps=3")
	f.Add(least+"sweep:\n  grid: {chain.accept: [all, mh]}\n  cases: {a: {seed: 2}}\nthresholds: [score >= 0.5]", "seeds.texts={bad: [no]}")
	f.Add(least+"kernel: &k {plugin: rbf}\nsearch: {kernel: {<<: *k, plugin: [rbf]}}\nbudget: {time: 1m}", "features.0.weight=2")
	f.Add(least+"chain: {<<: [{steps: 010}, {count: 0x2}], prior: }\nseeds: {stop: a #b\n}", `task.name="a" b`)
	f.Fuzz(func(t *testing.T, text, set string) {
		if strings.Contains(text+set, "/dev") {
			return // a part may be any file
		}
		d, err := load(t, text, set)
		if err != nil {
			if !errors.As(err, new(*Error)) {
				t.Errorf("the error has no place: %v", err)
			}
			return
		}
		_, _ = d.PluginTask()
		written := check.Must(d.Spec.YAML())(t)
		if again := check.Must(load(t, string(written)))(t); !reflect.DeepEqual(again.Spec.Task.Labels, d.Spec.Task.Labels) {
			t.Errorf("the labels changed in\n%s", written)
		}
	})
}

func FuzzStarterKeepsTextAsTyped(f *testing.F) {
	for _, label := range []string{"no", "Yes", "1", "1.10", "007", "null", "~", "a: b", "# c", "[d", "é\n\u0085\t\"", "{text}", "<<"} {
		f.Add("Texts: all #1, really", label)
	}
	f.Fuzz(func(t *testing.T, description, label string) {
		s := Starter{Name: "t", Description: description, Labels: []Label{{Name: label}, {Name: "the other one", Description: label}}}
		text, err := s.YAML()
		if err != nil {
			if description == "Texts: all #1, really" && slices.Contains([]string{"no", "null", "<<"}, label) {
				t.Error(err)
			}
			return
		}
		if task := check.Must(load(t, string(text)))(t).Spec.Task; !slices.Equal(task.Labels, s.Labels) || task.Description != strings.TrimSpace(description) {
			t.Errorf("got %q from\n%s", task.Labels, text)
		}
	})
}
