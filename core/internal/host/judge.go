package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// Judge is an open judge. It implements [component.Judge].
//
// The calls to a judge are cached, limited and counted as those to a model are. A judge that delegates is the
// exception: that is done for the calls that it makes to its model, and so is not done again for its own.
type Judge struct{ *Component }

var _ component.Judge = Judge{}

// AsJudge returns the calls of a component that was opened as a judge.
func (c *Component) AsJudge() Judge { return Judge{c} }

// Traits says what the judge's answers are worth, and what it may be asked.
func (j Judge) Traits() contract.JudgeTraits { return j.def.traits.Judge() }

// Judge implements [contract.Judge]. It takes any number of questions.
func (j Judge) Judge(ctx context.Context, questions []contract.Question) ([]contract.Answer, error) {
	for _, question := range questions {
		if err := j.checkLabels(question.Labels); err != nil {
			return nil, err
		}
	}
	if j.pipeline == nil {
		return j.askDirectly(ctx, questions)
	}
	answers, err := answer(ctx, j.pipeline, judgeOperation, questions)
	return answers, j.flattenOptionError(err)
}

// checkLabels refuses a question's labels unless they are as the protocol promises, so that no judge need check them.
func (j Judge) checkLabels(labels []int) error {
	if len(labels) == 0 {
		return fmt.Errorf("%s was asked a question with no labels", j)
	}
	if most := j.Traits().MaxLabels; most > 0 && len(labels) > most {
		return fmt.Errorf("%s was asked to choose among %d labels, and takes at most %d", j, len(labels), most)
	}
	count := len(j.def.task.Labels)
	for i, label := range labels {
		if label < 0 || label >= count {
			return fmt.Errorf("%s was asked about label %d, and the task's labels are 0 to %d", j, label, count-1)
		}
		if slices.Contains(labels[:i], label) {
			return fmt.Errorf("%s was asked a question that lists label %d twice", j, label)
		}
	}
	return nil
}

// askDirectly sends the questions to a judge that delegates, in chunks of the size that it takes.
func (j Judge) askDirectly(ctx context.Context, questions []contract.Question) ([]contract.Answer, error) {
	chunkSize := j.Traits().Batch
	if chunkSize <= 0 {
		chunkSize = max(1, len(questions))
	}
	answers := make([]contract.Answer, 0, len(questions))
	for chunk := range slices.Chunk(questions, chunkSize) {
		ask := func(ctx context.Context, r *wire.Remote) ([]contract.Answer, error) { return r.Judge(ctx, chunk) }
		some, err := callForResult(ctx, j.Component, ask)
		if err != nil {
			return nil, err
		}
		answers = append(answers, some...)
	}
	return answers, nil
}
