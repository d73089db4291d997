package local

import (
	"context"
	"regexp"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/local/internal/engine"
)

type embedderOptions struct {
	source
	Prefix    string `json:"prefix" jsonschema_description:"Put before each text; auto is 'query: ' for e5 models, and otherwise nothing"`
	Pooling   string `json:"pooling" jsonschema:"enum=auto,enum=mean,enum=cls" jsonschema_description:"auto follows the model's sentence-transformers settings, or takes the mean"`
	Normalize bool   `json:"normalize" jsonschema_description:"Scale each vector to length 1"`
	MaxTokens int    `json:"max_tokens" jsonschema:"minimum=0" jsonschema_description:"Longer texts are cut; 0 is the model's own limit"`
}

// embedder is the embedder local, which pools the output of a BERT encoder.
type embedder struct {
	embedderOptions
	vars  map[string]string
	cache *modelCache[engine.Encoder]
	// encoder is nil until Load.
	encoder *engine.Encoder
}

func (c modelCaches) openEmbedder(_ context.Context, env plugin.Env, o embedderOptions) (plugin.Embedder, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	return &embedder{embedderOptions: o, vars: env.Vars, cache: c.encoders}, nil
}

func (*embedder) Traits() plugin.EmbedderTraits {
	return plugin.EmbedderTraits{Reads: plugin.ReadsEither}
}

// Load pins all the options, with each automatic choice made. A saved classifier then gets the same vectors again.
func (e *embedder) Load(ctx context.Context, report func(plugin.Progress)) (plugin.Revision, error) {
	loaded, err := e.cache.load(ctx, e.source, e.vars, report)
	if err != nil {
		return plugin.Revision{}, err
	}
	e.encoder = loaded.model
	e.source = loaded.pinned
	if err := e.resolveOptions(); err != nil {
		return plugin.Revision{}, err
	}
	return loaded.revision(e.embedderOptions)
}

// resolveOptions fills in the options that were left to the model.
func (e *embedder) resolveOptions() error {
	if e.Prefix == auto {
		e.Prefix = defaultPrefix(e.Model)
	}

	if e.Pooling == auto {
		if e.encoder.Pooling == "" {
			return plugin.Invalid("pooling",
				"%s asks for a pooling other than mean or cls; choose one of those", e.Model)
		}
		e.Pooling = string(e.encoder.Pooling)
	}

	const fewestTokens = 3 // A pair has [CLS] and two [SEP].
	if e.MaxTokens == 0 {
		e.MaxTokens = e.encoder.MaxTokens
	}
	if most := e.encoder.MaxPositions; e.MaxTokens < fewestTokens || e.MaxTokens > most {
		return plugin.Invalid("max_tokens", "must be from %d to %d for %s", fewestTokens, most, e.Model)
	}
	return nil
}

// e5Name matches a model of the e5 family, by its name on the hub, its folder or its path in the hub's cache.
var e5Name = regexp.MustCompile(`(?i)(^|[/\\-])e5-(small|base|large)`)

// defaultPrefix returns the text that a model was trained to find before each input.
func defaultPrefix(model string) string {
	if e5Name.MatchString(model) {
		return "query: "
	}
	return ""
}

func (e *embedder) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	embeddings := make([]plugin.Embedding, len(items))
	sequences := make([]engine.Sequence, len(items))
	for i, item := range items {
		sequence := e.encoder.Tokenizer.EncodeInput(e.Prefix+item.Text, item.Text2, e.MaxTokens)
		sequences[i] = sequence
		embeddings[i] = plugin.Embedding{
			Tokens:     len(sequence.IDs),
			Truncated:  sequence.Truncated,
			Unreadable: e.isUnreadable(item),
		}
	}

	vectors, err := e.encoder.Embed(ctx, sequences, engine.Pooling(e.Pooling))
	if err != nil {
		return nil, err
	}
	for i, vector := range vectors {
		if e.Normalize {
			numeric.Normalize(vector)
		}
		embeddings[i].Vector = vector
	}
	return embeddings, nil
}

// isUnreadable reports whether most of either text becomes unknown tokens. It leaves out the prefix, which would make
// any short text look readable.
func (e *embedder) isUnreadable(item plugin.Item) bool {
	tokenizer := e.encoder.Tokenizer
	return tokenizer.MostlyUnknown(item.Text, e.MaxTokens) || tokenizer.MostlyUnknown(item.Text2, e.MaxTokens)
}
