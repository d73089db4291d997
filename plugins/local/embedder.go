package local

import (
	"cmp"
	"context"
	"regexp"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/engine"
	"github.com/langkern/langkern/plugins/local/internal/sentence"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

type embedderOptions struct {
	source
	Prefix    string `json:"prefix" jsonschema_description:"Put before each text; auto is the model's default prompt, or 'query: ' for e5 models"`
	Pooling   string `json:"pooling" jsonschema:"enum=auto,enum=mean,enum=cls,enum=last" jsonschema_description:"auto follows the model's sentence-transformers modules, dense layers included; the others replace them"`
	Normalize bool   `json:"normalize" jsonschema_description:"Scale each vector to length 1"`
	MaxTokens int    `json:"max_tokens" jsonschema:"minimum=0" jsonschema_description:"Longer texts are cut; 0 is the model's own limit"`
}

// embedder is the embedder local, which pools a model's last states.
type embedder struct {
	embedderOptions
	vars  map[string]string
	cache *modelCache[engine.Embedder]

	// These are set by Load.
	model *engine.Embedder
	head  sentence.Head
}

func (c modelCaches) openEmbedder(ctx context.Context, env plugin.Env, o embedderOptions) (plugin.Embedder, error) {
	if err := c.embedders.check(ctx, o.source, env.Vars); err != nil {
		return nil, err
	}
	return &embedder{embedderOptions: o, vars: env.Vars, cache: c.embedders}, nil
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
	e.model = loaded.model
	e.source = loaded.pinned
	if err := e.resolveOptions(); err != nil {
		return plugin.Revision{}, err
	}
	revision, err := loaded.revision(e.embedderOptions)
	if e.model.Tokenizer.Customized {
		// This sets aside any vectors that were cached from tokenizer.json's plain vocabulary.
		revision.Arithmetic += "/customized tokenizer"
	}
	return revision, err
}

// resolveOptions fills in the options that were left to the model. The pooling stays auto if no other value says what
// the model's modules do.
func (e *embedder) resolveOptions() error {
	if e.Prefix == auto {
		e.Prefix = cmp.Or(e.model.Prompt, defaultPrefix(e.Model))
	}

	e.head = e.model.Head
	if e.Pooling != auto {
		e.head = sentence.Head{Modes: []sentence.Mode{sentence.Mode(e.Pooling)}}
	} else if mode, ok := e.head.OnlyMode(); ok {
		e.Pooling = string(mode)
	}

	e.MaxTokens = cmp.Or(e.MaxTokens, e.model.MaxTokens)
	fewest, most := e.model.Tokenizer.ShortestLimit(), e.model.MaxPositions
	if e.MaxTokens < fewest || e.MaxTokens > most {
		return plugin.Invalid("max_tokens", "must be from %d to %d for %s", fewest, most, e.Model)
	}
	return nil
}

// e5Name matches a model of the e5 family, by its name on the hub, its folder or its path in the hub's cache.
var e5Name = regexp.MustCompile(`(?i)(^|[/\\-])e5-(small|base|large)`)

// defaultPrefix returns the text that a model was trained to find before each input, though its files do not say so.
func defaultPrefix(model string) string {
	if e5Name.MatchString(model) {
		return "query: "
	}
	return ""
}

func (e *embedder) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	embeddings := make([]plugin.Embedding, len(items))
	sequences := make([]tokenizer.Encoding, len(items))
	errs := make([]error, len(items))
	linalg.Parallel(len(items), func(i int) {
		sequences[i], errs[i] = e.model.Encode(e.Prefix, items[i], e.MaxTokens)
		embeddings[i] = plugin.Embedding{
			Tokens:     len(sequences[i].IDs),
			Truncated:  sequences[i].Truncated,
			Unreadable: e.isUnreadable(items[i]),
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}

	vectors, err := e.model.Embed(ctx, sequences, e.head, e.promptTokens())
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

// promptTokens counts the prefix's tokens, with any special ones that come before it.
func (e *embedder) promptTokens() int {
	if e.Prefix == "" {
		return 0
	}
	return len(e.model.Tokenizer.Leading()) + len(e.model.Tokenizer.Encode(e.Prefix))
}

// isUnreadable reports whether the model does not know most of either text. It leaves out the prefix, which would make
// any short text look readable. A decoder's vocabulary says little here, since large ones read many scripts by bytes.
func (e *embedder) isUnreadable(item plugin.Item) bool {
	isUnknown := func(text string) bool { return e.model.Tokenizer.MostlyUnknown(text, e.MaxTokens) }
	return e.model.IsEncoder() && (isUnknown(item.Text) || isUnknown(item.Text2))
}
