package plugin_test

import (
	"context"
	"fmt"

	"github.com/langkern/langkern/core/plugin"
)

// phrasebook is both the model's options and the open model. It is a Generator, and not a Scorer.
type phrasebook struct {
	Phrases []string `json:"phrases" jsonschema:"minItems=1"`
}

func openPhrasebook(_ context.Context, _ plugin.Env, o phrasebook) (any, error) { return o, nil }

func (p phrasebook) Generate(_ context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	replies := make([]plugin.Completion, len(batch))
	for i, request := range batch {
		// The reply depends only on the request's seed, so a run can be repeated.
		phrase := p.Phrases[request.Seed%uint64(len(p.Phrases))]
		replies[i] = plugin.Completion{Text: request.Prompt.Spaced(phrase), Finish: plugin.FinishStop}
	}
	return replies, nil
}

// This model replies with one of a few phrases.
func ExampleNewModel() {
	// A plugin's main function passes the component to Serve.
	defaults := phrasebook{Phrases: []string{"wonderful", "too long"}}
	component := plugin.NewModel("phrasebook", "One of a few phrases", defaults, openPhrasebook)
	fmt.Println(component.Kind, component.Name)

	// The core then opens it, and sends it batches of prompts.
	ctx := context.Background()
	model, _ := openPhrasebook(ctx, plugin.Env{}, defaults)
	prompt := plugin.Prompt{Start: "The film was"}
	replies, _ := model.(plugin.Generator).Generate(ctx, []plugin.Generation{{Prompt: prompt, Seed: 1}})
	fmt.Println(prompt.Start + replies[0].Text)
	// Output:
	// model phrasebook
	// The film was too long
}
