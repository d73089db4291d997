package machine

import (
	"cmp"
	"math"
	"slices"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// negligibleAlpha is the fraction of C below which α counts as 0.
const negligibleAlpha = 1e-8

// Fit is a machine that has been fitted to examples. It never changes, so it can be kept and shared freely.
type Fit struct {
	Examples []Example
	// Kernel is an index into the kernels of the [GramCache].
	Kernel int
	C      float64
	// C0 is the C₀ that the last search chose, where C = C₀/n for n examples. It is 0 if C is fixed.
	C0 float64
	// HeldOut is the last search's cross-validated accuracy or R². It is NaN if there was no cross-validation.
	HeldOut float64

	scheme  Scheme
	sigmoid Sigmoid
	// expansions and results have an entry for each binary problem.
	expansions []Expansion
	results    []solverResult
	// alphas has an entry for each example.
	alphas []float64
	// heldOutDecisions has the search's decision values, indexed by example and then by problem. It is nil once
	// an example has been added.
	heldOutDecisions [][]float64
	// tuned says that the last search ran on these very examples.
	tuned bool
}

// solverResult records what a solver was asked for one problem, and how it ended.
type solverResult struct {
	// targets and bounds have an entry for each row of the problem's expansion. Only a fit with a single problem
	// keeps its targets.
	targets, bounds []float64
	objective       float64
	stop            contract.Stop
}

// setSolution stores the solution to problem i.
func (f *Fit) setSolution(i int, p contract.Problem, s contract.Solution) error {
	zeroNegligibleWeights(s.Weights, f.C)
	expansion, err := newExpansion(p, s, f.Examples, f.Kernel)
	if err != nil {
		return err
	}
	result := solverResult{targets: p.Targets, bounds: p.Bounds, objective: s.Objective, stop: s.Stop}

	// With many problems, every fit of every chain would hold several numbers for each class and example.
	// A single problem stays whole, because a variance needs all of it.
	if len(f.expansions) > 1 {
		result.targets = nil
		expansion, result.bounds = dropZeroWeights(expansion, result.bounds)
	}
	f.expansions[i] = expansion
	f.results[i] = result
	return nil
}

// zeroNegligibleWeights compares each weight with C, or with the largest weight if that is smaller. Under a huge C
// every α is tiny beside C, and a hard margin would otherwise have no support vectors.
func zeroNegligibleWeights(weights []float64, c float64) {
	largest := max(slices.Max(weights), -slices.Min(weights))
	threshold := negligibleAlpha * min(c, largest)
	for j, w := range weights {
		if math.Abs(w) < threshold {
			weights[j] = 0
		}
	}
}

// dropZeroWeights reduces an expansion, and its rows' bounds, to the support vectors.
func dropZeroWeights(e Expansion, bounds []float64) (Expansion, []float64) {
	count := e.supportCount()
	if count == len(e.Weights) || e.isSmoother() {
		return e, bounds
	}
	kept := e
	kept.Rows = make([]int, 0, count)
	kept.Weights = make([]float64, 0, count)
	keptBounds := make([]float64, 0, count)
	for j, w := range e.Weights {
		if w != 0 {
			kept.Rows = append(kept.Rows, e.Rows[j])
			kept.Weights = append(kept.Weights, w)
			keptBounds = append(keptBounds, bounds[j])
		}
	}
	return kept, keptBounds
}

// warmStart returns the weights of problem i as a starting point for its next version. Each weight is scaled as
// its bound has changed, so that a weight at its bound stays there. Both lists of rows are in rising order.
func (f *Fit) warmStart(i int, next contract.Problem) []float64 {
	old := f.expansions[i]
	oldBounds := f.results[i].bounds
	start := make([]float64, len(next.Rows))
	j := 0
	for k, row := range next.Rows {
		if j < len(old.Rows) && old.Rows[j] == row {
			start[k] = old.Weights[j] / oldBounds[j] * next.Bounds[k]
			j++
		}
	}
	return start
}

// sumAlphas sets f.alphas from the expansions.
func (f *Fit) sumAlphas() {
	f.alphas = make([]float64, len(f.Examples))
	for _, e := range f.expansions {
		for j, row := range e.Rows {
			if e.isSmoother() {
				f.alphas[row] = 1
			} else {
				f.alphas[row] += math.Abs(e.Weights[j])
			}
		}
	}
}

// Alpha returns the α of example i, summed over the problems that include it. Under a smoother it is always 1.
func (f *Fit) Alpha(i int) float64 { return f.alphas[i] }

// decisions returns a point's decision value in each problem.
func (f *Fit) decisions(p *Point) []float64 {
	return decisionValues(f.expansions, p.rowAgainst(f.Kernel, f.Examples))
}

// Predict classifies a point that is in the same [GramCache] as the examples. For any other, use a [Classifier].
func (f *Fit) Predict(p *Point) Prediction { return f.scheme.predict(f.decisions(p), f.sigmoid) }

// Margin returns the margin of an example's own label. In a task with no classes, it returns f(x).
func (f *Fit) Margin(e Example) float64 {
	prediction := f.Predict(e.Point)
	if prediction.Margins == nil {
		return prediction.Decision
	}
	return prediction.Margins[e.Label]
}

// CountAtBound counts the weights that are not 0, over all problems, and those among them that are at their bound.
// It is not for a fit from [Average], which has no bounds.
func (f *Fit) CountAtBound() (atBound, nonzero int) {
	const tolerance = 1e-6
	for i, e := range f.expansions {
		for j, weight := range e.Weights {
			if weight != 0 {
				nonzero++
			}
			if math.Abs(weight) >= (1-tolerance)*f.results[i].bounds[j] {
				atBound++
			}
		}
	}
	return atBound, nonzero
}

// SupportVector is an example whose α is above 0.
type SupportVector struct {
	Example
	Alpha float64
	// Margin is as in [Fit.Margin].
	Margin float64
}

// Support lists the support vectors by falling α. Many may be at the bound on α. Among those, the one with the
// largest margin comes first, since it is the most typical of its class.
func (f *Fit) Support() []SupportVector {
	var support []SupportVector
	for i, e := range f.Examples {
		if f.Alpha(i) > 0 {
			support = append(support, SupportVector{Example: e, Alpha: f.Alpha(i)})
		}
	}
	linalg.Parallel(len(support), func(i int) {
		s := &support[i]
		s.Margin = f.Margin(s.Example)
	})
	slices.SortStableFunc(support, func(a, b SupportVector) int {
		byAlpha := cmp.Compare(float32(b.Alpha), float32(a.Alpha)) // Rounding errors must not break a tie.
		return cmp.Or(byAlpha, cmp.Compare(b.Margin, a.Margin))
	})
	return support
}

// Stats summarises a fit.
type Stats struct {
	C float64
	// Kernel is as in [Fit].
	Kernel int
	// Examples counts the examples, and Support counts the support vectors among them.
	Examples, Support int
	// Entropy is the entropy of α/‖α‖₁, in nats.
	Entropy float64
	// Objective is summed over the problems.
	Objective float64
	// Stop is [contract.StopConverged] only if every problem converged.
	Stop contract.Stop
}

// Stats summarises the fit.
func (f *Fit) Stats() Stats {
	stats := Stats{C: f.C, Kernel: f.Kernel, Examples: len(f.Examples), Stop: contract.StopConverged}
	for _, result := range f.results {
		stats.Objective += result.objective
		if result.stop != contract.StopConverged {
			stats.Stop = result.stop
		}
	}

	var total float64
	for _, alpha := range f.alphas {
		total += alpha
	}
	for _, alpha := range f.alphas {
		if p := alpha / total; p > 0 {
			stats.Support++
			stats.Entropy -= p * math.Log(p)
		}
	}
	return stats
}
