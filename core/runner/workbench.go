package runner

import (
	"cmp"
	"context"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
)

// workbench is a run's features and machine, fitted to its seeds. It is the chains' [svg.Machine].
type workbench struct {
	*bench
	features *machine.Features
	options  svg.Options

	seeds   []machine.Example
	onSeeds *machine.Learner
	// drawn is how many texts of each label the seeds took from the prior.
	drawn []int
	// anchors join a fit only once the chains have ended.
	anchors      []machine.Example
	anchorWeight float64
}

func blocksOf(s spec.Spec, used components) (blocks []machine.Block) {
	for i, f := range s.Features {
		blocks = append(blocks, machine.Block{Embedder: used[spec.FeatureKey(i)], Standardize: machine.Standardize(f.Standardize), Shape: machine.Shape{Pair: f.Pair, Weight: cmp.Or(f.Weight, 1)}})
	}
	return blocks
}

// begin gathers the seeds, and fits the features and the machine to them.
func (r *run) begin(ctx context.Context) (*workbench, error) {
	seeds, err := r.gatherSeeds(ctx)
	if err != nil {
		return nil, err
	}
	items := make([]plugin.Item, len(seeds.List))
	for i, s := range seeds.List {
		items[i] = s.Item
	}
	r.progress("fitting the seeds", 0, 1)
	features, points, err := machine.FitFeatures(ctx, blocksOf(r.spec, r.used), items)
	if err != nil {
		return nil, err
	}
	// Only now is it known how wide the features are.
	if err := r.checkWorkload(r.workload(float64(len(points)), len(points[0].Vector))); err != nil {
		return nil, err
	}
	b, placed, err := r.newBench(ctx, r.session, r.spec.Settings(), points)
	if err != nil {
		return nil, err
	}
	w := &workbench{bench: b, features: features, options: r.spec.Chain, drawn: seeds.Drawn}
	for i, s := range seeds.List {
		w.seeds = append(w.seeds, machine.Example{Point: placed[i], Label: s.Label, Value: s.Value, Source: s.Source})
	}
	if w.onSeeds, err = w.learn(ctx, w.seeds); err == nil {
		r.progress("fitting the seeds", 1, 1)
		r.checkSeparation(w.onSeeds.Fit().Confusions())
	}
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

// Learner returns a chain's learner. All chains share the solvers that hold the seeds.
func (w *workbench) Learner(_ context.Context, from svg.Fit) (svg.Learner, error) {
	if from == nil {
		from = w.onSeeds.Fit()
	}
	l := &chainLearner{Learner: w.onSeeds.At(from.(*machine.Fit)), averaged: w.options.Combine == svg.CombineAverage}
	if l.averaged {
		l.FixKernel() // Only expansions in one kernel can be averaged.
	}
	return l, nil
}

// combine returns the final fit.
func (w *workbench) combine(ctx context.Context, chains svg.Result) (final *machine.Fit, err error) {
	switch {
	case len(chains.Pool) == len(w.seeds):
		final = w.onSeeds.Fit()
	case w.options.Combine == svg.CombineAverage:
		var learners []*machine.Learner
		for _, l := range chains.Learners {
			learners = append(learners, l.(*chainLearner).Learner)
		}
		if final, err = machine.Average(ctx, learners); err != nil {
			return nil, err
		}
	default:
		pooled, err := w.onSeeds.Learn(ctx, chains.Pool)
		if err != nil {
			return nil, err
		}
		final = pooled.Fit()
	}
	if w.options.MaxSupport == 0 {
		return final, nil
	}
	return w.onSeeds.Prune(ctx, final, w.options.MaxSupport)
}

// chainLearner is a learner as the chains see it.
type chainLearner struct {
	*machine.Learner
	tried *machine.Fit
	// averaged says that the final fit is the mean of the chains'.
	averaged bool
}

func (l *chainLearner) Tune(ctx context.Context) error {
	err := l.Learner.Tune(ctx)
	if !l.averaged {
		l.DropHeldOut()
	}
	return err
}

func (l *chainLearner) Fit() svg.Fit { return l.Learner.Fit() }

func (l *chainLearner) Try(ctx context.Context, e machine.Example) (_ svg.Fit, err error) {
	l.tried, err = l.Learner.Try(ctx, e)
	return l.tried, err
}

func (l *chainLearner) Keep() { l.Learner.Keep(l.tried) }
