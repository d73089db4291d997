// This is a langkern plugin with one proposer. It calls one of the spec's models through the core.
package main

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
)

func main() {
	component := plugin.NewProposer("my-proposer", "Has a model reword the text", options{Model: "writer"}, open)
	plugin.Serve(plugin.Plugin{Version: "1.0", Components: []plugin.Component{component}})
}

type options struct {
	Model string `json:"model" jsonschema_description:"An entry of the spec's models"`
}

type reworder struct{ model plugin.RemoteModel }

func open(ctx context.Context, env plugin.Env, o options) (plugin.Proposer, error) {
	model, err := env.Core.Model(ctx, o.Model)
	if err != nil {
		return nil, err
	}
	if !model.Traits().Scores {
		return nil, plugin.Invalid("model", "%s cannot score texts", o.Model)
	}
	return reworder{model}, nil
}

// Traits says that Density gives the very probabilities that Propose draws with.
func (reworder) Traits() plugin.ProposerTraits {
	return plugin.ProposerTraits{Q: plugin.QExact, Scores: true}
}

var sampling = plugin.Sampling{Temperature: 0.7, MaxTokens: 48, Stop: []string{`"`, "\n"}}

func prompt(text string) plugin.Prompt {
	return plugin.Prompt{Start: `"` + text + `" In other words: "`}
}

func (r reworder) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	var requests []plugin.Generation
	for _, move := range moves {
		request := plugin.Generation{Prompt: prompt(move.Parent.Text), Sampling: sampling, Seed: move.Seed}
		requests = append(requests, request)
	}
	replies, err := r.model.Generate(ctx, requests)
	if err != nil {
		return nil, err
	}

	candidates := make([]plugin.Candidate, len(moves))
	for i, reply := range replies {
		candidates[i] = reply.Candidate()
		candidates[i].Text2 = moves[i].Parent.Text2
	}
	return candidates, nil
}

// Density scores each move forward, and then backward.
func (r reworder) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	var requests []plugin.Continuation
	for _, t := range transitions {
		forward := sampling.Whole(prompt(t.From.Text), t.To.Text)
		backward := sampling.Whole(prompt(t.To.Text), t.From.Text)
		requests = append(requests, forward, backward)
	}
	scores, err := r.model.Score(ctx, requests)
	if err != nil {
		return nil, err
	}

	densities := make([]plugin.Density, len(transitions))
	for i := range densities {
		densities[i] = plugin.Density{Forward: scores[2*i].LogProb(), Backward: scores[2*i+1].LogProb()}
	}
	return densities, nil
}
