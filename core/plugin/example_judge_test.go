package plugin_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// keyword gives a text the first label whose name it contains.
type keyword struct{ labels []string }

func openKeyword(_ context.Context, env plugin.Env, _ struct{}) (plugin.Judge, error) {
	return keyword{labels: env.Task.Labels}, nil
}

func (k keyword) Judge(_ context.Context, questions []plugin.Question) ([]plugin.Answer, error) {
	// An answer that is left empty declines its question.
	answers := make([]plugin.Answer, len(questions))
	for i, question := range questions {
		for _, label := range question.Labels {
			if strings.Contains(question.Text, k.labels[label]) {
				answers[i] = question.Certain(label)
				break
			}
		}
	}
	return answers, nil
}

// This judge looks for a label's name in the text, and has no options.
func ExampleNewJudge() {
	// A plugin's main function passes the component to Serve.
	component := plugin.NewJudge("keyword", "Looks for a label's name", struct{}{}, openKeyword)
	fmt.Println(component.Kind, component.Name)

	// The core then opens it for a task, and sends it batches of questions.
	ctx := context.Background()
	judge, _ := openKeyword(ctx, plugin.Env{Task: plugin.Task{Labels: []string{"billing", "delivery"}}}, struct{}{})
	answers, _ := judge.Judge(ctx, []plugin.Question{
		{Item: plugin.Item{Text: "My delivery is late"}, Labels: []int{0, 1}},
		{Item: plugin.Item{Text: "Hello"}, Labels: []int{0, 1}},
	})
	fmt.Println(answers[0].LogProbs)
	fmt.Println(answers[1].Declined())
	// Output:
	// judge keyword
	// [-Inf 0]
	// true
}
