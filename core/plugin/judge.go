package plugin

import (
	"context"

	"github.com/langkern/langkern/internal/contract"
)

// NewJudge returns a judge. [Component] explains the arguments.
func NewJudge[O any](
	name, summary string, defaults O, open func(context.Context, Env, O) (Judge, error),
) Component {
	return newComponent(KindJudge, name, summary, defaults, open)
}

// Judge says which label a text has. The chain asks it about texts whose labels it is unsure of.
type Judge interface {
	// Judge returns one answer for each question, in order. The same question must give the same answer.
	Judge(ctx context.Context, questions []Question) ([]Answer, error)
}

// JudgeTraits say what an open judge's answers are worth, and what it may be asked. A judge may return them from a
// method Traits. The fields are:
//
//   - Trusted says that its answers count as true labels, as a person's do.
//   - Biased says that its log-probabilities lean toward some labels, whatever the text. The core estimates the lean
//     and removes it.
//   - MaxLabels, if it is not 0, is the most labels that one question may list.
//   - Delegates says that its answers come from components that it opened through [Core]. The core caches and counts
//     the calls to those, and so does not do that again for the judge.
//   - Batch, if it is not 0, is the most questions that it takes in one call.
//   - Service says that it sends its calls to a server itself. Several may then be under way, and a late one may be
//     made again.
type JudgeTraits = contract.JudgeTraits

// Question asks which of its Labels an [Item] has. They are different indices into the task's labels. They may be
// all of them or only some, in any order.
//
// Its method Certain returns the answer that gives all the probability to one of the task's labels. That answer
// declines if the question does not list the label.
type Question = contract.Question

// Answer holds LogProbs, the natural logarithm of a probability for each of the question's labels, in the question's
// order. The probabilities must sum to 1, and a label that is ruled out has -Inf. With no LogProbs, the judge
// declines. Tokens is what answering cost.
type Answer = contract.Answer

// AnswerFromLogits returns the answer whose probabilities are the softmax of the logits, of which there is one for
// each of the question's labels. If every logit is -Inf, the answer declines.
func AnswerFromLogits(logits []float64) Answer { return contract.AnswerFromLogits(logits) }
