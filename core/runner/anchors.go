package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/svg"
)

// placeAnchors readies [workbench.anchor]. Anchors make up for a writer's faults, so they count only
// as far as the seeds were generated.
func (r *run) placeAnchors(ctx context.Context, w *workbench) error {
	task := r.spec.Task
	for _, e := range w.seeds {
		if e.Source == svg.SourceGenerated {
			w.anchorWeight += r.spec.Seeds.Anchors / float64(len(w.seeds))
		}
	}
	if w.anchorWeight == 0 || task.Pair || task.Type != plugin.Classification || w.options.MaxSupport > 0 || w.solver.Traits().Variance {
		return nil
	}
	var items []plugin.Item
	for _, l := range task.Labels {
		// The label comes last. With it first, one anchor can draw the texts of all labels.
		items = append(items, plugin.Item{Text: cmp.Or(l.Text, task.Description+" Category: "+l.Meaning())})
	}
	if slices.ContainsFunc(items, r.heldOut.has) {
		r.SharedTexts++
		r.note("a label's own text is also in task.eval, so the classifier has no anchors")
		return nil
	}
	points, err := w.Place(ctx, items)
	for label, p := range points {
		w.anchors = append(w.anchors, machine.Example{Point: p, Label: label, Source: machine.SourceAnchor})
	}
	return err
}

// anchor returns a fit with the run's anchors, if it has any.
func (w *workbench) anchor(f *machine.Fit) (*machine.Fit, *machine.Blend) {
	return w.Anchor(f, w.anchors, w.anchorWeight)
}
