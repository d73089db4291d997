// Package openai is the plugin for OpenAI's API, and for the many servers that follow it.
//
// Read model.go first. The model speaks one of three APIs: chat and completions are in generate.go, with the scoring
// of completions in echo.go, and llama.cpp's own routes are in llamacpp.go. Which parameters it sends is in
// sampling.go. The embedder is in embed.go. The files server.go and report.go find out which weights a server has, so
// that cached replies follow the model.
package openai

import (
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

const keyEnv = "OPENAI_API_KEY"

// Components returns the model and the embedder.
func Components() []plugin.Component {
	connection := connectionOptions{KeyHeader: "Authorization"}
	modelDefaults := modelOptions{
		connectionOptions: connection,
		ModelOptions:      service.ModelOptions{Send: []string{"temperature", "top_p", "seed", "stop"}},
		API:               apiChat,
		LimitField:        "auto",
		Template:          "{system}\n\n{user}\n\n",
	}
	embedderDefaults := embedderOptions{
		connectionOptions: connection,
		EmbedderOptions:   service.EmbedderOptions{Batch: 32, Normalize: true},
	}

	model := plugin.NewModel("openai", "A model behind OpenAI's API, or a compatible server",
		modelDefaults, openModel)
	embedder := plugin.NewEmbedder("openai", "Embeddings from OpenAI's API, or a compatible server",
		embedderDefaults, openEmbedder)
	return []plugin.Component{
		model.WithEnv(keyEnv).IgnoringTask(),
		embedder.WithEnv(keyEnv).IgnoringTask(),
	}
}

// connectionOptions say how to reach the server. The model and the embedder both have them.
type connectionOptions struct {
	service.Options
	KeyHeader string `json:"key_header" jsonschema:"pattern=^[A-Za-z0-9-]+$" jsonschema_description:"The header that takes the key; Azure's is api-key"`
}

func (o connectionOptions) newClient(env plugin.Env) (*service.Client, error) {
	vendor := service.Vendor{BaseURL: "https://api.openai.com/v1", KeyEnv: keyEnv, KeyHeader: o.KeyHeader}
	return service.New(env, o.Options, vendor)
}
