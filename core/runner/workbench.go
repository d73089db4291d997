package runner

import (
	"context"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
)

// workbench is a run's features, kernel and solver, fitted to its seeds. It is the chains' [svg.Machine].
type workbench struct {
	*machine.Space
	features       *machine.Features
	kernel, solver *host.Component
	session        *host.Session
	settings       machine.Settings

	seeds   []machine.Example
	onSeeds *machine.Learner
}

func (r *run) newWorkbench(ctx context.Context, seeds []svg.Seed) (w *workbench, err error) {
	w = &workbench{solver: r.used["solver"], session: r.session, settings: machine.Settings{
		Classes: len(r.task.Labels), Balanced: r.spec.Solver.ClassWeight == "balanced", Search: r.spec.Search, Seed: r.Seed,
	}}
	items := make([]plugin.Item, len(seeds))
	for i, s := range seeds {
		items[i] = s.Item
	}
	var embedders []*host.Component
	for i := range r.spec.Features {
		embedders = append(embedders, r.used[spec.FeatureKey(i)])
	}
	if w.features, err = machine.FitFeatures(ctx, embedders, items); err != nil {
		return nil, err
	}
	points, err := w.features.Embed(ctx, items)
	if err != nil {
		return nil, err
	}
	if w.kernel, err = r.used["kernel"].Fitted(ctx, points); err != nil {
		return nil, err
	}
	w.Space = machine.NewSpace(w.kernel)
	placed, err := w.Add(ctx, points)
	if err != nil {
		return nil, err
	}
	for i, s := range seeds {
		w.seeds = append(w.seeds, machine.Example{Point: placed[i], Label: s.Label, Source: s.Source})
	}
	w.onSeeds, err = machine.NewLearner(ctx, w.solver, w.settings, w.seeds)
	return w, err
}

func (w *workbench) Place(ctx context.Context, items []plugin.Item) ([]*machine.Point, error) {
	points, err := w.features.Embed(ctx, items)
	if err != nil {
		return nil, err
	}
	return w.Add(ctx, points)
}

func (w *workbench) Sparse() bool { return w.solver.Traits().Sparse }

func (w *workbench) Learner(ctx context.Context) (svg.Learner, error) {
	solver, err := w.session.Ready(ctx, plugin.KindSolver, w.solver.Choice)
	return &chainLearner{Learner: w.onSeeds.Fork(solver)}, err
}

// combine returns the final classifier.
func (w *workbench) combine(ctx context.Context, chains svg.Result) (*machine.Fit, error) {
	if len(chains.Pool) == len(w.seeds) {
		return w.onSeeds.Fit(), nil
	}
	pooled, err := machine.NewLearner(ctx, w.solver, w.settings, chains.Pool)
	return pooled.Fit(), err
}

// chainLearner is a learner as the chains see it.
type chainLearner struct {
	*machine.Learner
	tried *machine.Fit
}

func (l *chainLearner) Fit() svg.Fit { return l.Learner.Fit() }

func (l *chainLearner) Try(ctx context.Context, e machine.Example) (_ svg.Fit, err error) {
	l.tried, err = l.Learner.Try(ctx, e)
	return l.tried, err
}

func (l *chainLearner) Keep() { l.Learner.Keep(l.tried) }
