// Package anthropic is the plugin for Anthropic's Messages API. That API generates text, but neither scores nor embeds.
package anthropic

import (
	"context"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

var vendor = service.Vendor{
	BaseURL:   "https://api.anthropic.com/v1",
	KeyEnv:    "ANTHROPIC_API_KEY",
	KeyHeader: "X-Api-Key",
	Headers:   map[string]string{"Anthropic-Version": "2023-06-01"},
}

// Components returns the model.
func Components() []plugin.Component {
	// Newer models refuse any temperature but their own.
	defaults := options{ModelOptions: service.ModelOptions{Send: []string{"stop"}}}
	return []plugin.Component{
		plugin.NewModel("anthropic", "A model behind Anthropic's API", defaults, open).
			WithEnv(vendor.KeyEnv).IgnoringTask(),
	}
}

type options struct {
	service.Options
	service.ModelOptions
}

type model struct{ service.Generator }

func open(_ context.Context, env plugin.Env, o options) (any, error) {
	if slices.Contains(o.Send, "seed") {
		return nil, plugin.Invalid("send", "this service takes no seed")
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
	if err := m.Post(ctx, "messages", m.request(g, chat), &r); err != nil {
		return service.ChatReply{}, err
	}
	return r.chatReply()
}

func (m model) request(g plugin.Generation, chat service.Chat) map[string]any {
	// The service refuses a stop string that is all white space.
	isBlank := func(stop string) bool { return strings.TrimSpace(stop) == "" }
	stop := slices.DeleteFunc(slices.Clone(chat.Stop), isBlank)

	request := m.ModelOptions.Parameters(g, stop, map[string]string{"stop": "stop_sequences"})
	request["model"] = m.Model
	request["max_tokens"] = chat.TokenLimit
	request["messages"] = []map[string]string{{"role": "user", "content": chat.User}}
	if chat.System != "" {
		request["system"] = chat.System
	}
	return request
}

// reply has the fields of the service's reply that are used.
type reply struct {
	Content    []struct{ Type, Text string }
	StopReason string `json:"stop_reason"`
	Usage      struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func (r reply) chatReply() (service.ChatReply, error) {
	var out service.ChatReply
	out.PromptTokens = r.Usage.Input
	out.OutputTokens = r.Usage.Output
	switch r.StopReason {
	case "":
		return out, service.Transient("the reply does not say why it ended")
	case "end_turn", "stop_sequence":
		out.Finish = plugin.FinishStop
	case "refusal":
		out.Finish = plugin.FinishRefused
	default:
		out.Finish = plugin.FinishLength
	}
	for _, block := range r.Content {
		switch block.Type {
		case "text":
			out.Text += block.Text
		case "thinking", "redacted_thinking":
			out.Thought = true
		}
	}
	return out, nil
}
