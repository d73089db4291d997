package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/svg"
)

// checker gathers the faults that a schema cannot see.
type checker struct {
	*Document
	faults []error
}

func (c *checker) fail(key, format string, args ...any) {
	c.faults = append(c.faults, c.Errorf(key, format, args...))
}

func (d *Document) check() error {
	c, s := &checker{Document: d}, d.Spec
	c.labels()
	c.seeds()
	for name := range s.Models {
		if strings.Contains(name, ".") {
			c.fail("models."+name, "a name here cannot hold a dot; call it writer, say, and give the model's own name under model")
		}
	}
	for key, source := range map[string]*dataset.Source{"task.eval": s.Task.Eval, "task.train": s.Task.Train} {
		if source == nil {
			continue
		}
		if name, err := source.Check(); err != nil {
			c.fail(strings.TrimSuffix(key+"."+name, "."), "%v", err)
		}
	}
	if (s.Search.C == 0) == (len(s.Search.C0) == 0) {
		c.fail("search", "needs either c0, the values to choose from, or c, a fixed C")
	}
	if slices.ContainsFunc(s.Search.C0, func(c0 float64) bool { return c0 <= 0 }) {
		c.fail("search.c0", "every value must be above 0")
	}
	if _, err := d.PluginTask(); err != nil {
		c.faults = append(c.faults, err)
	}
	return errors.Join(c.faults[:min(len(c.faults), maxFaults)]...)
}

func (c *checker) labels() {
	labels := c.Spec.Task.Labels
	if len(labels) != 2 {
		c.fail("task.labels", "a task has two labels, and this one has %d", len(labels))
	}
	if _, err := c.Spec.Task.LabelSet(); err != nil {
		c.fail("task.labels", "%v", err)
	}
}

// LabelSet returns the ways in which data may spell the labels.
func (t Task) LabelSet() (*dataset.Labels, error) {
	values := make([]string, len(t.Labels))
	for i, l := range t.Labels {
		values[i] = l.Value
	}
	return dataset.NewLabels(t.Names(), values)
}

func (c *checker) seeds() {
	seeds, task := c.Spec.Seeds, c.Spec.Task
	labelOf := map[plugin.Item]string{}
	for _, label := range slices.Sorted(maps.Keys(seeds.Texts)) {
		if !slices.Contains(task.Names(), label) {
			c.fail("seeds.texts."+label, "unknown label; %s", Choices(label, task.Names()))
		}
		for i, text := range seeds.Texts[label] {
			key, at := svg.Key(plugin.Item{Text: text}), fmt.Sprintf("seeds.texts.%s.%d", label, i)
			if other, seen := labelOf[key]; key.Text == "" {
				c.fail(at, "must not be empty")
			} else if seen && other != label {
				c.fail(at, "is also a seed of %s", other)
			}
			labelOf[key] = label
		}
	}
	if seeds.FewShot > 0 && task.Train == nil {
		c.fail("seeds.few_shot", "needs task.train, the labelled rows to draw from")
	}
	if _, ok := c.Spec.Models[seeds.Model]; seeds.PerClass > 0 && !ok {
		c.fail("seeds.model", "generated seeds need an entry of models, and %q is none; %s", seeds.Model, Choices(seeds.Model, slices.Sorted(maps.Keys(c.Spec.Models))))
	}
	for _, label := range task.Names() {
		if seeds.PerClass+seeds.FewShot+len(seeds.Texts[label]) == 0 {
			c.fail("seeds", "the label %s has no seeds; give seeds.texts, or seeds.few_shot with task.train, or seeds.per_class with a model", label)
		}
	}
}
