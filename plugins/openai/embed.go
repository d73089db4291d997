package openai

import (
	"context"
	"fmt"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

type embedderOptions struct {
	connectionOptions
	service.EmbedderOptions
}

type embedder struct {
	*server
	service.EmbedderOptions
}

func openEmbedder(_ context.Context, env plugin.Env, o embedderOptions) (plugin.Embedder, error) {
	client, err := o.newClient(env)
	if err != nil {
		return nil, err
	}
	return embedder{server: newServer(client, false), EmbedderOptions: o.EmbedderOptions}, nil
}

func (e embedder) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	if len(items) == 0 {
		return nil, nil
	}
	request := map[string]any{"model": e.Model, "input": e.Texts(items)}
	var r embeddingsReply
	if err := e.Post(ctx, "embeddings", request, &r); err != nil {
		return nil, err
	}
	vectors, err := r.vectorsInOrder(len(items))
	if err != nil {
		return nil, err
	}
	if err := e.CheckWidths(vectors); err != nil {
		return nil, err
	}
	return e.Embeddings(vectors, r.Usage.Prompt), nil
}

// embeddingsReply is what the route embeddings returns.
type embeddingsReply struct {
	Data []struct {
		Index     int
		Embedding service.Vector
	}
	Usage struct {
		Prompt int `json:"prompt_tokens"`
	}
}

// vectorsInOrder returns a vector for each of the texts that were sent. A server may list them in any order.
func (r embeddingsReply) vectorsInOrder(texts int) ([][]float32, error) {
	if len(r.Data) != texts {
		return nil, fmt.Errorf("the server returned %d vectors for %d texts", len(r.Data), texts)
	}
	vectors := make([][]float32, texts)
	for _, entry := range r.Data {
		i := entry.Index
		if i < 0 || i >= texts || vectors[i] != nil {
			return nil, fmt.Errorf("the server returned a vector with the index %d, twice or for no text", i)
		}
		vectors[i] = entry.Embedding
	}
	return vectors, nil
}
