package service

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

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

// Texts returns the text to send for each item. Services refuse an empty text, so that is sent as a space.
func (o EmbedderOptions) Texts(items []plugin.Item) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = cmp.Or(o.Prefix+item.Text, " ")
	}
	return texts
}

// Embeddings returns a reply's vectors as embeddings, normalized if the options say so. A service counts the tokens
// only of a whole request, so they are shared out equally.
func (o EmbedderOptions) Embeddings(vectors [][]float32, tokens int) []plugin.Embedding {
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

// CheckWidths refuses vectors that are missing, or that differ in length from any that the server has sent. This must
// happen before they are cached, or a wrong vector would still be used after the server has been mended.
func (c *Client) CheckWidths(vectors [][]float32) error {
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
