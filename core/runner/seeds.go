package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
)

// gatherSeeds takes given, few-shot and generated seeds, in that order.
func (r *run) gatherSeeds(ctx context.Context) (*svg.Seeds, error) {
	want, labels := r.spec.Seeds, r.task.Labels
	seeds := svg.NewSeeds(r.Seed, len(labels))
	seeds.Barred = r.heldOut.has
	for label, name := range labels {
		for _, text := range want.Texts[name] {
			seeds.Add(svg.Seed{Item: text.Item(), Label: label, Source: svg.SourceGiven})
		}
	}
	if want.FewShot > 0 {
		r.drawFewShot(seeds)
	}
	if want.PerClass > 0 {
		if err := r.generateSeeds(ctx, seeds); err != nil {
			return nil, fmt.Errorf("writing seeds: %w", err)
		}
		r.noteShared("the writer", seeds.BarredGenerated)
	}
	for label, name := range labels {
		if !slices.ContainsFunc(seeds.List, func(s svg.Seed) bool { return s.Label == label }) {
			return nil, fmt.Errorf("no usable seed was found for %s: every text was empty, refused, a repeat, in "+
				"task.eval, or cut off at seeds.max_tokens; try the prompt with langkern generate", name)
		}
	}
	if firsts := len(r.task.Prior.FirstTexts); firsts > 0 {
		r.UnlabelledRows += firsts
		r.note("pairs' first texts were drawn from %d unlabelled rows of %s", firsts, spec.FirstKey)
	}
	for _, s := range seeds.List {
		r.log.Info().Str("label", labels[s.Label]).Str("source", s.Source).Str("text", s.Text).Str("text2", s.Text2).Msg("seed")
	}
	return seeds, nil
}

func (r *run) drawFewShot(seeds *svg.Seeds) {
	train, rows := r.Data[spec.TrainKey], map[int][]svg.Seed{}
	for i, label := range train.Labels {
		row := svg.Seed{Item: train.Items[i], Label: label, Source: svg.SourceFewShot}
		if r.spec.Task.Type == plugin.Regression {
			row.Value = &train.Values[i]
		}
		rows[label] = append(rows[label], row)
	}
	before := len(seeds.List)
	for label, name := range r.task.Labels {
		found := seeds.FewShot(label, r.spec.Seeds.FewShot, rows[label])
		if r.LabelledRows += found; found < r.spec.Seeds.FewShot {
			r.note("task.train has only %d distinct rows labelled %s", found, name)
		}
	}
	r.note("%d labelled rows of task.train were used as seeds", len(seeds.List)-before)
}

func (r *run) generateSeeds(ctx context.Context, seeds *svg.Seeds) error {
	want := r.spec.Seeds
	total := want.PerClass * len(r.task.Labels)
	progress := func(found int) { r.progress("writing seeds", found, total) }
	found, err := seeds.Generate(ctx, svg.Writer{
		Model: r.used["models."+want.Model], Prior: r.task.Prior, PerClass: want.PerClass, Pair: r.task.Pair,
		List: want.Format == spec.FormatList, Batch: batch, Progress: progress,
	})
	if err != nil {
		return err
	}
	progress(total)
	for label, n := range found {
		if n < want.PerClass {
			r.note("the writer gave only %d usable seeds of %d for %s", n, want.PerClass, r.task.Labels[label])
		}
	}
	return nil
}

// checkSeparation warns of labels whose seeds, when held out, get their own label little more often
// than by chance.
func (r *run) checkSeparation(labels []machine.Confusion) {
	// Fewer seeds than enough say too little. doubtful is the share of the way from chance to perfect.
	const enough, doubtful, named = 8, 0.3, 3
	chance := 1 / float64(len(labels))
	var weak []string
	for _, c := range labels {
		if c.Examples >= enough && c.Recall() < chance+doubtful*(1-chance) {
			weak = append(weak, fmt.Sprintf("%s (%d of %d; mostly taken for %s)", r.task.Labels[c.Label], c.Right, c.Examples, r.task.Labels[c.Rival]))
		}
	}
	if len(weak) > named {
		weak = append(weak[:named], fmt.Sprintf("%d more", len(weak)-named))
	}
	if len(weak) > 0 {
		r.note("the seeds do not separate well: when held out, few kept the label %s; describe those labels more sharply, or give seeds.texts", strings.Join(weak, ", "))
	}
}
