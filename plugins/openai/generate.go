package openai

// This file generates text through the routes chat/completions and completions.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

// reply is what both routes return. The first fills in a choice's Message, and the second its Text.
type reply struct {
	Choices []struct {
		Text    string
		Message struct {
			Content, Refusal string
			// A server puts the model's thinking under one of these names.
			Reasoning        any
			ReasoningContent any `json:"reasoning_content"`
		}
		Finish   string `json:"finish_reason"`
		LogProbs tokenLogProbs
	}
	// Prompt is where the service Together puts an echoed prompt.
	Prompt []struct{ LogProbs tokenLogProbs }
	Usage  struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Details    struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"completion_tokens_details"`
	}
}

// check returns an error unless the reply has a choice that can be used.
func (r reply) check() error {
	if len(r.Choices) == 0 || r.Choices[0].Finish == "error" {
		return service.Transient("the reply has no choices, or one that failed")
	}
	return nil
}

// completion returns the first choice of a reply that has passed [reply.check].
func (r reply) completion() plugin.Completion {
	choice := r.Choices[0]
	finish := plugin.FinishStop
	switch {
	case choice.Finish == "content_filter" || choice.Message.Refusal != "":
		finish = plugin.FinishRefused
	case choice.Finish == "length":
		finish = plugin.FinishLength
	}
	return plugin.Completion{
		Text:         choice.Text + choice.Message.Content,
		Finish:       finish,
		PromptTokens: r.Usage.Prompt,
		OutputTokens: r.Usage.Completion,
	}
}

// thought reports whether the model thought before it wrote the first choice.
func (r reply) thought() bool {
	message := r.Choices[0].Message
	isSet := func(field any) bool { return field != nil && field != "" }
	return isSet(message.Reasoning) || isSet(message.ReasoningContent) || r.Usage.Details.Reasoning > 0
}

// post sends a request to either route, and returns a reply that has a choice.
func (m model) post(ctx context.Context, route string, request map[string]any) (reply, error) {
	var r reply
	if err := m.Post(ctx, route, request, &r); err != nil {
		return reply{}, err
	}
	if err := r.check(); err != nil {
		return reply{}, err
	}
	return r, nil
}

func (m model) generateByChat(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
	return m.Converse(ctx, m.options.ModelOptions, g, m.sendChat)
}

func (m model) sendChat(ctx context.Context, g plugin.Generation, chat service.Chat) (service.ChatReply, error) {
	request := m.parameters(g, chat.Stop)
	request["model"] = m.Model
	request["messages"] = chatMessages(chat.System, chat.User)
	request[m.options.LimitField] = chat.TokenLimit

	r, err := m.post(ctx, "chat/completions", request)
	if name := service.RefusedParameter(err); request[name] != nil && m.Extra[name] == nil {
		if m.canDoWithout(name) {
			m.refused.Store(name, true)
			return m.sendChat(ctx, g, chat)
		}
		if slices.Contains(m.options.Send, name) {
			err = fmt.Errorf("%w; leave %s out of the option send", err, name)
		}
	}
	if err != nil {
		return service.ChatReply{}, err
	}
	return service.ChatReply{Completion: r.completion(), Thought: r.thought()}, nil
}

func chatMessages(system, user string) []map[string]string {
	var messages []map[string]string
	if system != "" {
		messages = append(messages, map[string]string{"role": "system", "content": system})
	}
	return append(messages, map[string]string{"role": "user", "content": user})
}

func (m model) generateByCompletions(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
	request := m.parameters(g, g.Sampling.Stop)
	request["model"] = m.Model
	request["prompt"] = m.promptText(g.Prompt)
	request["max_tokens"] = m.options.TokenLimit(g)

	r, err := m.post(ctx, "completions", request)
	if err != nil {
		return plugin.Completion{}, err
	}
	return r.completion(), nil
}

// promptText lays out a prompt as plain text, by the option template.
func (m model) promptText(p plugin.Prompt) string {
	if p.System == "" && p.User == "" {
		return p.Start
	}
	messages := strings.NewReplacer("{system}", p.System, "{user}", p.User).Replace(m.options.Template)
	// With no system message, the default template would begin with blank lines.
	return strings.TrimLeft(messages, "\n") + p.Start
}
