// Package gemini is the plugin for Google's Gemini API, which generates and embeds but does not score.
package gemini

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

const keyEnv = "GEMINI_API_KEY"

var vendor = service.Vendor{BaseURL: "https://generativelanguage.googleapis.com/v1beta", KeyEnv: keyEnv, KeyHeader: "X-Goog-Api-Key"}

// Components returns the model and the embedder.
func Components() []plugin.Component {
	writing := modelOptions{Writing: service.Writing{Send: []string{"temperature", "top_p", "seed", "stop"}}}
	embedding := embedderOptions{Embedding: service.Embedding{Batch: 100, Normalize: true}, TaskType: "CLASSIFICATION"}
	return []plugin.Component{
		plugin.NewModel("gemini", "A model behind the Gemini API", writing, openModel).
			WithEnv(keyEnv).IgnoringTask(),
		plugin.NewEmbedder("gemini", "Embeddings from the Gemini API", embedding, openEmbedder).
			WithEnv(keyEnv).IgnoringTask(),
	}
}

func name(model string) string { return strings.TrimPrefix(model, "models/") }

func route(model, method string) string {
	return "models/" + url.PathEscape(name(model)) + ":" + method
}

func content(text string) map[string]any {
	return map[string]any{"parts": []map[string]string{{"text": text}}}
}

type modelOptions struct {
	service.Options
	service.Writing
}

type model struct{ service.Writer }

func openModel(_ context.Context, env plugin.Env, o modelOptions) (any, error) {
	writer, err := service.NewWriter(env, o.Options, o.Writing, vendor)
	if err != nil {
		return nil, err
	}
	return model{writer}, nil
}

func (m model) Generate(ctx context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	return service.Each(ctx, batch, m.generate)
}

type reply struct {
	Candidates []struct {
		Content struct {
			Parts []struct {
				Text    string
				Thought bool
			}
		}
		FinishReason string
	}
	PromptFeedback struct{ BlockReason string }
	UsageMetadata  struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
}

func (m model) generate(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
	chat := service.AsChat(g)
	config := m.Writing.Parameters(g, chat.Stop, map[string]string{"top_p": "topP", "top_k": "topK", "stop": "stopSequences"})
	config["maxOutputTokens"] = g.Sampling.MaxTokens + m.Writing.ExtraTokens
	message := content(chat.User)
	message["role"] = "user"
	request := map[string]any{"contents": []any{message}, "generationConfig": config}
	if chat.System != "" {
		request["systemInstruction"] = content(chat.System)
	}
	var r reply
	if err := m.Post(ctx, route(m.Model, "generateContent"), request, &r); err != nil {
		return plugin.Completion{}, err
	}
	// Every reason to end but two is a filter of some kind.
	usage := r.UsageMetadata
	c := plugin.Completion{Finish: plugin.FinishRefused, PromptTokens: usage.PromptTokenCount, OutputTokens: usage.CandidatesTokenCount + usage.ThoughtsTokenCount}
	switch {
	case r.PromptFeedback.BlockReason != "":
		return c, nil
	case len(r.Candidates) == 0 || r.Candidates[0].FinishReason == "":
		return c, service.Transient("the reply has no finished candidate")
	case r.Candidates[0].FinishReason == "STOP":
		c.Finish = plugin.FinishStop
	case r.Candidates[0].FinishReason == "MAX_TOKENS":
		c.Finish = plugin.FinishLength
	}
	for _, part := range r.Candidates[0].Content.Parts {
		if !part.Thought {
			c.Text += part.Text
		}
	}
	c.Text = chat.Reply(c.Text)
	return service.Finish(c, g.Sampling.Stop), nil
}

type embedderOptions struct {
	service.Options
	service.Embedding
	TaskType string `json:"task_type" jsonschema_description:"What the vectors are for, or empty to leave it out"`
}

type embedder struct {
	*service.Client
	service.Embedding
	taskType string
}

func openEmbedder(_ context.Context, env plugin.Env, o embedderOptions) (plugin.Embedder, error) {
	if o.Batch > 100 {
		return nil, plugin.Invalid("batch", "this service takes at most 100 texts at once")
	}
	client, err := service.New(env, o.Options, vendor)
	return embedder{client, o.Embedding, o.TaskType}, err
}

func (e embedder) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	if len(items) == 0 {
		return nil, nil
	}
	var requests []map[string]any
	for _, text := range e.Texts(items) {
		request := map[string]any{"model": "models/" + name(e.Model), "content": content(text)}
		if e.taskType != "" {
			request["taskType"] = e.taskType
		}
		maps.Copy(request, e.Extra)
		requests = append(requests, request)
	}
	var r struct {
		Embeddings    []struct{ Values service.Vector }
		UsageMetadata struct{ PromptTokenCount int }
	}
	if err := e.PostPlain(ctx, route(e.Model, "batchEmbedContents"), map[string]any{"requests": requests}, &r); err != nil {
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
