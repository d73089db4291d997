package machine

import (
	"context"
	"slices"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// Explanation splits one decision value into its terms: Decision = Bias + Σ Shares.
type Explanation struct {
	Decision, Bias float64
	// Toward is the label that a positive value favours. It means nothing in a regression.
	Toward int
	// Shares has a term for each of the model's texts: first the support vectors, and then the landmarks.
	Shares []float64
}

// explain splits up the decision value that gave a point its label.
func (c *Classifier) explain(x kernelRow, label int) *Explanation {
	decisions := decisionValues(c.expansions, x)
	problem, sign, toward := c.scheme.decidingProblem(decisions, label)
	return &Explanation{
		Decision: sign * decisions[problem],
		Bias:     sign * c.expansions[problem].Bias,
		Toward:   toward,
		Shares:   c.shares(c.expansions[problem], x, sign),
	}
}

// decidingProblem returns the problem that explains a predicted label. Its decision value, times sign, is positive
// when it favours the label toward.
//
// In one-vs-rest that is the label's own problem. In one-vs-one, it is the problem in which the label has its
// smallest margin.
func (s Scheme) decidingProblem(decisions []float64, label int) (problem int, sign float64, toward int) {
	switch {
	case s.Type != contract.Classification:
		return 0, 1, 0
	case s.Classes == 2:
		return 0, 1, 1
	case s.oneVsRest():
		return label, 1, label
	}
	for i, binary := range s.binaryProblems() {
		y := binary.sign(label)
		if y == 0 {
			continue
		}
		isFirst := sign == 0
		if isFirst || y*decisions[i] < sign*decisions[problem] {
			problem = i
			sign = y
		}
	}
	return problem, sign, label
}

// shares returns each text's term in an expansion at x, multiplied by scale.
func (c *Classifier) shares(e Expansion, x kernelRow, scale float64) []float64 {
	shares := make([]float64, len(c.support)+len(c.kernel.Landmarks))
	if len(c.kernel.Landmarks) > 0 {
		for j, w := range e.Primal {
			shares[len(c.support)+j] = scale * w * float64(x.features[j])
		}
		return shares
	}

	// An exact kernel has given the values. A mapped one has not, and they are the dot products of features.
	values := x.values
	for _, features := range c.supportFeatures {
		values = append(values, linalg.DotMixed(features, x.features))
	}
	if e.isSmoother() {
		divisor := 0.0
		for i, d := range e.Divisors {
			divisor += d * values[e.Rows[i]]
		}
		if !(divisor > 0) {
			return shares // No example is near x, so f(x) is the bias alone.
		}
		scale /= divisor
	}
	for i, w := range e.Weights {
		shares[e.Rows[i]] += scale * w * values[e.Rows[i]]
	}
	return shares
}

// mapSupport sets supportFeatures, if the kernel is mapped and they are not set yet.
func (c *Classifier) mapSupport(ctx context.Context) error {
	if !c.kernel.Mapped || c.supportFeatures != nil {
		return nil
	}
	var all [][]float64
	for batch := range slices.Chunk(c.support, maxRequestPoints) {
		rows, err := c.kernel.evaluate(ctx, contract.Block{Rows: plainPoints(batch)})
		if err != nil {
			return err
		}
		for _, row := range rows {
			features := make([]float64, len(row.features))
			linalg.AddScaled(features, 1, row.features)
			all = append(all, features)
		}
	}
	c.supportFeatures = all
	return nil
}
