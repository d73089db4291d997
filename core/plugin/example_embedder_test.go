package plugin_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// keywords is both the embedder's options and the open embedder.
type keywords struct {
	Words []string `json:"words" jsonschema_description:"The words to count"`
}

func openKeywords(_ context.Context, _ plugin.Env, o keywords) (plugin.Embedder, error) {
	if len(o.Words) == 0 {
		return nil, plugin.Invalid("words", "must list at least one word")
	}
	return o, nil
}

func (k keywords) Embed(_ context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	embeddings := make([]plugin.Embedding, len(items))
	for i, item := range items {
		for _, word := range k.Words {
			count := strings.Count(item.Text, word)
			embeddings[i].Vector = append(embeddings[i].Vector, float32(count))
		}
	}
	return embeddings, nil
}

// This embedder counts some words in each text.
func ExampleNewEmbedder() {
	// A plugin's main function passes the component to Serve.
	defaults := keywords{Words: []string{"good", "bad"}}
	component := plugin.NewEmbedder("keywords", "Counts of some words", defaults, openKeywords).IgnoringTask()
	fmt.Println(component.Kind, component.Name)

	// The core then opens it, and sends it batches of texts.
	ctx := context.Background()
	embedder, _ := openKeywords(ctx, plugin.Env{}, defaults)
	embeddings, _ := embedder.Embed(ctx, []plugin.Item{{Text: "good cast, good plot, bad ending"}})
	fmt.Println(embeddings[0].Vector)

	_, err := openKeywords(ctx, plugin.Env{}, keywords{})
	fmt.Println(err)
	// Output:
	// embedder keywords
	// [2 1]
	// words: must list at least one word
}
