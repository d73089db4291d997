package proposers

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
)

// fresh ignores the parent, and draws a new text in the way that the seeds were drawn. So q is the prior p₀.
type fresh struct {
	prior  plugin.Prior
	writer writer
}

func openFresh(ctx context.Context, env plugin.Env, o writerOptions) (plugin.Proposer, error) {
	w, err := openWriter(ctx, env, o)
	if err != nil {
		return nil, err
	}
	return fresh{prior: env.Task.Prior, writer: w}, nil
}

func (f fresh) Traits() plugin.ProposerTraits {
	traits := f.writer.proposerTraits(f.prior.Sampling)
	traits.Q = plugin.QPrior
	if f.prior.Edits() {
		traits.Scores = false // p₀ of an edited text is not known.
	}
	return traits
}

func (f fresh) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	return f.prior.Propose(ctx, f.writer.generator, moves)
}

func (f fresh) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	return f.prior.Density(ctx, f.writer.scorer, transitions)
}
