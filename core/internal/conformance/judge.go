package conformance

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

type judge interface {
	contract.Judge
	Traits() contract.JudgeTraits
}

type judgeChecks struct{ judge judge }

func judgePromises(ctx context.Context, open Opener) ([]promise, error) {
	opened, err := openAs[judge](ctx, open, nil)
	if err != nil {
		return nil, err
	}
	c := judgeChecks{opened}
	return []promise{
		{"it takes questions with two labels or more", true, c.declaredLimit},
		{"an answer depends on its own question alone", true, c.independentAnswers},
		{"an answer follows the order of its question's labels", true, c.labelOrder},
	}, nil
}

// sampleQuestions returns a question with those labels for each of the sample texts.
func sampleQuestions(labels ...int) []contract.Question {
	questions := make([]contract.Question, len(sampleTexts))
	for i, text := range sampleTexts {
		questions[i] = contract.Question{Item: contract.Item{Text: text}, Labels: labels}
	}
	return questions
}

func (c judgeChecks) ask(ctx context.Context, questions []contract.Question) ([]contract.Answer, error) {
	return inBatches(ctx, c.judge.Traits().Batch, c.judge.Judge, questions)
}

func (c judgeChecks) declaredLimit(context.Context) error {
	most := c.judge.Traits().MaxLabels
	if most < 0 || most == 1 {
		return fmt.Errorf("its most labels are %d, and must be 0 or at least 2", most)
	}
	return nil
}

func (c judgeChecks) independentAnswers(ctx context.Context) error {
	questions := sampleQuestions(0, 1)
	together, err := c.ask(ctx, questions)
	if err != nil {
		return err
	}

	// The tolerance is wide because a server's arithmetic may change with the size of the batch.
	agree := func(a, b float64) bool { return near(math.Exp(a), math.Exp(b), 1e-2) }
	for _, i := range []int{1, 4} {
		alone, err := c.ask(ctx, questions[i:i+1])
		if err != nil {
			return err
		}
		if !slices.EqualFunc(alone[0].LogProbs, together[i].LogProbs, agree) {
			return fmt.Errorf("for %q it answered %.3g in a batch, and %.3g alone",
				questions[i].Text, together[i].LogProbs, alone[0].LogProbs)
		}
	}
	return nil
}

// labelOrder catches a judge that answers in the order of the task's labels. A model may well be swayed by the order
// in which it reads the labels, so a judge fails only if reversing them changes none of its uneven answers.
func (c judgeChecks) labelOrder(ctx context.Context) error {
	forward, err := c.ask(ctx, sampleQuestions(0, 1))
	if err != nil {
		return err
	}
	reversed, err := c.ask(ctx, sampleQuestions(1, 0))
	if err != nil {
		return err
	}

	var unchanged error
	for i, answer := range forward {
		if answer.Declined() || near(answer.LogProbs[0], answer.LogProbs[1], 1e-6) {
			continue
		}
		if !slices.Equal(answer.LogProbs, reversed[i].LogProbs) {
			return nil
		}
		unchanged = fmt.Errorf("for %q it answered %.3g both to the labels [0 1] and to [1 0]",
			sampleTexts[i], answer.LogProbs)
	}
	return unchanged
}
