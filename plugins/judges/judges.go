// Package judges is the plugin with the built-in judges, which say what label a text has.
//
// likelihood.go asks a model that scores, chat.go one that only writes, and answers.go looks the text up in a labelled
// file. This file has the wording that the first two share.
package judges

import (
	"fmt"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// Components returns the judges.
func Components() []plugin.Component {
	model := modelOptions{Model: "writer", MaxChars: 400}
	chat := modelOptions{Model: "writer", MaxChars: 4000}
	return []plugin.Component{
		plugin.NewJudge("likelihood", "Takes the label that a language model finds likeliest",
			likelihoodOptions{modelOptions: model, MaxLabels: 7}, openLikelihood),
		plugin.NewJudge("chat", "Asks a language model to reply with a label", chat, openChat),
		plugin.NewJudge("answers", "Looks each text up in a labelled file, in place of a person",
			answersOptions{}, openAnswers).WithEnv(dataVariable),
	}
}

// modelOptions are those of a judge that asks a language model.
type modelOptions struct {
	Model    string `json:"model" jsonschema:"minLength=1" jsonschema_description:"An entry of the spec's models"`
	MaxChars int    `json:"max_chars" jsonschema:"minimum=1" jsonschema_description:"The model reads only so many characters of a text"`
}

// wording puts questions into words.
type wording struct {
	task     plugin.Task
	maxChars int
}

// name returns a label's name as words.
func (w wording) name(label int) string { return strings.ReplaceAll(w.task.Labels[label], "_", " ") }

// question returns the task, the labels and the text, in that order. Questions then share their first tokens.
func (w wording) question(q plugin.Question) string {
	var labels []string
	for _, label := range q.Labels {
		text := w.name(label)
		if description := w.task.LabelDescription(label); description != "" {
			text += " (" + description + ")"
		}
		labels = append(labels, text)
	}
	task := strings.TrimSpace(w.task.Description)
	head := fmt.Sprintf("%s\nThe labels are: %s.\n\n", task, strings.Join(labels, ", "))
	if w.task.Pair {
		return head + fmt.Sprintf("First text: \"%.*s\"\nSecond text: \"%.*s\"",
			w.maxChars, q.Text, w.maxChars, q.Text2)
	}
	return head + fmt.Sprintf("Text: \"%.*s\"", w.maxChars, q.Text)
}
