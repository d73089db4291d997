// Package proposers is the plugin with the built-in proposers.
package proposers

import (
	"cmp"
	"context"

	"github.com/langkern/langkern/core/plugin"
)

// Components returns the proposers.
func Components() []plugin.Component {
	return []plugin.Component{
		plugin.NewProposer("fresh", "A new example from a seed prompt, whatever the current one is", writerOptions{}, openFresh),
		plugin.NewProposer("completion", "A model continues a prompt made from the current text", completionOptions{
			sides:    sides{"second"},
			Start:    `"{text}" as "`,
			Sampling: plugin.Sampling{Temperature: 0.5, MaxTokens: 64, Stop: []string{"\n", ".", `"`}},
		}, openCompletion),
		plugin.NewProposer("text-attack", "Small edits that keep the length, with no model", attackOptions{
			sides: sides{"second"}, Moves: []string{swapLetters, swapWords, slip}, MaxEdits: 3,
		}, openAttack),
	}
}

type writerOptions struct {
	Model string `json:"model" jsonschema_description:"An entry of the spec's models; by default the one that writes the seeds"`
}

func (o writerOptions) open(ctx context.Context, env plugin.Env) (*plugin.Remote, error) {
	name := cmp.Or(o.Model, env.Task.Prior.Model)
	if name == "" {
		return nil, plugin.Invalid("model", "name the entry of models that writes the proposals")
	}
	writer, err := env.Core.Model(ctx, name)
	if err == nil && !writer.Traits().Generates {
		return nil, plugin.Invalid("model", "%s cannot generate text", name)
	}
	return writer, err
}

// fresh draws from the prior, so q is p₀.
type fresh struct {
	prior  plugin.Prior
	writer *plugin.Remote
}

func openFresh(ctx context.Context, env plugin.Env, o writerOptions) (plugin.Proposer, error) {
	writer, err := o.open(ctx, env)
	return fresh{env.Task.Prior, writer}, err
}

func (f fresh) Traits() plugin.Traits {
	return plugin.Traits{Q: plugin.QPrior, Scores: f.writer.Traits().Scores, Approximate: f.prior.Sampling.Truncated()}
}

func (f fresh) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	return f.prior.Propose(ctx, f.writer, moves)
}

func (f fresh) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	return f.prior.Density(ctx, f.writer, transitions)
}
