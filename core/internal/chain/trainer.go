package chain

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// Trainer is a run's features and kernel machine. It fits the seeds, serves the chains as their [Machine], and
// then combines their results into the final fit.
type Trainer struct {
	*machine.Estimator
	// Features is φ, which turns a text into a vector.
	Features *machine.Features
	Seeds    []machine.Example
	// Drawn is [Seeds.Drawn].
	Drawn []int

	options Options
	// seedLearner is fitted to the seeds. The chains' learners share its solvers.
	seedLearner   *machine.Learner
	chainLearners []*chainLearner
}

// NewTrainer fits the kernels and the machine to the seeds. points has the seeds' features, in their order.
func NewTrainer(
	ctx context.Context, o Options, design machine.Design,
	seeds *Seeds, features *machine.Features, points []contract.Point,
) (*Trainer, error) {
	estimator, cached, err := machine.NewEstimator(ctx, design, points)
	if err != nil {
		return nil, err
	}
	t := &Trainer{Estimator: estimator, Features: features, Drawn: seeds.Drawn, options: o}
	for i, seed := range seeds.List {
		example := machine.Example{Point: cached[i], Label: seed.Label, Value: seed.Value, Source: seed.Source}
		t.Seeds = append(t.Seeds, example)
	}
	return t, t.start(ctx, nil)
}

// start fits the seeds, and makes a learner for each chain. The learners begin with the chains' fits if there are
// any, and otherwise with the fit to the seeds.
func (t *Trainer) start(ctx context.Context, chainFits []*machine.Fit) error {
	var err error
	t.seedLearner, err = t.Learn(ctx, t.Seeds)
	if err != nil || !t.options.Runs() {
		return err
	}
	if chainFits == nil {
		chainFits = slices.Repeat([]*machine.Fit{t.SeedFit()}, t.options.Count)
	}
	for _, fit := range chainFits {
		l := &chainLearner{learner: t.seedLearner.WithFit(fit), averaged: t.options.Combine == CombineAverage}
		if l.averaged {
			l.learner.FixKernel() // Only fits with the same kernel can be averaged.
		}
		t.chainLearners = append(t.chainLearners, l)
	}
	return nil
}

// Embed implements [Machine].
func (t *Trainer) Embed(ctx context.Context, items []contract.Item) ([]*machine.Point, error) {
	points, err := t.Features.Embed(ctx, items)
	if err != nil {
		return nil, err
	}
	return t.Gram.Add(ctx, points)
}

// Forget implements [Machine].
func (t *Trainer) Forget(p *machine.Point) {
	t.Gram.Forget(p)
}

// Sparse implements [Machine].
func (t *Trainer) Sparse() bool {
	return t.SolverInstance.Traits().Sparse
}

// Learners returns the value for [Config.Learners].
func (t *Trainer) Learners() []Learner {
	learners := make([]Learner, len(t.chainLearners))
	for i, l := range t.chainLearners {
		learners[i] = l
	}
	return learners
}

// SeedFit returns the fit to the seeds alone.
func (t *Trainer) SeedFit() *machine.Fit {
	return t.seedLearner.Fit()
}

// ChainFits returns the present fit of each chain.
func (t *Trainer) ChainFits() []*machine.Fit {
	fits := make([]*machine.Fit, len(t.chainLearners))
	for i, l := range t.chainLearners {
		fits[i] = l.learner.Fit()
	}
	return fits
}

// FinalFit combines the chains' results into one fit. examples is what [Run] returned.
func (t *Trainer) FinalFit(ctx context.Context, examples []machine.Example) (*machine.Fit, error) {
	fit, err := t.combine(ctx, examples)
	if err != nil || t.options.MaxSupport == 0 {
		return fit, err
	}
	return t.seedLearner.Prune(ctx, fit, t.options.MaxSupport)
}

func (t *Trainer) combine(ctx context.Context, examples []machine.Example) (*machine.Fit, error) {
	if len(examples) == len(t.Seeds) {
		return t.SeedFit(), nil // The chains accepted nothing.
	}
	if t.options.Combine == CombineAverage {
		learners := make([]*machine.Learner, len(t.chainLearners))
		for i, l := range t.chainLearners {
			learners[i] = l.learner
		}
		return machine.Average(ctx, learners)
	}
	pooled, err := t.seedLearner.Learn(ctx, examples)
	if err != nil {
		return nil, err
	}
	return pooled.Fit(), nil
}

// Refit returns a fit to other examples that has the same kernel, C₀ and calibration as the given one.
func (t *Trainer) Refit(ctx context.Context, like *machine.Fit, examples []machine.Example) (*machine.Fit, error) {
	return t.seedLearner.Refit(ctx, like, examples)
}

// chainLearner implements [Learner].
type chainLearner struct {
	learner *machine.Learner
	// tried is the fit that Try returned last.
	tried *machine.Fit
	// averaged says that the final fit will be the mean of the chains' fits.
	averaged bool
}

func (l *chainLearner) Fit() Fit {
	return l.learner.Fit()
}

func (l *chainLearner) Try(ctx context.Context, e machine.Example) (Fit, error) {
	var err error
	l.tried, err = l.learner.Try(ctx, e)
	return l.tried, err
}

func (l *chainLearner) Keep() {
	l.learner.Keep(l.tried)
}

func (l *chainLearner) Tune(ctx context.Context) error {
	err := l.learner.Tune(ctx)
	if !l.averaged {
		// The search's held-out values take much memory, and only averaging uses them later.
		l.learner.DropHeldOut()
	}
	return err
}
