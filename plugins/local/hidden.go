package local

import (
	"context"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

type hiddenOptions struct {
	readerOptions
	System string  `json:"system" jsonschema_description:"The system message"`
	User   string  `json:"user" jsonschema_description:"The user's message; with neither message, start is read as plain text"`
	Start  string  `json:"start" jsonschema_description:"How the reply begins. All three may hold {text} and {text2}; with all empty, the text is read alone"`
	Depth  float64 `json:"depth" jsonschema:"exclusiveMinimum=0,maximum=1" jsonschema_description:"The share of the layers to go through"`
}

// promptText returns all three parts of the prompt as one text, in which to look for placeholders.
func (o hiddenOptions) promptText() string { return o.System + o.User + o.Start }

// hiddenState is the embedder hidden-state. It puts an item into a prompt, and returns the decoder's state at the
// prompt's last token, after some share of the layers.
type hiddenState struct {
	reader
	options hiddenOptions
}

func (c modelCaches) openHiddenState(ctx context.Context, env plugin.Env, o hiddenOptions) (plugin.Embedder, error) {
	if o.promptText() == "" {
		o.Start = "{text}"
	}
	if !strings.Contains(o.promptText(), "{text}") {
		return nil, plugin.Invalid("user", "one of system, user and start must hold {text}")
	}
	r, err := c.newReader(ctx, env, o.readerOptions)
	if err != nil {
		return nil, err
	}
	return hiddenState{reader: r, options: o}, nil
}

func (h hiddenState) Traits() plugin.EmbedderTraits {
	if strings.Contains(h.options.promptText(), "{text2}") {
		return plugin.EmbedderTraits{Reads: plugin.ReadsPairs}
	}
	return plugin.EmbedderTraits{Reads: plugin.ReadsOne}
}

func (h hiddenState) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	embeddings := make([]plugin.Embedding, len(items))
	prompts := make([]plugin.Prompt, len(items))
	for i, item := range items {
		prompts[i], embeddings[i].Truncated = h.prompt(item)
	}

	states, err := h.model.HiddenStates(ctx, prompts, h.options.Depth)
	if err != nil {
		return nil, err
	}
	for i, state := range states {
		embeddings[i].Vector = state.Vector
		embeddings[i].Tokens = state.Tokens
	}
	return embeddings, nil
}

func (h hiddenState) prompt(item plugin.Item) (prompt plugin.Prompt, truncated bool) {
	first, firstTruncated := h.truncate(item.Text)
	second, secondTruncated := h.truncate(item.Text2)
	fill := strings.NewReplacer("{text}", first, "{text2}", second).Replace
	prompt = plugin.Prompt{System: fill(h.options.System), User: fill(h.options.User), Start: fill(h.options.Start)}
	return prompt, firstTruncated || secondTruncated
}
