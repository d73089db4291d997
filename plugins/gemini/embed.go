package gemini

import (
	"context"
	"fmt"
	"maps"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

// maxBatch is the most texts that the API embeds in one request.
const maxBatch = 100

type embedderOptions struct {
	service.Options
	service.EmbedderOptions
	TaskType string `json:"task_type" jsonschema_description:"What the vectors are for, or empty to leave it out"`
}

type embedder struct {
	*service.Client
	service.EmbedderOptions
	taskType string
}

func openEmbedder(_ context.Context, env plugin.Env, o embedderOptions) (plugin.Embedder, error) {
	if o.Batch > maxBatch {
		return nil, plugin.Invalid("batch", "this service takes at most %d texts at once", maxBatch)
	}
	client, err := service.New(env, o.Options, vendor)
	if err != nil {
		return nil, err
	}
	return embedder{Client: client, EmbedderOptions: o.EmbedderOptions, taskType: o.TaskType}, nil
}

func (e embedder) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	if len(items) == 0 {
		return nil, nil
	}
	var r struct {
		Embeddings    []struct{ Values service.Vector }
		UsageMetadata struct{ PromptTokenCount int }
	}
	if err := e.PostWithoutExtra(ctx, route(e.Model, "batchEmbedContents"), e.request(items), &r); err != nil {
		return nil, err
	}
	if len(r.Embeddings) != len(items) {
		return nil, fmt.Errorf("the server returned %d vectors for %d texts", len(r.Embeddings), len(items))
	}

	vectors := make([][]float32, len(items))
	for i, embedding := range r.Embeddings {
		vectors[i] = embedding.Values
	}
	if err := e.CheckWidths(vectors); err != nil {
		return nil, err
	}
	return e.Embeddings(vectors, r.UsageMetadata.PromptTokenCount), nil
}

// request returns a batch with a request for each item. The extra fields belong in each of those, and not in the batch.
func (e embedder) request(items []plugin.Item) map[string]any {
	var requests []map[string]any
	for _, text := range e.Texts(items) {
		request := map[string]any{"model": "models/" + bareName(e.Model), "content": content(text)}
		if e.taskType != "" {
			request["taskType"] = e.taskType
		}
		maps.Copy(request, e.Extra)
		requests = append(requests, request)
	}
	return map[string]any{"requests": requests}
}
