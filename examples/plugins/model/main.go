// This is a langkern plugin with one model. It stands in for a call to a real language model.
package main

import (
	"context"
	"math/rand/v2"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

func main() {
	defaults := babbler{Words: strings.Fields("the film plot cast was is very good dull long funny slow")}
	component := plugin.NewModel("my-model", "Replies with random words", defaults, open)
	plugin.Serve(plugin.Plugin{Version: "1.0", Components: []plugin.Component{component}})
}

// babbler is both the model's options and the open model. With a method Score, it could also score texts.
type babbler struct {
	Words []string `json:"words" jsonschema:"minItems=1" jsonschema_description:"The words to draw from"`
}

func open(_ context.Context, _ plugin.Env, o babbler) (any, error) { return o, nil }

func (b babbler) Generate(_ context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	replies := make([]plugin.Completion, len(batch))
	for i, request := range batch {
		replies[i] = b.reply(request)
	}
	return replies, nil
}

// reply depends on the request alone, so that a run can be repeated.
func (b babbler) reply(request plugin.Generation) plugin.Completion {
	const longestReply = 8
	rng := rand.New(rand.NewPCG(request.Seed, 0))
	words := make([]string, min(longestReply, request.Sampling.MaxTokens))
	for i := range words {
		words[i] = b.Words[rng.IntN(len(b.Words))]
	}

	text := strings.Join(words, " ")
	for _, stop := range request.Sampling.Stop {
		text, _, _ = strings.Cut(text, stop)
	}
	read := len(strings.Fields(request.Prompt.User + " " + request.Prompt.Start))
	return plugin.Completion{Text: text, Finish: plugin.FinishStop, PromptTokens: read, OutputTokens: len(words)}
}
