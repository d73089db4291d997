package spec

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/eval"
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

func (c *checker) search() {
	s := c.Spec.Search
	if (s.C == 0) == (len(s.C0) == 0) {
		c.fail("search", "needs either c0, the values to choose from, or c, a fixed C")
	}
	if slices.ContainsFunc(s.C0, func(c0 float64) bool { return c0 <= 0 }) {
		c.fail("search.c0", "every value must be above 0")
	}
	for label, weight := range c.Spec.Solver.ClassWeight.Weights {
		if weight <= 0 {
			c.fail("solver.class_weight."+label, "must be above 0")
		}
	}
}

func (c *checker) experiment() {
	s := c.Spec
	c.labels()
	c.seeds()
	c.emptyLabelKeys()
	for name := range s.Models {
		if strings.Contains(name, ".") {
			c.fail("models."+name, "a name here cannot hold a dot; call it writer, say, and give the model's own name under model")
		}
	}
	for _, named := range s.Sources() {
		if name, err := named.Check(); err != nil {
			c.fail(join(named.Key, name), "%v", err)
		} else if s.Task.Pair && !named.Pairs() && named.Key != FirstKey {
			c.fail(named.Key, "has one text in a row, and the task is of pairs")
		}
	}
	if metrics := eval.Metrics(s.Task.Type); !slices.Contains(metrics, s.Task.Metric) {
		c.fail("task.metric", "%q is no metric of %s; %s", s.Task.Metric, s.Task.Type, Choices(s.Task.Metric, metrics))
	}
	if limit := s.Chain.MaxSupport; limit > 0 && limit < len(s.Task.Labels) {
		c.fail("chain.max_support", "must be at least %d, one for each label, or 0 for no limit", len(s.Task.Labels))
	}
	if _, err := c.PluginTask(); err != nil {
		c.faults = append(c.faults, err)
	}
}

// keyedByLabel has the mappings whose keys are labels.
var keyedByLabel = []string{"seeds.texts", "seeds.edit", "solver.class_weight"}

func (c *checker) emptyLabelKeys() {
	labels := c.Spec.Task.Names()
	for _, key := range keyedByLabel {
		for _, empty := range c.origins[key].empty {
			if !slices.Contains(labels, empty.name) {
				message := "unknown label; " + Choices(empty.name, labels)
				c.faults = append(c.faults, &Error{Where: empty.where, Key: join(key, empty.name), Message: message})
			}
		}
	}
}

// The keys that may hold a source of data.
const (
	EvalKey  = "task.eval"
	TrainKey = "task.train"
	FirstKey = "seeds.first.from"
)

// Source is a source of data, with its key.
type Source struct {
	Key string
	*dataset.Source
}

// Sources lists those that the spec has.
func (s Spec) Sources() []Source {
	all := []Source{{EvalKey, s.Task.Eval}, {TrainKey, s.Task.Train}, {FirstKey, s.Seeds.First.From}}
	return slices.DeleteFunc(all, func(s Source) bool { return s.Source == nil })
}

func (c *checker) labels() {
	t := c.Spec.Task
	switch n := len(t.Labels); {
	case t.Type == plugin.OneClass && n != 1:
		c.fail("task.labels", "a one-class task has one label, and this one has %d", n)
	case t.Type != plugin.OneClass && n < 2:
		c.fail("task.labels", "needs at least two, unless task.type is one-class")
	}
	if _, err := t.spellings(); err != nil {
		c.fail("task.labels", "%v", err)
	}
	for i := 0; i < len(t.Labels) && t.Type == plugin.Regression; i++ {
		if level, err := strconv.ParseFloat(t.Labels[i].Value, 64); err != nil || math.IsNaN(level) || math.IsInf(level, 0) {
			c.fail(fmt.Sprint("task.labels.", i), "each label of a regression needs a number as its value, as in {name: high, value: 5}")
		}
	}
	if err := c.CheckClassWeights(); err != nil {
		c.faults = append(c.faults, err)
	}
}

// CheckClassWeights reports a weight for something that is not one of the task's labels.
func (d *Document) CheckClassWeights() error {
	for _, label := range slices.Sorted(maps.Keys(d.Spec.Solver.ClassWeight.Weights)) {
		if names := d.Spec.Task.Names(); !slices.Contains(names, label) {
			return d.Errorf("solver.class_weight."+label, "unknown label; %s", Choices(label, names))
		}
	}
	return nil
}

func (t Task) spellings() (*dataset.Labels, error) {
	values := make([]string, len(t.Labels))
	for i, l := range t.Labels {
		values[i] = l.Value
	}
	return dataset.NewLabels(t.Names(), values)
}

// LabelSet returns the ways in which data may spell the labels.
func (t Task) LabelSet() (*dataset.Labels, error) {
	if t.Type == plugin.Regression {
		return dataset.NewLevels(t.Levels()), nil
	}
	return t.spellings()
}

func (c *checker) seeds() {
	seeds, task := c.Spec.Seeds, c.Spec.Task
	labelOf := map[plugin.Item]string{}
	for _, label := range slices.Sorted(maps.Keys(seeds.Texts)) {
		if !slices.Contains(task.Names(), label) {
			c.fail("seeds.texts."+label, "unknown label; %s", Choices(label, task.Names()))
		}
		for i, text := range seeds.Texts[label] {
			key, at := svg.Key(text.Item()), fmt.Sprintf("seeds.texts.%s.%d", label, i)
			if other, seen := labelOf[key]; task.Pair && len(text) != 2 {
				c.fail(at, "the task is of pairs, so a seed is a list of two texts")
			} else if !task.Pair && len(text) != 1 {
				c.fail(at, "must be one text; for pairs, set task.pair")
			} else if key.Text == "" || (task.Pair && key.Text2 == "") {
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
	if _, ok := c.Spec.Models[seeds.Scorer]; seeds.Scorer != "" && !ok {
		c.fail("seeds.scorer", "%q is no entry of models; %s", seeds.Scorer, Choices(seeds.Scorer, slices.Sorted(maps.Keys(c.Spec.Models))))
	}
	for _, label := range task.Names() {
		if seeds.PerClass+seeds.FewShot+len(seeds.Texts[label]) == 0 {
			c.fail("seeds", "the label %s has no seeds; give seeds.texts, or seeds.few_shot with task.train, or seeds.per_class with a model", label)
			break
		}
	}
}
