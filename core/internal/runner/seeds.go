package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
)

// seedCollector fills a run's seeds from the sources that its spec names.
type seedCollector struct {
	plan    *Plan
	journal *journal
	seeds   *chain.Seeds
}

// collectSeeds takes given, few-shot and generated seeds, in that order. It leaves out the evaluation texts.
func collectSeeds(ctx context.Context, used *components, j *journal) (*chain.Seeds, error) {
	p := used.plan
	c := seedCollector{plan: p, journal: j, seeds: chain.NewSeeds(j.entry.Seed, len(p.task.Labels))}
	c.seeds.Excluded = p.overlap.evalTexts.has

	c.addGiven()
	if p.Spec.Seeds.FewShot > 0 {
		c.addFewShot()
	}
	if p.Spec.Seeds.PerClass > 0 {
		if err := c.addGenerated(ctx, used.seedWriter()); err != nil {
			return nil, fmt.Errorf("writing seeds: %w", err)
		}
	}
	if err := c.checkEveryLabelHasOne(); err != nil {
		return nil, err
	}
	c.record()
	return c.seeds, nil
}

func (c seedCollector) addGiven() {
	for label, name := range c.plan.task.Labels {
		for _, text := range c.plan.Spec.Seeds.Texts[name] {
			c.seeds.Add(chain.Seed{Item: text.Item(), Label: label, Source: chain.SourceGiven})
		}
	}
}

func (c seedCollector) addFewShot() {
	train := c.plan.Data[spec.TrainKey]
	rowsByLabel := map[int][]chain.Seed{}
	for i, label := range train.Labels {
		row := chain.Seed{Item: train.Items[i], Label: label, Source: chain.SourceFewShot}
		if c.plan.Spec.Task.Type == contract.Regression {
			row.Value = &train.Values[i]
		}
		rowsByLabel[label] = append(rowsByLabel[label], row)
	}

	wanted := c.plan.Spec.Seeds.FewShot
	total := 0
	for label, name := range c.plan.task.Labels {
		found := c.seeds.AddFewShot(label, wanted, rowsByLabel[label])
		total += found
		if found < wanted {
			c.journal.note("task.train has only %d distinct rows labelled %s", found, name)
		}
	}
	c.journal.entry.LabelledRows += total
	c.journal.note("%d labelled rows of task.train were used as seeds", total)
}

func (c seedCollector) addGenerated(ctx context.Context, writer chain.Writer) error {
	labels := c.plan.task.Labels
	total := writer.PerClass * len(labels)
	writer.Progress = func(found int) {
		c.journal.progress("writing seeds", found, total)
	}
	foundByLabel, err := c.seeds.AddGenerated(ctx, writer)
	if err != nil {
		return err
	}
	writer.Progress(total)

	for label, found := range foundByLabel {
		if found < writer.PerClass {
			c.journal.note("the writer gave only %d usable seeds of %d for %s; %s",
				found, writer.PerClass, labels[label], c.seeds.WhyUnusable(label))
		}
	}
	c.journal.noteShared("the writer", c.seeds.ExcludedGenerated)
	return nil
}

func (c seedCollector) checkEveryLabelHasOne() error {
	for label, name := range c.plan.task.Labels {
		hasSeed := slices.ContainsFunc(c.seeds.List, func(s chain.Seed) bool { return s.Label == label })
		if !hasSeed {
			why := cmp.Or(c.seeds.WhyUnusable(label), "each of its texts is in task.eval, or is another label's too")
			return fmt.Errorf("no usable seed was found for %s; %s", name, why)
		}
	}
	return nil
}

// record logs the seeds, and notes any of the user's rows that they were written from.
func (c seedCollector) record() {
	j, task := c.journal, c.plan.task
	if firsts := len(task.Prior.FirstTexts); firsts > 0 {
		j.entry.UnlabelledRows += firsts
		j.note("pairs' first texts were drawn from %d unlabelled rows of %s", firsts, spec.FirstKey)
	}
	for _, seed := range c.seeds.List {
		j.log.Info().
			Str("label", task.Labels[seed.Label]).
			Str("source", seed.Source).
			Str("text", seed.Text).
			Str("text2", seed.Text2).
			Msg("seed")
	}
}

// separationWarning names the labels whose seeds, in cross-validation, get their own label little more often than
// by chance. It returns "" if there are none.
func separationWarning(confusions []machine.Confusion, labels []string) string {
	const (
		// fewestSeeds is how many seeds a label needs before its recall means anything.
		fewestSeeds = 8
		// leastGain is the share of the way from chance to a perfect recall that a label should reach.
		leastGain = 0.3
		// mostNamed is how many labels the warning lists.
		mostNamed = 3
	)
	chance := 1 / float64(len(confusions))
	var weak []string
	for _, c := range confusions {
		if c.Examples >= fewestSeeds && c.Recall() < chance+leastGain*(1-chance) {
			weak = append(weak, fmt.Sprintf("%s (%d of %d; mostly taken for %s)",
				labels[c.Label], c.Correct, c.Examples, labels[c.MistakenFor]))
		}
	}
	if len(weak) == 0 {
		return ""
	}
	if len(weak) > mostNamed {
		weak = append(weak[:mostNamed], fmt.Sprintf("%d more", len(weak)-mostNamed))
	}
	return fmt.Sprintf("the seeds do not separate well: when held out, few kept the label %s; "+
		"describe those labels more sharply, or give seeds.texts", strings.Join(weak, ", "))
}
