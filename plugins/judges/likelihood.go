package judges

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

type likelihoodOptions struct {
	modelOptions
	MaxLabels int    `json:"max_labels" jsonschema:"minimum=2" jsonschema_description:"With more labels, it is offered only so many of the likeliest"`
	User      string `json:"user" jsonschema_description:"Your own question, with {text}, and {text2} for pairs. It may hold {description} and {labels}"`
	Start     string `json:"start" jsonschema_description:"How the reply to your own question begins, before the label's name"`
}

// likelihood scores each label's whole name after the question.
//
// With two labels and the default question, it also scores the text as an example of each label. A small model hardly
// tells "spam" from "not spam" as an answer, but it does know what spam sounds like.
type likelihood struct {
	wording
	model     plugin.RemoteModel
	maxLabels int
	// own is the user's own question, with its placeholders. Its User is empty if there is none.
	own plugin.Prompt
}

func openLikelihood(ctx context.Context, env plugin.Env, o likelihoodOptions) (plugin.Judge, error) {
	if o.User+o.Start != "" && !strings.Contains(o.User, "{text}") {
		return nil, plugin.Invalid("user", "must hold {text}")
	}
	if o.User != "" && env.Task.Pair != strings.Contains(o.User, "{text2}") {
		return nil, plugin.Invalid("user", "must hold {text2} in a task of pairs, and in no other")
	}
	model, err := env.Core.Model(ctx, o.Model)
	if err != nil {
		return nil, err
	}
	if !model.Traits().Scores {
		return nil, plugin.Invalid("model", "%s cannot score text; name another entry of models, or use the judge chat",
			o.Model)
	}
	return likelihood{
		wording:   wording{task: env.Task, maxChars: o.MaxChars},
		model:     model,
		maxLabels: o.MaxLabels,
		own:       plugin.Prompt{User: o.User, Start: o.Start},
	}, nil
}

func (l likelihood) Traits() plugin.JudgeTraits {
	return plugin.JudgeTraits{Biased: true, Delegates: true, MaxLabels: l.maxLabels}
}

func (l likelihood) Judge(ctx context.Context, questions []plugin.Question) ([]plugin.Answer, error) {
	scoresText := len(l.task.Labels) == 2 && !l.task.Pair && l.own.User == ""
	var requests []plugin.Continuation
	for _, q := range questions {
		prompt := l.prompt(q)
		for _, label := range q.Labels {
			requests = append(requests, plugin.Continuation{Prompt: prompt, Text: prompt.Spaced(l.name(label))})
			if scoresText {
				requests = append(requests, l.asExample(q.Text, label))
			}
		}
	}
	scores, err := l.model.Score(ctx, requests)
	if err != nil {
		return nil, err
	}

	tokens := 0
	next := func() plugin.LogProb {
		logProb := scores[0].LogProb()
		scores = scores[1:]
		tokens += logProb.Tokens
		return logProb
	}
	answers := make([]plugin.Answer, len(questions))
	for i, q := range questions {
		tokens = 0
		logits := make([]float64, len(q.Labels))
		for j := range logits {
			logits[j] = next().Sum
			if scoresText {
				// The noise in a sum over tokens grows with the root of their number.
				text := next()
				logits[j] += text.Sum / math.Sqrt(float64(max(1, text.Terms)))
			}
		}
		answers[i] = plugin.AnswerFromLogits(logits)
		answers[i].Tokens = tokens
	}
	return answers, nil
}

func (l likelihood) prompt(q plugin.Question) plugin.Prompt {
	if l.own.User == "" {
		return plugin.Prompt{User: l.question(q), Start: "Label:"}
	}
	var names []string
	for _, label := range q.Labels {
		names = append(names, l.name(label))
	}
	fill := strings.NewReplacer(
		"{text}", fmt.Sprintf("%.*s", l.maxChars, q.Text),
		"{text2}", fmt.Sprintf("%.*s", l.maxChars, q.Text2),
		"{labels}", strings.Join(names, ", "),
	).Replace
	return plugin.Prompt{User: fill(l.own.User), Start: fill(l.own.Start)}
}

// exampleWords is how much of a text is scored as an example. The label has most effect on the first words.
const exampleWords = 24

// asExample returns the request that scores a text as the model's own example of a label.
func (l likelihood) asExample(text string, label int) plugin.Continuation {
	meaning := cmp.Or(l.task.LabelDescription(label), l.name(label))
	const request = `%s I need test data. Write one realistic example whose correct label is "%s". ` +
		`Do not mention the label.`
	words := strings.Fields(fmt.Sprintf("%.*s", l.maxChars, text))
	return plugin.Continuation{
		Prompt: plugin.Prompt{
			User:  fmt.Sprintf(request, strings.TrimSpace(l.task.Description), meaning),
			Start: fmt.Sprintf(`Here is a typical example of %s: "`, meaning),
		},
		Text: strings.Join(words[:min(len(words), exampleWords)], " "),
	}
}
