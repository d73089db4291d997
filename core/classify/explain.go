package classify

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// Explanation splits a decision value into its terms: Decision = Bias + the shares in Support + Rest.
type Explanation struct {
	// Decision is the lead of the label Toward over the label Against, in classification.
	Decision float64 `json:"decision"`
	// Toward is the label that positive numbers favour. With two labels it is the second, and with more it is the
	// predicted one. It is empty in a regression.
	Toward string `json:"toward,omitempty"`
	// Against is the other of two labels or, with more, the predicted label's closest rival.
	Against string `json:"against,omitempty"`
	// Bias is the part that is the same for every text.
	Bias float64 `json:"bias"`
	// Support takes turns between the sentences that are nearest to the text, of the predicted label and of its rival.
	// Any others follow, with the largest share first, and the anchors come last.
	Support []Share `json:"support"`
	// Rest is the sum of all the other shares. Anchors is the part of it that comes from the labels' own texts.
	Rest    float64 `json:"rest"`
	Anchors float64 `json:"anchors,omitempty"`
	// Words has the words that did most for the answer, with the strongest first. They are no part of the sum.
	Words []Word `json:"words,omitempty"`
}

// Share is what one sentence adds to a decision value, because the text is more like it than texts usually are.
type Share struct {
	Text  string  `json:"text"`
	Text2 string  `json:"text2,omitempty"`
	Label string  `json:"label,omitempty"`
	Share float64 `json:"share"`
}

// contest names the two labels that a decision value is between. It means nothing outside classification.
type contest struct{ toward, against int }

func (c *Classifier) contestOf(a answer) contest {
	if len(c.labels) == 2 {
		return contest{toward: 1, against: 0}
	}
	return contest{toward: a.decision.Label, against: a.decision.Rival}
}

// decisionValue returns the value that an explanation splits up.
func (c *Classifier) decisionValue(a answer, between contest) float64 {
	if c.model.Corrections != nil {
		return a.decision.Beliefs[between.toward] - a.decision.Beliefs[between.against]
	}
	return c.model.Classifier.Between(a.machine, between.toward, between.against)
}

// explain needs c.mu to be held.
func (c *Classifier) explain(ctx context.Context, a answer, in Input) (*Explanation, error) {
	between := c.contestOf(a)
	terms, err := c.terms(ctx, a, between)
	if err != nil {
		return nil, err
	}
	explanation := c.newExplanation(terms, c.ranked(a, terms.Shares), in.Explain)
	switch c.model.Type {
	case contract.Classification:
		explanation.Toward = c.labels[between.toward]
		explanation.Against = c.labels[between.against]
	case contract.OneClass:
		explanation.Toward = c.labels[0]
	}
	if in.Words > 0 {
		explanation.Words, err = c.strongestWords(ctx, a, in.Words)
	}
	return explanation, err
}

// terms returns a share for each of the model's texts.
func (c *Classifier) terms(ctx context.Context, a answer, between contest) (machine.Explanation, error) {
	if c.model.Corrections == nil {
		return c.model.Classifier.Explain(ctx, a.point, between.toward, between.against)
	}

	ofMachine, ofCorrections := c.model.Head.Terms(a.text, between.toward, between.against)
	terms := machine.Explanation{Decision: c.decisionValue(a, between), Rest: ofMachine}
	terms.Shares = make([]float64, len(c.texts)-len(ofCorrections))

	// The machine's part has been through a softmax. It is shared out in proportion to the terms that went in, unless
	// one of the labels is new to the machine.
	if max(between.toward, between.against) < c.model.Classes {
		raw, err := c.model.Classifier.Explain(ctx, a.point, between.toward, between.against)
		if err != nil {
			return terms, err
		}
		if ofMachine*raw.Decision > 0 {
			scale := ofMachine / raw.Decision
			terms.Bias = scale * raw.Bias
			terms.Rest = scale * raw.Rest
			floats.ScaleTo(terms.Shares, scale, raw.Shares)
		}
	}
	terms.Shares = append(terms.Shares, ofCorrections...)
	return terms, nil
}

// ranked returns the indices of the texts that have a share, in the order of [Explanation.Support].
func (c *Classifier) ranked(a answer, shares []float64) []int {
	var ofAnswer, ofRival, others, anchors []int
	for i, share := range shares {
		switch label := c.texts[i].Label; {
		case share == 0:
		case c.isAnchor(i):
			anchors = append(anchors, i)
		case c.model.Head != nil && label == c.labels[a.decision.Label]:
			ofAnswer = append(ofAnswer, i)
		case c.model.Head != nil && label == c.labels[a.decision.Rival]:
			ofRival = append(ofRival, i)
		default:
			others = append(others, i)
		}
	}

	sizeOfShare := func(i int) float64 { return math.Abs(shares[i]) }
	sortFalling(others, sizeOfShare)
	sortFalling(anchors, sizeOfShare)
	if c.model.Head != nil {
		nearness := c.nearnessTo(a.point.Vector)
		sortFalling(ofAnswer, nearness)
		sortFalling(ofRival, nearness)
	}
	return slices.Concat(takeTurns(ofAnswer, ofRival), others, anchors)
}

func (c *Classifier) isAnchor(i int) bool {
	return i < len(c.model.Support) && c.model.Support[i].Anchor
}

// nearnessTo returns a function that gives the cosine of a vector with one of the model's texts.
func (c *Classifier) nearnessTo(vector []float32) func(i int) float64 {
	if c.directions == nil {
		for _, point := range c.model.Points {
			c.directions = append(c.directions, c.model.Head.Direction(point.Vector))
		}
	}
	direction := c.model.Head.Direction(vector)
	return func(i int) float64 { return linalg.Dot(direction, c.directions[i]) }
}

// sortFalling computes each index's value once.
func sortFalling(indices []int, value func(i int) float64) {
	values := make(map[int]float64, len(indices))
	for _, i := range indices {
		values[i] = value(i)
	}
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
}

func takeTurns(first, second []int) []int {
	var merged []int
	shared := min(len(first), len(second))
	for i := range shared {
		merged = append(merged, first[i], second[i])
	}
	return slices.Concat(merged, first[shared:], second[shared:])
}

// newExplanation lists the first of some ranked texts, and sums the others' shares.
func (c *Classifier) newExplanation(terms machine.Explanation, ranked []int, listed int) *Explanation {
	explanation := &Explanation{Decision: terms.Decision, Bias: terms.Bias, Rest: terms.Rest, Support: []Share{}}
	for rank, i := range ranked {
		text, share := c.texts[i], terms.Shares[i]
		if rank < listed {
			entry := Share{Text: text.Text, Text2: text.Text2, Label: text.Label, Share: share}
			explanation.Support = append(explanation.Support, entry)
			continue
		}
		explanation.Rest += share
		if c.isAnchor(i) {
			explanation.Anchors += share
		}
	}
	return explanation
}
