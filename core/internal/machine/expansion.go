package machine

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// Expansion is the decision function of one problem, written as a kernel expansion:
//
//	f(x) = Σ Weights[i]·k(x, xᵢ) + Bias
//
// Here xᵢ is the example with the index Rows[i]. In an SVM, Weights[i] is αᵢyᵢ, or dual_coef_ in scikit-learn.
type Expansion struct {
	Rows    []int     `json:"rows"`
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
	// Divisors is set only by a kernel smoother. The sum is then divided by Σ Divisors[i]·k(x, xᵢ).
	Divisors []float64 `json:"divisors,omitempty"`
	// Primal and PrimalDivisors are set if the [FittedKernel] gives features. Each of the two sums is then a
	// single dot product with the features of x.
	Primal         []float64 `json:"primal,omitempty"`
	PrimalDivisors []float64 `json:"primal_divisors,omitempty"`
}

// newExpansion returns the expansion for a solution. The problem's rows index the examples.
func newExpansion(p contract.Problem, s contract.Solution, examples []Example, kernel int) (Expansion, error) {
	e := Expansion{Rows: p.Rows, Weights: s.Weights, Bias: s.Bias, Divisors: s.Divisors}
	width := len(examples[0].rows[kernel].features)
	if width == 0 {
		return e, nil
	}
	sumFeatures := func(weights []float64) []float64 {
		sum := make([]float64, width)
		for i, w := range weights {
			if w != 0 {
				linalg.AddScaled(sum, w, examples[p.Rows[i]].rows[kernel].features)
			}
		}
		return sum
	}

	switch len(s.Primal) {
	case 0:
		e.Primal = sumFeatures(s.Weights)
	case width:
		e.Primal = s.Primal
	default:
		return e, fmt.Errorf("the solver returned %d primal weights for %d features", len(s.Primal), width)
	}
	if e.isSmoother() {
		e.PrimalDivisors = sumFeatures(s.Divisors)
	}
	return e, nil
}

// isSmoother reports whether f is a weighted mean, in which every example counts, and not a plain sum.
func (e Expansion) isSmoother() bool { return len(e.Divisors) > 0 }

// supportCount counts the weights that are not 0.
func (e Expansion) supportCount() int { return floats.Count(isNonzero, e.Weights) }

// dense returns the same function with no Rows, and with a weight for each of the n examples. That is one dot
// product, and so is quicker to evaluate. It returns e itself if e has fewer than half of the examples.
func (e Expansion) dense(n int) Expansion {
	if 2*len(e.Rows) < n || e.isSmoother() {
		return e
	}
	weights := make([]float64, n)
	for i, row := range e.Rows {
		weights[row] = e.Weights[i]
	}
	e.Rows = nil
	e.Weights = weights
	return e
}

// decision returns f(x).
func (e Expansion) decision(x kernelRow) float64 {
	sum := e.weightedSum(x, e.Weights, e.Primal)
	if !e.isSmoother() {
		return sum + e.Bias
	}
	if divisor := e.weightedSum(x, e.Divisors, e.PrimalDivisors); divisor > 0 {
		return sum/divisor + e.Bias
	}
	return e.Bias // No example is near x.
}

// weightedSum returns Σ weights[i]·k(x, xᵢ). It uses the primal form of the weights if x has features.
func (e *Expansion) weightedSum(x kernelRow, weights, primal []float64) float64 {
	if x.features != nil {
		return linalg.DotMixed(primal, x.features)
	}
	if e.Rows == nil {
		return floats.Dot(weights, x.values[:len(weights)])
	}
	var sum float64
	for i, w := range weights {
		sum += w * x.values[e.Rows[i]]
	}
	return sum
}

// decisionValues returns f(x) under each expansion.
func decisionValues(expansions []Expansion, x kernelRow) []float64 {
	decisions := make([]float64, len(expansions))
	for i, e := range expansions {
		decisions[i] = e.decision(x)
	}
	return decisions
}

// addScaled adds scale·x to sum, and returns the result. A nil sum counts as zeros.
func addScaled(sum []float64, scale float64, x []float64) []float64 {
	if sum == nil && len(x) > 0 {
		sum = make([]float64, len(x))
	}
	floats.AddScaled(sum, scale, x)
	return sum
}
