package proposers

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
)

type completionOptions struct {
	writerOptions
	sideOptions
	template
	plugin.Sampling
}

// completion puts the parent into a prompt, and proposes the model's reply. So q(b | a) is the probability that the
// model replies b to the prompt made from a, and then stops.
type completion struct {
	completionOptions
	task   plugin.Task
	writer writer
}

func openCompletion(ctx context.Context, env plugin.Env, o completionOptions) (plugin.Proposer, error) {
	if err := o.checkHasText(); err != nil {
		return nil, err
	}
	w, err := openWriter(ctx, env, o.writerOptions)
	if err != nil {
		return nil, err
	}
	return completion{completionOptions: o, task: env.Task, writer: w}, nil
}

func (c completion) Traits() plugin.ProposerTraits { return c.writer.proposerTraits(c.Sampling) }

func (c completion) prompt(parent side, label int) plugin.Prompt {
	return c.fill(
		"{text}", parent.moving,
		"{other}", parent.kept,
		"{label}", c.task.Labels[label],
		"{description}", c.task.Description,
	)
}

func (c completion) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	parents := make([]side, len(moves))
	requests := make([]plugin.Generation, len(moves))
	for i, move := range moves {
		parents[i] = c.drawSide(move)
		requests[i] = plugin.Generation{Prompt: c.prompt(parents[i], move.Label), Sampling: c.Sampling, Seed: move.Seed}
	}
	replies, err := c.writer.generator.Generate(ctx, requests)
	if err != nil {
		return nil, err
	}

	candidates := make([]plugin.Candidate, len(replies))
	for i, reply := range replies {
		candidate := reply.Candidate()
		candidate.Item = parents[i].with(candidate.Text)
		candidates[i] = candidate
	}
	return candidates, nil
}

func (c completion) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	changes := make([]sideChange, len(transitions))
	var requests []plugin.Continuation
	for i, t := range transitions {
		changes[i] = c.changedSide(t)
		from, to := changes[i].from, changes[i].to
		forward := c.Whole(c.prompt(from, t.FromLabel), to.moving)
		backward := c.Whole(c.prompt(to, t.ToLabel), from.moving)
		requests = append(requests, forward, backward)
	}
	scores, err := c.writer.scorer.Score(ctx, requests)
	if err != nil {
		return nil, err
	}

	densities := make([]plugin.Density, len(transitions))
	for i, change := range changes {
		densities[i] = plugin.Density{Forward: scores[2*i].LogProb(), Backward: scores[2*i+1].LogProb()}
		densities[i].Forward.Sum += change.logSide
		densities[i].Backward.Sum += change.logSide
	}
	return densities, nil
}
