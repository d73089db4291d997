package openai

import (
	"context"
	"strings"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

// reply is that of chat and of completions.
type reply struct {
	Choices []struct {
		Text    string
		Message struct{ Content, Refusal string }
		Finish  string `json:"finish_reason"`
		echoed
	}
	// Prompt is where Together echoes.
	Prompt []echoed
	Usage  struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
	}
}

func (r reply) completion() (plugin.Completion, error) {
	if len(r.Choices) == 0 || r.Choices[0].Finish == "error" {
		return plugin.Completion{}, service.Transient("the reply has no choices, or one that failed")
	}
	choice := r.Choices[0]
	c := plugin.Completion{Text: choice.Text + choice.Message.Content, Finish: plugin.FinishStop, PromptTokens: r.Usage.Prompt, OutputTokens: r.Usage.Completion}
	if choice.Finish == "content_filter" || choice.Message.Refusal != "" {
		c.Finish = plugin.FinishRefused
	} else if choice.Finish == "length" {
		c.Finish = plugin.FinishLength
	}
	return c, nil
}

func messages(system, user string) (out []map[string]string) {
	if system != "" {
		out = append(out, map[string]string{"role": "system", "content": system})
	}
	return append(out, map[string]string{"role": "user", "content": user})
}

func (m model) chat(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
	chat := service.AsChat(g)
	request := m.options.Parameters(g, chat.Stop, nil)
	request["model"], request["messages"], request[m.options.LimitField] = m.Model, messages(chat.System, chat.User), g.Sampling.MaxTokens+m.options.ExtraTokens
	var r reply
	if err := m.Post(ctx, "chat/completions", request, &r); err != nil {
		return plugin.Completion{}, err
	}
	c, err := r.completion()
	c.Text = chat.Reply(c.Text)
	return c, err
}

// plain lays a prompt out as text.
func (m model) plain(p plugin.Prompt) string {
	if p.System+p.User == "" {
		return p.Start
	}
	return strings.TrimLeft(strings.NewReplacer("{system}", p.System, "{user}", p.User).Replace(m.options.Template), "\n") + p.Start
}

func (m model) complete(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
	request := m.options.Parameters(g, g.Sampling.Stop, nil)
	request["model"], request["prompt"], request["max_tokens"] = m.Model, m.plain(g.Prompt), g.Sampling.MaxTokens+m.options.ExtraTokens
	var r reply
	if err := m.Post(ctx, "completions", request, &r); err != nil {
		return plugin.Completion{}, err
	}
	return r.completion()
}
