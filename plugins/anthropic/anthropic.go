// Package anthropic is the plugin for Anthropic's Messages API, which generates but neither scores nor embeds.
package anthropic

import (
	"context"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

const keyEnv = "ANTHROPIC_API_KEY"

// Components returns the model.
func Components() []plugin.Component {
	// Newer models refuse any temperature but their own.
	defaults := options{Writing: service.Writing{Send: []string{"stop"}}}
	return []plugin.Component{
		plugin.NewModel("anthropic", "A model behind Anthropic's API", defaults, open).WithEnv(keyEnv).IgnoringTask(),
	}
}

type options struct {
	service.Options
	service.Writing
}

type model struct{ service.Writer }

func open(_ context.Context, env plugin.Env, o options) (any, error) {
	if slices.Contains(o.Send, "seed") {
		return nil, plugin.Invalid("send", "this service takes no seed")
	}
	writer, err := service.NewWriter(env, o.Options, o.Writing, service.Vendor{
		BaseURL: "https://api.anthropic.com/v1", KeyEnv: keyEnv, KeyHeader: "X-Api-Key", Headers: map[string]string{"Anthropic-Version": "2023-06-01"},
	})
	if err != nil {
		return nil, err
	}
	return model{writer}, nil
}

func (m model) Generate(ctx context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	return service.Each(ctx, batch, m.generate)
}

func (m model) generate(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
	chat := service.AsChat(g)
	// The service refuses a stop string that is all white space.
	stop := slices.DeleteFunc(chat.Stop, func(stop string) bool { return strings.TrimSpace(stop) == "" })
	request := m.Writing.Parameters(g, stop, map[string]string{"stop": "stop_sequences"})
	request["model"], request["max_tokens"] = m.Model, g.Sampling.MaxTokens+m.Writing.ExtraTokens
	if request["messages"] = []map[string]string{{"role": "user", "content": chat.User}}; chat.System != "" {
		request["system"] = chat.System
	}
	var r struct {
		Content    []struct{ Type, Text string }
		StopReason string `json:"stop_reason"`
		Usage      struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		}
	}
	if err := m.Post(ctx, "messages", request, &r); err != nil {
		return plugin.Completion{}, err
	}
	c := plugin.Completion{Finish: plugin.FinishLength, PromptTokens: r.Usage.Input, OutputTokens: r.Usage.Output}
	switch r.StopReason {
	case "":
		return c, service.Transient("the reply does not say why it ended")
	case "end_turn", "stop_sequence":
		c.Finish = plugin.FinishStop
	case "refusal":
		c.Finish = plugin.FinishRefused
	}
	for _, block := range r.Content {
		if block.Type == "text" {
			c.Text += block.Text
		}
	}
	c.Text = chat.Reply(c.Text)
	return service.Finish(c, g.Sampling.Stop), nil
}
