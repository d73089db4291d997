package contract

import (
	"context"
	"math"
	"slices"
)

// Judge says which label a text has.
type Judge interface {
	Judge(ctx context.Context, questions []Question) ([]Answer, error)
}

// Question asks which of some labels an item has. The same question gives the same answer.
type Question struct {
	Item
	// Labels are the labels to choose among, as different indices into [Task.Labels]. They may be all of the task's
	// labels or only some, in any order.
	Labels []int
}

// Answer is a judge's reply to a [Question].
type Answer struct {
	// LogProbs has the natural logarithm of a probability for each of the question's labels, in the question's order.
	// The probabilities sum to 1, and a label that is ruled out has -Inf. It is empty if the judge declines.
	LogProbs []float64
	// Tokens is what answering cost. It is the same whether or not the answer came from the cache.
	Tokens int
}

// Declined reports whether the judge gave no label.
func (a Answer) Declined() bool { return len(a.LogProbs) == 0 }

// Certain returns the answer that gives all the probability to one label, which is an index into [Task.Labels].
// If the question does not list that label, the answer declines.
func (q Question) Certain(label int) Answer {
	position := slices.Index(q.Labels, label)
	if position < 0 {
		return Answer{}
	}
	logProbs := slices.Repeat([]float64{math.Inf(-1)}, len(q.Labels))
	logProbs[position] = 0
	return Answer{LogProbs: logProbs}
}

// AnswerFromLogits returns the answer whose probabilities are the softmax of the logits, of which there is one for
// each of the question's labels. If every logit is -Inf, the answer declines.
func AnswerFromLogits(logits []float64) Answer {
	if len(logits) == 0 {
		return Answer{}
	}
	highest := slices.Max(logits)
	if math.IsInf(highest, -1) {
		return Answer{}
	}

	var sum float64
	for _, logit := range logits {
		sum += math.Exp(logit - highest)
	}
	logProbs := make([]float64, len(logits))
	for i, logit := range logits {
		logProbs[i] = logit - highest - math.Log(sum)
	}
	return Answer{LogProbs: logProbs}
}
