package local

import (
	"context"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// readerOptions are the options of every embedder that uses a decoder.
type readerOptions struct {
	source
	MaxTokens int `json:"max_tokens" jsonschema:"minimum=1" jsonschema_description:"Longer texts are cut"`
}

// reader is the common part of the embedders that take their features from a decoder as it reads a text.
type reader struct {
	model     *model
	maxTokens int
}

func (c modelCaches) newReader(ctx context.Context, env plugin.Env, o readerOptions) (reader, error) {
	m, err := c.newModel(ctx, env, o.source)
	if err != nil {
		return reader{}, err
	}
	return reader{model: m, maxTokens: o.MaxTokens}, nil
}

func (r reader) Load(ctx context.Context, report func(plugin.Progress)) (plugin.Revision, error) {
	return r.model.Load(ctx, report)
}

// maxTokenBytes is a generous bound on a token's length. It saves tokenizing all of a very long text.
const maxTokenBytes = 64

// truncate returns the part of a text that its first maxTokens tokens spell, and whether any was left out.
func (r reader) truncate(text string) (kept string, truncated bool) {
	if len(text) <= r.maxTokens { // Every token has at least one byte.
		return text, false
	}
	head := text[:min(len(text), maxTokenBytes*r.maxTokens)]
	ids := r.model.Tokenizer.Encode(head)
	if len(ids) <= r.maxTokens && len(head) == len(text) {
		return text, false
	}

	size := 0
	for _, id := range ids[:min(len(ids), r.maxTokens)] {
		size += len(r.model.Tokenizer.Piece(id))
	}
	// The last token may end in the middle of a character.
	return strings.ToValidUTF8(text[:min(size, len(text))], ""), true
}
