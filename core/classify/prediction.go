package classify

import (
	"math"

	"github.com/langkern/langkern/internal/contract"
)

// Prediction is the answer for one [Input].
type Prediction struct {
	// Label is the predicted label. In a regression it is the nearest level. In a one-class task whose label is
	// "spam", it is either "spam" or "not spam".
	Label string `json:"label"`
	// Probabilities has each label's probability. It is set only in classification.
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	// Confidence is the chance that Label is right. It is set only in classification. [Info.Calibration] says what it
	// was checked against.
	Confidence *float64 `json:"confidence,omitempty"`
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

// newPrediction puts the names of labels in place of their indices.
func (c *Classifier) newPrediction(a answer) Prediction {
	p := Prediction{Truncated: a.flags.Truncated, Unreadable: a.flags.Unreadable}
	if p.Unreadable {
		return p
	}
	p.Variance = a.machine.Variance
	if c.model.Type == contract.Classification {
		p.Label = c.labels[a.decision.Label]
		p.Probabilities = c.probabilities(a)
		p.Confidence = new(a.decision.Confidence)
		return p
	}

	p.Value = new(a.machine.Decision)
	if a.machine.Label == contract.Outside {
		p.Label = "not " + c.labels[0]
	} else {
		p.Label = c.labels[a.machine.Label]
	}
	return p
}

// probabilities are the machine's own or, once it has been corrected, those that agree with its confidence.
func (c *Classifier) probabilities(a answer) map[string]float64 {
	probabilities := make(map[string]float64, len(c.labels))
	if c.model.Corrections == nil {
		for label, logProb := range a.machine.LogProbs {
			probabilities[c.labels[label]] = math.Exp(logProb)
		}
		return probabilities
	}

	for label, p := range a.decision.Probabilities() {
		probabilities[c.labels[label]] = p
	}
	return probabilities
}
