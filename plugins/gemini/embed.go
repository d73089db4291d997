package gemini

import (
	"context"
	"fmt"
	"maps"
	"regexp"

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
	// taskInText says that the task is named in the prefix, and not in a field of the request.
	taskInText bool
}

// readsTaskFromText matches the models from gemini-embedding-2 on, which do not take the field taskType.
var readsTaskFromText = regexp.MustCompile(`^gemini-embedding-[2-9]`)

// taskPrefixes has what those models expect before a text, for each task type.
var taskPrefixes = map[string]string{
	"CLASSIFICATION":       "task: classification | query: ",
	"CLUSTERING":           "task: clustering | query: ",
	"SEMANTIC_SIMILARITY":  "task: sentence similarity | query: ",
	"RETRIEVAL_QUERY":      "task: search result | query: ",
	"RETRIEVAL_DOCUMENT":   "title: none | text: ",
	"QUESTION_ANSWERING":   "task: question answering | query: ",
	"FACT_VERIFICATION":    "task: fact checking | query: ",
	"CODE_RETRIEVAL_QUERY": "task: code retrieval | query: ",
}

func openEmbedder(_ context.Context, env plugin.Env, o embedderOptions) (plugin.Embedder, error) {
	if o.Batch > maxBatch {
		return nil, plugin.Invalid("batch", "this service takes at most %d texts at once", maxBatch)
	}
	client, err := service.New(env, o.Options, vendor)
	if err != nil {
		return nil, err
	}
	e := embedder{Client: client, EmbedderOptions: o.EmbedderOptions, taskType: o.TaskType}
	if !readsTaskFromText.MatchString(bareName(o.Model)) || o.TaskType == "" {
		return e, nil
	}

	e.taskType = ""
	if o.Prefix == "" {
		e.Prefix, e.taskInText = taskPrefixes[o.TaskType]
		if !e.taskInText {
			return nil, plugin.Invalid("task_type", "%s has no task %s; leave it empty, or set prefix",
				o.Model, o.TaskType)
		}
	}
	return e, nil
}

// Load keeps the vectors of texts with a task's prefix apart from any that were cached without it.
func (e embedder) Load(ctx context.Context, report func(plugin.Progress)) (plugin.Revision, error) {
	revision, err := e.Client.Load(ctx, report)
	if e.taskInText {
		revision.Arithmetic = "task in the text"
	}
	return revision, err
}

func (e embedder) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	return e.EmbedAll(ctx, e.EmbedderOptions, items, e.send)
}

func (e embedder) send(ctx context.Context, texts []string) (vectors [][]float32, tokens int, err error) {
	var r struct {
		Embeddings    []struct{ Values service.Vector }
		UsageMetadata struct{ PromptTokenCount int }
	}
	if err := e.PostWithoutExtra(ctx, route(e.Model, "batchEmbedContents"), e.request(texts), &r); err != nil {
		return nil, 0, err
	}
	if len(r.Embeddings) != len(texts) {
		return nil, 0, fmt.Errorf("the server returned %d vectors for %d texts", len(r.Embeddings), len(texts))
	}
	for _, embedding := range r.Embeddings {
		vectors = append(vectors, embedding.Values)
	}
	return vectors, r.UsageMetadata.PromptTokenCount, nil
}

// request returns a batch with a request for each text. The extra fields belong in each of those, and not in the batch.
func (e embedder) request(texts []string) map[string]any {
	var requests []map[string]any
	for _, text := range texts {
		request := map[string]any{"model": "models/" + bareName(e.Model), "content": content(text)}
		if e.taskType != "" {
			request["taskType"] = e.taskType
		}
		maps.Copy(request, e.Extra)
		requests = append(requests, request)
	}
	return map[string]any{"requests": requests}
}
