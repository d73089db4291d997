package machine

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Expansion is one problem's f(x) = Σ Weights[i]·k(x, point Rows[i]) + Bias.
type Expansion struct {
	Rows    []int     `json:"rows"`
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
	// Divisors, if any, divide the sum by Σ Divisors[i]·k(x, point Rows[i]).
	Divisors []float64 `json:"divisors,omitempty"`
	// Where a [Lens] gives features, each sum is one dot product with them.
	Primal         []float64 `json:"primal,omitempty"`
	PrimalDivisors []float64 `json:"primal_divisors,omitempty"`
}

// expand returns a solution to a problem on some of the examples, as seen through lens k.
func expand(p plugin.Problem, s plugin.Solution, examples []Example, k int) (Expansion, error) {
	e := Expansion{Rows: p.Rows, Weights: s.Weights, Bias: s.Bias, Divisors: s.Divisors}
	width := len(examples[0].sights[k].features)
	if width == 0 {
		return e, nil
	}
	sum := func(weights []float64) []float64 {
		out := make([]float64, width)
		for i, w := range weights {
			if w != 0 {
				numeric.AddWide(out, w, examples[p.Rows[i]].sights[k].features)
			}
		}
		return out
	}
	if e.Primal = s.Primal; len(s.Primal) == 0 {
		e.Primal = sum(s.Weights)
	} else if len(s.Primal) != width {
		return e, fmt.Errorf("the solver returned %d primal weights for %d features", len(s.Primal), width)
	}
	if len(s.Divisors) > 0 {
		e.PrimalDivisors = sum(s.Divisors)
	}
	return e, nil
}

// spread returns an expansion that has many of n points with a weight for each in order, and no Rows,
// which is quicker to evaluate.
func (e Expansion) spread(n int) Expansion {
	if 2*len(e.Rows) < n || len(e.Divisors) > 0 {
		return e
	}
	weights := make([]float64, n)
	for i, row := range e.Rows {
		weights[row] = e.Weights[i]
	}
	e.Rows, e.Weights = nil, weights
	return e
}

// at returns f(x). Where a divisor is not positive, no example is near, and f is the bias.
func (e Expansion) at(x sight) float64 {
	sum := func(weights, primal []float64) (total float64) {
		if x.features != nil {
			return numeric.DotWide(primal, x.features)
		}
		if e.Rows == nil {
			return floats.Dot(weights, x.kernel[:len(weights)])
		}
		for i, w := range weights {
			total += w * x.kernel[e.Rows[i]]
		}
		return total
	}
	total := sum(e.Weights, e.Primal)
	if len(e.Divisors) == 0 {
		return total + e.Bias
	}
	if divisor := sum(e.Divisors, e.PrimalDivisors); divisor > 0 {
		return total/divisor + e.Bias
	}
	return e.Bias
}

func decide(machines []Expansion, x sight) []float64 {
	out := make([]float64, len(machines))
	for i, m := range machines {
		out[i] = m.at(x)
	}
	return out
}
