package classify

import (
	"cmp"
	"math"
	"slices"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// Prediction is the answer for one [Input].
type Prediction struct {
	// Label is the predicted label. In a regression it is the nearest level. In a one-class task whose label is
	// "spam", it is either "spam" or "not spam".
	Label string `json:"label"`
	// Probabilities has each label's probability. It is set only in classification.
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	// Value is a regression's prediction, or a one-class task's score, which is positive inside the class.
	Value *float64 `json:"value,omitempty"`
	// Variance is the variance of the decision value, if the model's solver gives one.
	Variance *float64 `json:"variance,omitempty"`
	// Truncated says that the text was longer than an embedder reads.
	Truncated bool `json:"truncated,omitempty"`
	// Unreadable says that most of the text's tokens were unknown to an embedder. In a pair, one such text is
	// enough. Any answer would be arbitrary, so no other field but Truncated is set. If the texts are
	// in another language, train the model again with a multilingual embedder.
	Unreadable bool `json:"unreadable,omitempty"`
	// Explanation is set if [Input.Explain] asked for it.
	Explanation *Explanation `json:"explanation,omitempty"`
}

// Explanation splits a decision value into its terms: Decision = Bias + the shares in Support + Rest.
type Explanation struct {
	Decision float64 `json:"decision"`
	// Toward is the label that positive numbers favour. With two labels it is the second, and with more it is the
	// predicted one. It is empty in a regression.
	Toward string  `json:"toward,omitempty"`
	Bias   float64 `json:"bias"`
	// Support has the sentences with the largest shares, for or against, with the largest first.
	Support []Share `json:"support"`
	// Rest is the sum of all the other sentences' shares.
	Rest float64 `json:"rest"`
}

// Share is what one support sentence adds to a decision value.
type Share struct {
	Text  string  `json:"text"`
	Text2 string  `json:"text2,omitempty"`
	Label string  `json:"label,omitempty"`
	Share float64 `json:"share"`
}

// newPrediction puts the names of labels and the texts of sentences in place of the machine's indices.
func (c *Classifier) newPrediction(answer machine.Prediction, flags machine.Flags, maxShares int) Prediction {
	if flags.Unreadable {
		return Prediction{Truncated: flags.Truncated, Unreadable: true}
	}
	labels := c.model.Labels
	p := Prediction{Variance: answer.Variance, Truncated: flags.Truncated}
	if answer.Label == contract.Outside {
		p.Label = "not " + labels[0]
	} else {
		p.Label = labels[answer.Label]
	}

	if c.model.Type == contract.Classification {
		p.Probabilities = make(map[string]float64, len(labels))
		for label, logProb := range answer.LogProbs {
			p.Probabilities[labels[label]] = math.Exp(logProb)
		}
	} else {
		p.Value = new(answer.Decision)
	}

	if answer.Explanation != nil {
		p.Explanation = c.newExplanation(answer.Explanation, maxShares)
	}
	return p
}

// newExplanation lists the largest shares, and sums the others.
func (c *Classifier) newExplanation(e *machine.Explanation, maxShares int) *Explanation {
	explanation := &Explanation{Decision: e.Decision, Bias: e.Bias, Support: []Share{}}
	if c.model.Type != contract.Regression {
		explanation.Toward = c.model.Labels[e.Toward]
	}

	var ranked []int
	for i, share := range e.Shares {
		if share != 0 {
			ranked = append(ranked, i)
		}
	}
	slices.SortStableFunc(ranked, func(a, b int) int {
		return cmp.Compare(math.Abs(e.Shares[b]), math.Abs(e.Shares[a]))
	})

	for rank, i := range ranked {
		if rank >= maxShares {
			explanation.Rest += e.Shares[i]
			continue
		}
		text := c.texts[i]
		share := Share{Text: text.Text, Text2: text.Text2, Label: text.Label, Share: e.Shares[i]}
		explanation.Support = append(explanation.Support, share)
	}
	return explanation
}
