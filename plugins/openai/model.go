package openai

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

// These are the values of the option api.
const (
	apiChat        = "chat"
	apiCompletions = "completions"
	apiLlamaCpp    = "llama.cpp"
)

type modelOptions struct {
	connectionOptions
	service.ModelOptions
	API        string `json:"api" jsonschema:"enum=chat,enum=completions,enum=llama.cpp" jsonschema_description:"chat only generates; completions also scores, if the server honours echo; llama.cpp uses that server's own routes for both"`
	LimitField string `json:"limit_field" jsonschema:"enum=auto,enum=max_tokens,enum=max_completion_tokens" jsonschema_description:"What chat calls the limit of tokens; auto takes the second for OpenAI itself"`
	Template   string `json:"template" jsonschema_description:"How completions lays out {system} and {user} before the reply"`

	ExactSampling bool `json:"exact_sampling" jsonschema_description:"Turn off each sampler that the spec does not ask for; vLLM would use the model's own settings"`
}

type model struct {
	*server
	options modelOptions
	// refused has the names of the parameters that the service has said this model does not take.
	refused *sync.Map
}

func openModel(_ context.Context, env plugin.Env, o modelOptions) (any, error) {
	llamaCpp := o.API == apiLlamaCpp
	if llamaCpp {
		// Its own routes are at the root, and not under /v1.
		o.BaseURL = strings.TrimSuffix(strings.TrimSuffix(o.BaseURL, "/"), "/v1")
		if o.BaseURL == "" {
			return nil, plugin.Invalid("base_url", "is needed for llama.cpp, such as http://localhost:8080")
		}
	}
	if o.LimitField == "auto" {
		o.LimitField = "max_tokens"
		if o.BaseURL == "" {
			o.LimitField = "max_completion_tokens"
		}
	}

	client, err := o.newClient(env)
	if err != nil {
		return nil, err
	}
	client.Notes = o.notes()
	return model{server: newServer(client, llamaCpp), options: o, refused: &sync.Map{}}, nil
}

// Traits says that scores are approximate. Servers give them at temperature 1, and for one ending of the text.
func (m model) Traits() plugin.ModelTraits {
	return plugin.ModelTraits{
		Generates:   true,
		Scores:      m.options.API != apiChat,
		Approximate: true,
		Service:     true,
		Batch:       1,
	}
}

func (m model) Generate(ctx context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	return service.Each(ctx, batch, m.generate)
}

func (m model) generate(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
	generate := m.generateByChat
	switch m.options.API {
	case apiCompletions:
		generate = m.generateByCompletions
	case apiLlamaCpp:
		generate = m.generateByLlamaCpp
	}

	completion, err := generate(ctx, g)
	if service.IsDeclined(err) {
		return plugin.Completion{Finish: plugin.FinishRefused}, nil
	}
	if err != nil {
		return plugin.Completion{}, err
	}
	return service.CutAtStop(completion, g.Sampling.Stop), nil
}

func (m model) Score(ctx context.Context, batch []plugin.Continuation) ([]plugin.Score, error) {
	return service.Each(ctx, batch, m.score)
}

func (m model) score(ctx context.Context, c plugin.Continuation) (plugin.Score, error) {
	text := c.Text + likelyEnding(c)
	if text == "" {
		return plugin.Score{}, nil
	}
	score := m.scoreByEcho
	switch m.options.API {
	case apiLlamaCpp:
		score = m.scoreByLlamaCpp
	case apiChat:
		return plugin.Score{}, plugin.Invalid("api", "chat cannot score text")
	}

	result, err := score(ctx, c.Prompt, text)
	if service.IsDeclined(err) {
		return plugin.Score{LogProbs: []float64{math.Inf(-1)}}, nil
	}
	return result, err
}

// likelyEnding returns the stop string to score after a text, or "" if none is needed. A server cannot sum over all
// the ways to end, so one of them stands for all.
func likelyEnding(c plugin.Continuation) string {
	endsText := func(stop string) bool { return strings.HasSuffix(c.Text, stop) }
	if !c.Ends || len(c.Stop) == 0 || slices.ContainsFunc(c.Stop, endsText) {
		return ""
	}
	// A reply that opens with a stop string, such as a quotation mark, most likely closes with it.
	for _, stop := range c.Stop {
		if strings.HasSuffix(c.Prompt.Start, stop) {
			return stop
		}
	}
	return c.Stop[0]
}
