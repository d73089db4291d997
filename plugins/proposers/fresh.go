package proposers

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
)

// fresh draws from the prior, so q is p₀.
type fresh struct {
	prior plugin.Prior
	writer
}

func openFresh(ctx context.Context, env plugin.Env, o writerOptions) (plugin.Proposer, error) {
	w, err := o.open(ctx, env)
	return fresh{env.Task.Prior, w}, err
}

func (f fresh) Traits() plugin.Traits {
	t := f.traits(f.prior.Sampling)
	t.Q, t.Scores = plugin.QPrior, t.Scores && !f.prior.Edits()
	return t
}

func (f fresh) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	return f.prior.Propose(ctx, f.generator, moves)
}

func (f fresh) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	return f.prior.Density(ctx, f.scorer, transitions)
}
