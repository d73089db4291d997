// Package gemini is the plugin for Google's Gemini API. That API generates text and embeds it, but does not score.
// The model is in generate.go, and the embedder in embed.go.
package gemini

import (
	"net/url"
	"strings"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

var vendor = service.Vendor{
	BaseURL:   "https://generativelanguage.googleapis.com/v1beta",
	KeyEnv:    "GEMINI_API_KEY",
	KeyHeader: "X-Goog-Api-Key",
}

// Components returns the model and the embedder.
func Components() []plugin.Component {
	modelDefaults := modelOptions{
		ModelOptions: service.ModelOptions{Send: []string{"temperature", "top_p", "seed", "stop"}},
	}
	embedderDefaults := embedderOptions{
		EmbedderOptions: service.EmbedderOptions{Batch: maxBatch, Normalize: true},
		TaskType:        "CLASSIFICATION",
	}
	return []plugin.Component{
		plugin.NewModel("gemini", "A model behind the Gemini API", modelDefaults, openModel).
			WithEnv(vendor.KeyEnv).IgnoringTask(),
		plugin.NewEmbedder("gemini", "Embeddings from the Gemini API", embedderDefaults, openEmbedder).
			WithEnv(vendor.KeyEnv).IgnoringTask(),
	}
}

// bareName returns a model's name without "models/", which a spec may or may not have written.
func bareName(model string) string { return strings.TrimPrefix(model, "models/") }

// route returns the path of a model's method, such as "models/NAME:generateContent".
func route(model, method string) string {
	return "models/" + url.PathEscape(bareName(model)) + ":" + method
}

// content returns a text as the API's Content object.
func content(text string) map[string]any {
	return map[string]any{"parts": []map[string]string{{"text": text}}}
}
