// This is a langkern plugin with one embedder. It turns a text into counts of its words.
package main

import (
	"context"
	"hash/crc32"
	"strings"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

func main() {
	component := plugin.NewEmbedder("my-embedder", "Hashed counts of words", wordCounts{Size: 512}, open).IgnoringTask()
	plugin.Serve(plugin.Plugin{Version: "1.0", Components: []plugin.Component{component}})
}

// wordCounts is both the embedder's options and the open embedder.
type wordCounts struct {
	Size int `json:"size" jsonschema:"minimum=1" jsonschema_description:"The length of a vector"`
}

func open(_ context.Context, _ plugin.Env, o wordCounts) (plugin.Embedder, error) { return o, nil }

func (w wordCounts) Embed(_ context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	embeddings := make([]plugin.Embedding, len(items))
	for i, item := range items {
		vector := make([]float32, w.Size)
		for _, word := range strings.Fields(strings.ToLower(item.Text)) {
			vector[crc32.ChecksumIEEE([]byte(word))%uint32(w.Size)]++
		}
		numeric.Normalize(vector)
		embeddings[i].Vector = vector
	}
	return embeddings, nil
}
