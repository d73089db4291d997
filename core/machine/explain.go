package machine

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Explanation is one decision value, taken apart: Decision = Bias + Σ Shares.
type Explanation struct {
	Decision, Bias float64
	// Toward is the label that a positive value speaks for. It means nothing in a regression.
	Toward int
	// Shares has one for each of the model's texts: its support vectors, and then its landmarks.
	Shares []float64
}

// deciding returns the problem that explains a label, with the sign that turns it toward a label.
// With two classes there is one problem. With more it is the label's own or, one against one, its closest contest.
func (s Scheme) deciding(decisions []float64, label int) (problem int, sign float64, toward int) {
	switch {
	case s.Type != plugin.Classification:
		return 0, 1, 0
	case s.Classes == 2:
		return 0, 1, 1
	case s.oneVsRest():
		return label, 1, label
	}
	for i, c := range s.contests() {
		if y := c.sign(label); y != 0 && (sign == 0 || y*decisions[i] < sign*decisions[problem]) {
			problem, sign = i, y
		}
	}
	return problem, sign, label
}

// explain takes apart the decision for a point that was given a label.
func (c *Classifier) explain(x sight, label int) *Explanation {
	decisions := decide(c.machines, x)
	problem, sign, toward := c.scheme.deciding(decisions, label)
	m := c.machines[problem]
	out := &Explanation{Decision: sign * decisions[problem], Bias: sign * m.Bias, Toward: toward, Shares: make([]float64, len(c.support)+len(c.lens.Landmarks))}
	if len(c.lens.Landmarks) > 0 {
		for j, w := range m.Primal {
			out.Shares[len(c.support)+j] = sign * w * float64(x.features[j])
		}
		return out
	}
	kernel := x.kernel
	for _, features := range c.mapped {
		kernel = append(kernel, numeric.DotWide(features, x.features))
	}
	if len(m.Divisors) > 0 {
		divisor := 0.0
		for i, d := range m.Divisors {
			divisor += d * kernel[m.Rows[i]]
		}
		if sign /= divisor; !(divisor > 0) {
			return out
		}
	}
	for i, w := range m.Weights {
		out.Shares[m.Rows[i]] += sign * w * kernel[m.Rows[i]]
	}
	return out
}

// mapSupport finds the support vectors' own features, once, where the lens gives features.
func (c *Classifier) mapSupport(ctx context.Context) error {
	if !c.lens.Mapped || c.mapped != nil {
		return nil
	}
	var mapped [][]float64
	for batch := range slices.Chunk(c.support, gramRows) {
		var block plugin.Block
		for _, e := range batch {
			block.Rows = append(block.Rows, e.Point.Point)
		}
		sights, err := c.lens.see(ctx, block)
		if err != nil {
			return err
		}
		for _, x := range sights {
			wide := make([]float64, len(x.features))
			numeric.AddWide(wide, 1, x.features)
			mapped = append(mapped, wide)
		}
	}
	c.mapped = mapped
	return nil
}
