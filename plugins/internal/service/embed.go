package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// EmbedderOptions are the options of a service's embedder.
type EmbedderOptions struct {
	Prefix    string `json:"prefix" jsonschema_description:"Put before each text, such as 'query: ' for e5"`
	Batch     int    `json:"batch" jsonschema:"minimum=1,maximum=2048" jsonschema_description:"The most texts in one request"`
	Normalize bool   `json:"normalize" jsonschema_description:"Scale each vector to length 1"`
}

// Traits returns the traits of an embedder that has these options.
func (o EmbedderOptions) Traits() plugin.EmbedderTraits {
	return plugin.EmbedderTraits{Service: true, Batch: o.Batch}
}

// SendTexts makes one request to a service. It returns a vector for each text, and the tokens that they took in all.
type SendTexts func(ctx context.Context, texts []string) (vectors [][]float32, tokens int, err error)

// EmbedAll embeds some items. If the service finds a text too long, that text is cut until it fits.
func (c *Client) EmbedAll(
	ctx context.Context, o EmbedderOptions, items []plugin.Item, send SendTexts,
) ([]plugin.Embedding, error) {
	if len(items) == 0 {
		return nil, nil
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = cmp.Or(o.Prefix+item.Text, " ") // Services refuse an empty text.
	}
	vectors, tokens, err := send(ctx, texts)
	switch {
	case isTooLong(err) && len(items) > 1:
		return c.embedHalves(ctx, o, items, send)
	case isTooLong(err) && len(items[0].Text) > shortestCut:
		return c.embedShorter(ctx, o, items[0].Text, send)
	case err != nil:
		return nil, err
	}
	if err := c.checkWidths(vectors); err != nil {
		return nil, err
	}
	return o.embeddings(vectors, tokens), nil
}

// embedHalves finds the texts that are too long, since a service's error does not say which they are.
func (c *Client) embedHalves(
	ctx context.Context, o EmbedderOptions, items []plugin.Item, send SendTexts,
) ([]plugin.Embedding, error) {
	first, err := c.EmbedAll(ctx, o, items[:len(items)/2], send)
	if err != nil {
		return nil, err
	}
	second, err := c.EmbedAll(ctx, o, items[len(items)/2:], send)
	return append(first, second...), err
}

// These bound the length that a text is cut to, in bytes. The longest is about OpenAI's 8,192 tokens of English.
// If a service refuses even the shortest, then length is not the trouble.
const (
	longestCut  = 32_000
	shortestCut = 64
)

func (c *Client) embedShorter(
	ctx context.Context, o EmbedderOptions, text string, send SendTexts,
) ([]plugin.Embedding, error) {
	shorter := strings.ToValidUTF8(text[:min(len(text)*3/4, longestCut)], "")
	embeddings, err := c.EmbedAll(ctx, o, []plugin.Item{{Text: shorter}}, send)
	if err != nil {
		return nil, err
	}
	embeddings[0].Truncated = true
	return embeddings, nil
}

// embeddings returns a reply's vectors as embeddings, normalized if the options say so. A service counts the tokens
// only of a whole request, so they are shared out equally.
func (o EmbedderOptions) embeddings(vectors [][]float32, tokens int) []plugin.Embedding {
	embeddings := make([]plugin.Embedding, len(vectors))
	for i, vector := range vectors {
		if o.Normalize {
			numeric.Normalize(vector)
		}
		// Adding i spreads the remainder, so that the shares sum to the total.
		embeddings[i] = plugin.Embedding{Vector: vector, Tokens: (tokens + i) / len(vectors)}
	}
	return embeddings
}

// Vector is an embedding in a reply. Servers write NaN as null, which a plain []float32 would read as 0.
type Vector []float32

// UnmarshalJSON refuses anything but a list of numbers.
func (v *Vector) UnmarshalJSON(data []byte) error {
	if bytes.Contains(data, []byte("null")) {
		return errors.New("an embedding holds null in place of a number")
	}
	return json.Unmarshal(data, (*[]float32)(v))
}

// checkWidths refuses vectors that are missing, or that differ in length from any that the server has sent. This must
// happen before they are cached, or a wrong vector would still be used after the server has been mended.
func (c *Client) checkWidths(vectors [][]float32) error {
	for _, vector := range vectors {
		if len(vector) == 0 {
			return errors.New("the server returned an empty vector, or none, for a text")
		}
		c.width.CompareAndSwap(0, int64(len(vector)))
		if first := c.width.Load(); int64(len(vector)) != first {
			return fmt.Errorf("the server's vectors differ in length: %d values, and then %d", first, len(vector))
		}
	}
	return nil
}
