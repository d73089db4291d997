// Package openai is the plugin for OpenAI's API, and for the many servers that follow it.
package openai

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

const (
	keyEnv = "OPENAI_API_KEY"

	apiChat        = "chat"
	apiCompletions = "completions"
	apiLlamaCpp    = "llama.cpp"
)

// Components returns the model and the embedder.
func Components() []plugin.Component {
	at := address{KeyHeader: "Authorization"}
	return []plugin.Component{
		plugin.NewModel("openai", "A model behind OpenAI's API, or a compatible server", modelOptions{
			address: at, API: apiChat, Writing: service.Writing{Send: []string{"temperature", "top_p", "seed", "stop"}},
			LimitField: "auto", Template: "{system}\n\n{user}\n\n",
		}, openModel).WithEnv(keyEnv).IgnoringTask(),
		plugin.NewEmbedder("openai", "Embeddings from OpenAI's API, or a compatible server", embedderOptions{
			address: at, Embedding: service.Embedding{Batch: 32, Normalize: true},
		}, openEmbedder).WithEnv(keyEnv).IgnoringTask(),
	}
}

type address struct {
	service.Options
	KeyHeader string `json:"key_header" jsonschema:"pattern=^[A-Za-z0-9-]+$" jsonschema_description:"The header that takes the key; Azure's is api-key"`
}

func (a address) client(env plugin.Env) (*service.Client, error) {
	return service.New(env, a.Options, service.Vendor{BaseURL: "https://api.openai.com/v1", KeyEnv: keyEnv, KeyHeader: a.KeyHeader})
}

type modelOptions struct {
	address
	service.Writing
	API        string `json:"api" jsonschema:"enum=chat,enum=completions,enum=llama.cpp" jsonschema_description:"chat only generates; completions also scores, if the server honours echo; llama.cpp uses that server's own routes for both"`
	LimitField string `json:"limit_field" jsonschema:"enum=auto,enum=max_tokens,enum=max_completion_tokens" jsonschema_description:"What chat calls the limit of tokens; auto takes the second for OpenAI itself"`
	Template   string `json:"template" jsonschema_description:"How completions lays out {system} and {user} before the reply"`
}

type model struct {
	*server
	options modelOptions
}

func openModel(_ context.Context, env plugin.Env, o modelOptions) (any, error) {
	if o.API == apiLlamaCpp {
		o.BaseURL = strings.TrimSuffix(strings.TrimSuffix(o.BaseURL, "/"), "/v1")
	}
	if o.API == apiLlamaCpp && o.BaseURL == "" {
		return nil, plugin.Invalid("base_url", "is needed for llama.cpp, such as http://localhost:8080")
	}
	if o.LimitField == "auto" {
		o.LimitField = map[bool]string{true: "max_completion_tokens", false: "max_tokens"}[o.BaseURL == ""]
	}
	client, err := o.client(env)
	if err != nil {
		return nil, err
	}
	client.Notes = o.Notes()
	return model{newServer(client, o.API == apiLlamaCpp), o}, nil
}

// Traits says that scores are approximate: servers give them at temperature 1, and for one ending.
func (m model) Traits() plugin.Traits {
	return plugin.Traits{Generates: true, Scores: m.options.API != apiChat, Approximate: true, Service: true, Batch: 1}
}

func (m model) Generate(ctx context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	return service.Each(ctx, batch, func(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
		generate := map[string]func(context.Context, plugin.Generation) (plugin.Completion, error){
			apiChat: m.chat, apiCompletions: m.complete, apiLlamaCpp: m.llamaGenerate,
		}[m.options.API]
		c, err := generate(ctx, g)
		if fault, ok := errors.AsType[*service.Fault](err); ok && slices.Contains(fault.Codes, "content_filter") {
			return plugin.Completion{Finish: plugin.FinishRefused}, nil
		}
		return service.Finish(c, g.Sampling.Stop), err
	})
}

func (m model) Score(ctx context.Context, batch []plugin.Continuation) ([]plugin.Score, error) {
	return service.Each(ctx, batch, func(ctx context.Context, c plugin.Continuation) (plugin.Score, error) {
		if c.Ends && len(c.Stop) > 0 && !slices.ContainsFunc(c.Stop, func(stop string) bool { return strings.HasSuffix(c.Text, stop) }) {
			// A reply that opens with a stop string, such as a quotation mark, most likely closes with it.
			c.Text += c.Stop[max(0, slices.IndexFunc(c.Stop, func(stop string) bool { return strings.HasSuffix(c.Prompt.Start, stop) }))]
		}
		switch {
		case c.Text == "":
			return plugin.Score{}, nil
		case m.options.API == apiCompletions:
			return m.echo(ctx, c)
		case m.options.API == apiLlamaCpp:
			return m.llamaScore(ctx, c)
		}
		return plugin.Score{}, plugin.Invalid("api", "chat cannot score text")
	})
}
