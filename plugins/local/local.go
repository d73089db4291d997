// Package local is the plugin that runs models on this machine's CPU, with no server and no key.
package local

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/hub"
	"github.com/langkern/langkern/plugins/local/internal/engine"
)

// Components returns the plugin's model and embedders. Each set of weights is loaded once.
func Components() []plugin.Component {
	decoders := newShelf(engine.LoadDecoder)
	encoders := newShelf(engine.LoadEncoder)
	smol := source{Model: "HuggingFaceTB/SmolLM2-360M-Instruct", Revision: auto, Precision: engine.Float32}
	e5 := source{Model: "intfloat/e5-small-v2", Revision: auto, Precision: engine.Float32}
	return []plugin.Component{
		plugin.NewModel("local", "A Llama-style decoder from safetensors, on the CPU", smol,
			func(_ context.Context, env plugin.Env, s source) (any, error) {
				return &writer{source: s, vars: env.Vars, shelf: decoders}, s.check()
			}).WithEnv(hub.Variables()...).IgnoringTask(),
		plugin.NewEmbedder("local", "A BERT encoder from safetensors, on the CPU",
			embedderOptions{source: e5, Prefix: auto, Pooling: auto, Normalize: true},
			func(_ context.Context, env plugin.Env, o embedderOptions) (plugin.Embedder, error) {
				return &embedder{embedderOptions: o, vars: env.Vars, shelf: encoders}, o.check()
			}).WithEnv(hub.Variables()...).IgnoringTask(),
		plugin.NewEmbedder("hidden-state", "A decoder's state at the last token of a prompt made from the text",
			hiddenOptions{reading: reading{smol, 256}, Depth: 0.75},
			func(_ context.Context, env plugin.Env, o hiddenOptions) (plugin.Embedder, error) {
				return openHidden(&writer{source: o.source, vars: env.Vars, shelf: decoders}, o)
			}).WithEnv(hub.Variables()...).IgnoringTask(),
		plugin.NewEmbedder("surprisal", "Statistics of how unlikely a decoder finds the text's tokens",
			surprisalOptions{reading: reading{smol, 256}, Statistics: []string{"mean", "worst", "worst-two", "last"}},
			func(_ context.Context, env plugin.Env, o surprisalOptions) (plugin.Embedder, error) {
				return &surprisal{o, &writer{source: o.source, vars: env.Vars, shelf: decoders}}, o.check()
			}).WithEnv(hub.Variables()...).IgnoringTask(),
	}
}

const auto = "auto"

func (l loaded[M]) revision(pin any) (plugin.Revision, error) {
	data, err := json.Marshal(pin)
	arithmetic := string(l.pinned.Precision) + "/" + numeric.InstructionSet()
	return plugin.Revision{ID: l.id, Fingerprint: l.fingerprint, Arithmetic: arithmetic, Pin: data}, err
}

type writer struct {
	*engine.Decoder
	source source
	vars   map[string]string
	shelf  *shelf[engine.Decoder]
}

func (w *writer) Load(ctx context.Context, report func(plugin.Progress)) (plugin.Revision, error) {
	loaded, err := w.shelf.load(ctx, w.source, w.vars, report)
	if err != nil {
		return plugin.Revision{}, err
	}
	w.Decoder = loaded.model
	return loaded.revision(loaded.pinned)
}

type embedderOptions struct {
	source
	Prefix    string `json:"prefix" jsonschema_description:"Put before each text; auto is 'query: ' for e5 models, and otherwise nothing"`
	Pooling   string `json:"pooling" jsonschema:"enum=auto,enum=mean,enum=cls" jsonschema_description:"auto follows the model's sentence-transformers settings, or takes the mean"`
	Normalize bool   `json:"normalize" jsonschema_description:"Scale each vector to length 1"`
	MaxTokens int    `json:"max_tokens" jsonschema:"minimum=0" jsonschema_description:"Longer texts are cut; 0 is the model's own limit"`
}

type embedder struct {
	embedderOptions
	vars    map[string]string
	shelf   *shelf[engine.Encoder]
	encoder *engine.Encoder
}

func (*embedder) Traits() plugin.Traits { return plugin.Traits{Reads: plugin.ReadsEither} }

// e5Name matches the e5 family by hub name, folder name or path in the hub's cache.
var e5Name = regexp.MustCompile(`(?i)(^|[/\\-])e5-(small|base|large)`)

func (e *embedder) Load(ctx context.Context, report func(plugin.Progress)) (plugin.Revision, error) {
	loaded, err := e.shelf.load(ctx, e.source, e.vars, report)
	if err != nil {
		return plugin.Revision{}, err
	}
	e.encoder, e.source = loaded.model, loaded.pinned
	if e.Prefix == auto {
		if e.Prefix = ""; e5Name.MatchString(e.Model) {
			e.Prefix = "query: "
		}
	}
	if e.Pooling == auto {
		if e.encoder.Pooling == "" {
			return plugin.Revision{}, plugin.Invalid("pooling", "%s asks for a pooling other than mean or cls; choose one of those", e.Model)
		}
		e.Pooling = string(e.encoder.Pooling)
	}
	if e.MaxTokens = cmp.Or(e.MaxTokens, e.encoder.MaxTokens); e.MaxTokens < 3 || e.MaxTokens > e.encoder.Positions {
		return plugin.Revision{}, plugin.Invalid("max_tokens", "must be from 3 to %d for %s", e.encoder.Positions, e.Model)
	}
	return loaded.revision(e.embedderOptions)
}

func (e *embedder) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	out := make([]plugin.Embedding, len(items))
	texts := make([]engine.Sequence, len(items))
	for i, item := range items {
		if item.Text2 == "" {
			texts[i].IDs, out[i].Truncated = e.encoder.Tokenizer.Encode(e.Prefix+item.Text, e.MaxTokens)
		} else {
			texts[i].IDs, texts[i].Split, out[i].Truncated = e.encoder.Tokenizer.EncodePair(e.Prefix+item.Text, item.Text2, e.MaxTokens)
		}
		out[i].Tokens = len(texts[i].IDs)
		// The prefix is left out, since it would make any short text look readable.
		out[i].Unreadable = e.encoder.Tokenizer.MostlyUnknown(item.Text, e.MaxTokens) ||
			e.encoder.Tokenizer.MostlyUnknown(item.Text2, e.MaxTokens)
	}
	vectors, err := e.encoder.Embed(ctx, texts, engine.Pooling(e.Pooling))
	for i, v := range vectors {
		if out[i].Vector = v; e.Normalize {
			numeric.Normalize(v)
		}
	}
	return out, err
}
