package proposers

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
)

type completionOptions struct {
	writerOptions
	sides
	template
	plugin.Sampling
}

// completion has q(b | a) = the probability that the writer replies b, and stops, to a's prompt.
type completion struct {
	completionOptions
	task   plugin.Task
	writer writer
}

func openCompletion(ctx context.Context, env plugin.Env, o completionOptions) (plugin.Proposer, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	w, err := o.open(ctx, env)
	return completion{o, env.Task, w}, err
}

func (c completion) Traits() plugin.Traits { return c.writer.traits(c.Sampling) }

func (c completion) prompt(s side, label int) plugin.Prompt {
	return c.fill("{text}", s.moving, "{other}", s.other, "{label}", c.task.Labels[label], "{description}", c.task.Description)
}

func (c completion) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	batch := make([]plugin.Generation, len(moves))
	for i, m := range moves {
		batch[i] = plugin.Generation{Prompt: c.prompt(c.draw(m), m.Label), Sampling: c.Sampling, Seed: m.Seed}
	}
	replies, err := c.writer.generator.Generate(ctx, batch)
	out := make([]plugin.Candidate, len(replies))
	for i, reply := range replies {
		out[i] = reply.Candidate()
		out[i].Item = c.draw(moves[i]).with(out[i].Text)
	}
	return out, err
}

func (c completion) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	var batch []plugin.Continuation
	for _, t := range transitions {
		from, to, _ := c.moved(t)
		batch = append(batch, c.Whole(c.prompt(from, t.FromLabel), to.moving), c.Whole(c.prompt(to, t.ToLabel), from.moving))
	}
	scores, err := c.writer.scorer.Score(ctx, batch)
	out := make([]plugin.Density, len(scores)/2)
	for i := range out {
		out[i] = plugin.Density{Forward: scores[2*i].LogProb(), Backward: scores[2*i+1].LogProb()}
		_, _, logChance := c.moved(transitions[i])
		out[i].Forward.Sum += logChance
		out[i].Backward.Sum += logChance
	}
	return out, err
}
