package gemini

import (
	"context"
	"regexp"
	"slices"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

type modelOptions struct {
	service.Options
	service.ModelOptions
}

type model struct{ service.Generator }

// ignoresSampling matches the models from 3.5 Flash-Lite and 3.6 on, and the aliases for the latest ones. They ignore
// or refuse the temperature, top_p and top_k.
var ignoresSampling = regexp.MustCompile(`^gemini-(3\.5-flash-lite|3\.[6-9]|3\.\d\d|[4-9]|(flash|pro).*-latest)`)

func openModel(_ context.Context, env plugin.Env, o modelOptions) (any, error) {
	if ignoresSampling.MatchString(bareName(o.Model)) {
		o.Send = slices.DeleteFunc(slices.Clone(o.Send), func(name string) bool {
			return name == "temperature" || name == "top_p" || name == "top_k"
		})
	}
	generator, err := service.NewGenerator(env, o.Options, o.ModelOptions, vendor)
	if err != nil {
		return nil, err
	}
	return model{generator}, nil
}

func (m model) Generate(ctx context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	return service.Each(ctx, batch, m.generate)
}

func (m model) generate(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
	return m.Converse(ctx, m.ModelOptions, g, m.send)
}

func (m model) send(ctx context.Context, g plugin.Generation, chat service.Chat) (service.ChatReply, error) {
	var r reply
	if err := m.Post(ctx, route(m.Model, "generateContent"), m.request(g, chat), &r); err != nil {
		return service.ChatReply{}, err
	}
	completion, err := r.completion()
	return service.ChatReply{Completion: completion, Thought: r.UsageMetadata.ThoughtsTokenCount > 0}, err
}

// parameterNames has the API's names for the sampling parameters.
var parameterNames = map[string]string{"top_p": "topP", "top_k": "topK", "stop": "stopSequences"}

func (m model) request(g plugin.Generation, chat service.Chat) map[string]any {
	config := m.ModelOptions.Parameters(g, chat.Stop, parameterNames)
	config["maxOutputTokens"] = chat.TokenLimit
	message := content(chat.User)
	message["role"] = "user"

	request := map[string]any{"contents": []any{message}, "generationConfig": config}
	if chat.System != "" {
		request["systemInstruction"] = content(chat.System)
	}
	return request
}

// reply has the fields of the service's reply that are used.
type reply struct {
	Candidates []struct {
		Content struct {
			Parts []struct {
				Text string
				// Thought marks the model's reasoning, which is paid for but is not its answer.
				Thought bool
			}
		}
		FinishReason string
	}
	PromptFeedback struct{ BlockReason string }
	UsageMetadata  struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
}

func (r reply) completion() (plugin.Completion, error) {
	usage := r.UsageMetadata
	completion := plugin.Completion{
		PromptTokens: usage.PromptTokenCount,
		OutputTokens: usage.CandidatesTokenCount + usage.ThoughtsTokenCount,
	}
	if r.PromptFeedback.BlockReason != "" {
		completion.Finish = plugin.FinishRefused
		return completion, nil
	}
	if len(r.Candidates) == 0 || r.Candidates[0].FinishReason == "" {
		return plugin.Completion{}, service.Transient("the reply has no finished candidate")
	}

	candidate := r.Candidates[0]
	switch candidate.FinishReason {
	case "STOP":
		completion.Finish = plugin.FinishStop
	case "MAX_TOKENS":
		completion.Finish = plugin.FinishLength
	default: // Every other reason is a filter of some kind.
		completion.Finish = plugin.FinishRefused
	}
	for _, part := range candidate.Content.Parts {
		if !part.Thought {
			completion.Text += part.Text
		}
	}
	return completion, nil
}
