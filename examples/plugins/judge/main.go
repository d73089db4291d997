// This is a langkern plugin with one judge. It calls one of the spec's models through the core.
package main

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
)

func main() {
	component := plugin.NewJudge("my-judge", "Scores each label's name after the text", options{Model: "writer"}, open)
	plugin.Serve(plugin.Plugin{Version: "1.0", Components: []plugin.Component{component}})
}

type options struct {
	Model string `json:"model" jsonschema_description:"An entry of the spec's models"`
}

type nameScorer struct {
	model  plugin.RemoteModel
	labels []string
}

func open(ctx context.Context, env plugin.Env, o options) (plugin.Judge, error) {
	model, err := env.Core.Model(ctx, o.Model)
	if err != nil {
		return nil, err
	}
	return nameScorer{model: model, labels: env.Task.Labels}, nil
}

// Traits has the core remove the model's preference for some labels, and count only the model's own calls.
func (nameScorer) Traits() plugin.JudgeTraits {
	return plugin.JudgeTraits{Biased: true, Delegates: true}
}

func (n nameScorer) Judge(ctx context.Context, questions []plugin.Question) ([]plugin.Answer, error) {
	var answers []plugin.Answer
	for _, question := range questions {
		prompt := plugin.Prompt{Start: "Text: " + question.Text + "\nCategory:"}
		var requests []plugin.Continuation
		for _, label := range question.Labels {
			requests = append(requests, plugin.Continuation{Prompt: prompt, Text: " " + n.labels[label]})
		}
		scores, err := n.model.Score(ctx, requests)
		if err != nil {
			return nil, err
		}

		var logits []float64
		for _, score := range scores {
			logits = append(logits, score.LogProb().Sum)
		}
		answers = append(answers, plugin.AnswerFromLogits(logits))
	}
	return answers, nil
}
