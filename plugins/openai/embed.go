package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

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
	// underV1 is set once the server is found to have OpenAI's route below /v1, which the address left out.
	underV1 atomic.Bool
}

func openEmbedder(_ context.Context, env plugin.Env, o embedderOptions) (plugin.Embedder, error) {
	client, err := o.newClient(env)
	if err != nil {
		return nil, err
	}
	return &embedder{server: newServer(client, false), EmbedderOptions: o.EmbedderOptions}, nil
}

func (e *embedder) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	return e.EmbedAll(ctx, e.EmbedderOptions, items, e.send)
}

func (e *embedder) send(ctx context.Context, texts []string) (vectors [][]float32, tokens int, err error) {
	route := "embeddings"
	underV1 := e.underV1.Load()
	if underV1 {
		route = "v1/embeddings"
	}
	var r embeddingsReply
	err = e.Post(ctx, route, map[string]any{"model": e.Model, "input": texts}, &r)

	// At its root, llama.cpp has a route of the same name that returns a bare list.
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrongType.Field == "" && !underV1 {
		e.underV1.Store(true)
		return e.send(ctx, texts)
	}
	if err != nil {
		return nil, 0, err
	}
	vectors, err = r.vectorsInOrder(len(texts))
	return vectors, r.Usage.Prompt, err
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
