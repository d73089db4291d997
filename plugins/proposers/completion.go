package proposers

import (
	"context"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

type completionOptions struct {
	writerOptions
	sides
	System string `json:"system" jsonschema_description:"The system message"`
	User   string `json:"user" jsonschema_description:"The user's message; with neither message, start is continued as plain text"`
	Start  string `json:"start" jsonschema_description:"How the reply begins. All three may hold {text}, {other}, {label} and {description}"`
	plugin.Sampling
}

// completion has q(b | a) = the probability that the writer replies b, and stops, to a's prompt.
type completion struct {
	completionOptions
	task   plugin.Task
	writer *plugin.Remote
}

func openCompletion(ctx context.Context, env plugin.Env, o completionOptions) (plugin.Proposer, error) {
	if !strings.Contains(o.System+o.User+o.Start, "{text}") {
		return nil, plugin.Invalid("start", "one of system, user and start must hold {text}, the current text")
	}
	writer, err := o.open(ctx, env)
	return completion{o, env.Task, writer}, err
}

func (c completion) Traits() plugin.Traits {
	if !c.writer.Traits().Scores {
		return plugin.Traits{Q: plugin.QUnknown}
	}
	return plugin.Traits{Q: plugin.QExact, Scores: true, Approximate: c.Truncated()}
}

// prompt fills all placeholders in one pass, so that braces in a text stay text.
func (c completion) prompt(s side, label int) plugin.Prompt {
	r := strings.NewReplacer("{text}", s.moving, "{other}", s.other, "{label}", c.task.Labels[label], "{description}", c.task.Description)
	return plugin.Prompt{System: r.Replace(c.System), User: r.Replace(c.User), Start: r.Replace(c.Start)}
}

func (c completion) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	batch := make([]plugin.Generation, len(moves))
	for i, m := range moves {
		batch[i] = plugin.Generation{Prompt: c.prompt(c.draw(m), m.Label), Sampling: c.Sampling, Seed: m.Seed}
	}
	replies, err := c.writer.Generate(ctx, batch)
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
	scores, err := c.writer.Score(ctx, batch)
	out := make([]plugin.Density, len(scores)/2)
	for i := range out {
		out[i] = plugin.Density{Forward: scores[2*i].LogProb(), Backward: scores[2*i+1].LogProb()}
		_, _, logChance := c.moved(transitions[i])
		out[i].Forward.Sum += logChance
		out[i].Backward.Sum += logChance
	}
	return out, err
}
