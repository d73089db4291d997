package openai

import (
	"context"
	"fmt"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

type embedderOptions struct {
	address
	service.Embedding
}

type embedder struct {
	*server
	service.Embedding
}

func openEmbedder(_ context.Context, env plugin.Env, o embedderOptions) (plugin.Embedder, error) {
	client, err := o.client(env)
	if err != nil {
		return nil, err
	}
	return embedder{newServer(client, false), o.Embedding}, nil
}

func (e embedder) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	var r struct {
		Data []struct {
			Index     int
			Embedding service.Vector
		}
		Usage struct {
			Prompt int `json:"prompt_tokens"`
		}
	}
	if len(items) == 0 {
		return nil, nil
	}
	if err := e.Post(ctx, "embeddings", map[string]any{"model": e.Model, "input": e.Texts(items)}, &r); err != nil {
		return nil, err
	}
	if len(r.Data) != len(items) {
		return nil, fmt.Errorf("the server returned %d vectors for %d texts", len(r.Data), len(items))
	}
	vectors := make([][]float32, len(items))
	for _, d := range r.Data {
		if d.Index < 0 || d.Index >= len(vectors) || vectors[d.Index] != nil {
			return nil, fmt.Errorf("the server returned a vector with the index %d, twice or for no text", d.Index)
		}
		vectors[d.Index] = d.Embedding
	}
	if err := e.CheckWidths(vectors); err != nil {
		return nil, err
	}
	return e.Embeddings(vectors, r.Usage.Prompt), nil
}
