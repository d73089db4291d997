package spec

// This file has the checks that a schema cannot make, most of which concern several keys.

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/internal/contract"
)

// specChecker collects the errors in a decoded spec, so that the user sees them all at once.
type specChecker struct {
	*Document
	errs []error
}

func (c *specChecker) fail(key, format string, args ...any) {
	c.errs = append(c.errs, c.Errorf(key, format, args...))
}

// checkMachine checks the keys that a spec of a kernel machine alone also has.
func (c *specChecker) checkMachine() {
	search := c.Spec.Search
	if (search.C == 0) == (len(search.C0) == 0) {
		c.fail("search", "needs either c0, the values to choose from, or c, a fixed C")
	}
	if slices.ContainsFunc(search.C0, func(c0 float64) bool { return c0 <= 0 }) {
		c.fail("search.c0", "every value must be above 0")
	}
	for label, weight := range c.Spec.Solver.ClassWeight.Weights {
		if weight <= 0 {
			c.fail("solver.class_weight."+label, "must be above 0")
		}
	}
}

// checkExperiment checks all the other keys.
func (c *specChecker) checkExperiment() {
	c.checkLanguage()
	c.checkTeaching()
	c.checkAnchorText()
	c.checkLabels()
	c.checkSeedTexts()
	c.checkSeedSources()
	c.checkEmptyLabelKeys()
	for name := range c.Spec.Models {
		if strings.Contains(name, ".") {
			c.fail("models."+name,
				"a name here cannot hold a dot; call it writer, say, and give the model's own name under model")
		}
	}
	c.checkData()

	task := c.Spec.Task
	if metrics := stats.Metrics(task.Type); !slices.Contains(metrics, task.Metric) {
		c.fail("task.metric", "%q is no metric of %s; %s", task.Metric, task.Type, Choices(task.Metric, metrics))
	}
	if limit := c.Spec.Chain.MaxSupport; limit > 0 && limit < len(task.Labels) {
		c.fail("chain.max_support", "must be at least %d, one for each label, or 0 for no limit", len(task.Labels))
	}
	if _, err := c.PluginTask(); err != nil {
		c.errs = append(c.errs, err)
	}
}

func (c *specChecker) checkLabels() {
	task := c.Spec.Task
	if task.Type == contract.OneClass && len(task.Labels) != 1 {
		c.fail("task.labels", "a one-class task has one label, and this one has %d", len(task.Labels))
	}
	if task.Type != contract.OneClass && len(task.Labels) < 2 {
		c.fail("task.labels", "needs at least two, unless task.type is one-class")
	}
	if _, err := task.classLabels(); err != nil {
		c.fail("task.labels", "%v", err)
	}
	for i, label := range task.Labels {
		if task.Type == contract.Regression && !isFiniteNumber(label.Value) {
			c.fail(indexKey("task.labels", i),
				"each label of a regression needs a number as its value, as in {name: high, value: 5}")
		}
	}
	if err := c.CheckClassWeights(); err != nil {
		c.errs = append(c.errs, err)
	}
}

func isFiniteNumber(text string) bool {
	x, err := strconv.ParseFloat(text, 64)
	return err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// CheckClassWeights reports a weight for something that is not one of the task's labels.
func (d *Document) CheckClassWeights() error {
	names := d.Spec.Task.Names()
	for _, label := range slices.Sorted(maps.Keys(d.Spec.Solver.ClassWeight.Weights)) {
		if !slices.Contains(names, label) {
			return d.Errorf("solver.class_weight."+label, "unknown label; %s", Choices(label, names))
		}
	}
	return nil
}

// checkSeedTexts checks the seeds that are written in the spec.
func (c *specChecker) checkSeedTexts() {
	texts := c.Spec.Seeds.Texts
	task := c.Spec.Task
	labelOf := map[contract.Item]string{}
	for _, label := range slices.Sorted(maps.Keys(texts)) {
		if !slices.Contains(task.Names(), label) {
			c.fail("seeds.texts."+label, "unknown label; %s", Choices(label, task.Names()))
		}
		for i, seed := range texts[label] {
			key := indexKey("seeds.texts."+label, i)
			normalized := chain.Key(seed.Item())
			other, seen := labelOf[normalized]
			switch {
			case task.Pair && len(seed) != 2:
				c.fail(key, "the task is of pairs, so a seed is a list of two texts")
			case !task.Pair && len(seed) != 1:
				c.fail(key, "must be one text; for pairs, set task.pair")
			case normalized.Text == "" || (task.Pair && normalized.Text2 == ""):
				c.fail(key, "must not be empty")
			case seen && other != label:
				c.fail(key, "is also a seed of %s", other)
			}
			labelOf[normalized] = label
		}
	}
}

// checkSeedSources checks that each source of seeds has what it needs, and that every label has a source.
func (c *specChecker) checkSeedSources() {
	seeds := c.Spec.Seeds
	models := slices.Sorted(maps.Keys(c.Spec.Models))
	if seeds.FewShot > 0 && c.Spec.Task.Train == nil {
		c.fail("seeds.few_shot", "needs task.train, the labelled rows to draw from")
	}
	if seeds.PerClass > 0 && !slices.Contains(models, seeds.Model) {
		c.fail("seeds.model", "generated seeds need an entry of models, and %q is none; %s",
			seeds.Model, Choices(seeds.Model, models))
	}
	if seeds.Scorer != "" && !slices.Contains(models, seeds.Scorer) {
		c.fail("seeds.scorer", "%q is no entry of models; %s", seeds.Scorer, Choices(seeds.Scorer, models))
	}
	for _, label := range c.Spec.Task.Names() {
		if seeds.PerClass+seeds.FewShot+len(seeds.Texts[label]) == 0 {
			c.fail("seeds", "the label %s has no seeds; "+
				"give seeds.texts, or seeds.few_shot with task.train, or seeds.per_class with a model", label)
			break
		}
	}
}

// keyedByLabel lists the mappings whose keys are labels.
var keyedByLabel = []string{"seeds.texts", "seeds.edit", "solver.class_weight"}

func (c *specChecker) checkEmptyLabelKeys() {
	labels := c.Spec.Task.Names()
	for _, key := range keyedByLabel {
		for _, empty := range c.origins[key].empty {
			if !slices.Contains(labels, empty.name) {
				c.errs = append(c.errs, empty.errorIn(key, "unknown label; "+Choices(empty.name, labels)))
			}
		}
	}
}

func (c *specChecker) checkData() {
	for _, source := range c.Spec.Sources() {
		badKey, err := source.Check()
		if err != nil {
			c.fail(joinKey(source.Key, badKey), "%v", err)
			continue
		}
		if c.Spec.Task.Pair && !source.Pairs() && source.Key != FirstKey {
			c.fail(source.Key, "has one text in a row, and the task is of pairs")
		}
	}
}
