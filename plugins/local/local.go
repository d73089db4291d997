// Package local is the plugin that runs models on this machine's CPU, with no server and no key.
//
// This package has the components and their options, and finds the model's files. The arithmetic is in the package
// internal/engine. Read model.go first, and then load.go. The embedders are in embedder.go, which pools a model's
// states, and in hidden.go and surprisal.go, which read a decoder in other ways.
package local

import (
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/hub"
	"github.com/langkern/langkern/plugins/local/internal/engine"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// auto is the value of an option that leaves the choice to the model's name or to its files.
const auto = "auto"

// Components returns the plugin's model and embedders. They share the weights that they load.
func Components() []plugin.Component {
	smol := source{Model: "HuggingFaceTB/SmolLM2-360M-Instruct", Revision: auto, Precision: nn.Float32}
	e5 := source{Model: "intfloat/e5-small-v2", Revision: auto, Precision: nn.Float32}
	smolReader := readerOptions{source: smol, MaxTokens: 256}
	embedderDefaults := embedderOptions{source: e5, Prefix: auto, Pooling: auto, Normalize: true}
	hiddenDefaults := hiddenOptions{readerOptions: smolReader, Depth: 0.75}
	surprisalDefaults := surprisalOptions{
		readerOptions: smolReader,
		Statistics:    []string{"mean", "worst", "worst-two", "last"},
	}

	caches := modelCaches{
		decoders:  newModelCache(engine.LoadDecoder, decoderStampFiles),
		embedders: newModelCache(engine.LoadEmbedder, embedderStampFiles),
	}
	components := []plugin.Component{
		plugin.NewModel("local", "A Llama or Qwen decoder from safetensors, on the CPU",
			smol, caches.openModel),
		plugin.NewEmbedder("local", "An encoder or a decoder from safetensors, on the CPU",
			embedderDefaults, caches.openEmbedder),
		plugin.NewEmbedder("hidden-state", "A decoder's state at the last token of a prompt made from the text",
			hiddenDefaults, caches.openHiddenState),
		plugin.NewEmbedder("surprisal", "Statistics of how unlikely a decoder finds the text's tokens",
			surprisalDefaults, caches.openSurprisal),
	}
	for i, component := range components {
		components[i] = component.WithEnv(hub.Variables()...).IgnoringTask()
	}
	return components
}

// modelCaches has the weights that the components share. Its methods open the components.
type modelCaches struct {
	decoders  *modelCache[engine.Decoder]
	embedders *modelCache[engine.Embedder]
}
