package judges

import (
	"context"
	"strings"
	"unicode"

	"github.com/langkern/langkern/core/plugin"
)

// chat asks a model to write a label. It declines a question unless the reply names exactly one of its labels.
type chat struct {
	wording
	model plugin.RemoteModel
}

func openChat(ctx context.Context, env plugin.Env, o modelOptions) (plugin.Judge, error) {
	model, err := env.Core.Model(ctx, o.Model)
	if err != nil {
		return nil, err
	}
	if !model.Traits().Generates {
		return nil, plugin.Invalid("model", "%s cannot generate text", o.Model)
	}
	return chat{wording: wording{task: env.Task, maxChars: o.MaxChars}, model: model}, nil
}

func (chat) Traits() plugin.JudgeTraits { return plugin.JudgeTraits{Delegates: true} }

// replyTokens is room for the longest name, and for a few words around it.
const replyTokens = 32

func (c chat) Judge(ctx context.Context, questions []plugin.Question) ([]plugin.Answer, error) {
	requests := make([]plugin.Generation, len(questions))
	for i, q := range questions {
		requests[i] = plugin.Generation{
			Prompt:   plugin.Prompt{User: c.question(q) + "\n\nReply with one of the labels, and nothing else."},
			Sampling: plugin.Sampling{MaxTokens: replyTokens},
		}
	}
	replies, err := c.model.Generate(ctx, requests)
	if err != nil {
		return nil, err
	}

	answers := make([]plugin.Answer, len(questions))
	for i, reply := range replies {
		label, found := c.namedLabel(reply.Text, questions[i].Labels)
		if found && reply.Finish != plugin.FinishRefused {
			answers[i] = questions[i].Certain(label)
		}
		answers[i].Tokens = reply.PromptTokens + reply.OutputTokens
	}
	return answers, nil
}

// namedLabel returns the one label that a reply names. A name that is part of another that the reply has does not
// count, so "not spam" does not name "spam" too.
func (c chat) namedLabel(reply string, labels []int) (label int, found bool) {
	text := plainWords(reply)
	count := 0
	for _, candidate := range labels {
		name, rest := plainWords(c.name(candidate)), text
		for _, other := range labels {
			if longer := plainWords(c.name(other)); longer != name && strings.Contains(longer, name) {
				rest = strings.ReplaceAll(rest, longer, " ")
			}
		}
		if strings.Contains(rest, name) && !strings.Contains(rest, " not"+name) {
			label = candidate
			count++
		}
	}
	return label, count == 1
}

// plainWords returns a text's words in lower case, with a space before and after each. C, C# and C++ stay different.
func plainWords(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return r != '#' && (unicode.IsSpace(r) || unicode.IsPunct(r) || r == '`')
	})
	return " " + strings.Join(words, " ") + " "
}
