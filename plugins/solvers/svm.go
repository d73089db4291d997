package solvers

// This file has the three support vector machines. They differ only in the dual problem that they pose.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// stopping has the options that say when SMO stops. Tolerance is LIBSVM's eps, the largest gap that is accepted.
type stopping struct {
	Tolerance     float64 `json:"tolerance" jsonschema:"exclusiveMinimum=0" jsonschema_description:"Stop when no pair of points violates optimality by more"`
	MaxIterations int     `json:"max_iterations" jsonschema:"minimum=0" jsonschema_description:"Stop after this many updates, and say so; 0 means 100 for each point, and at least two million"`
}

func (o stopping) iterationLimit(variables int) int {
	if o.MaxIterations != 0 {
		return o.MaxIterations
	}
	return max(2_000_000, 100*variables)
}

// initialWeights returns a copy of the previous solution in the series, or else of the problem's own start.
func initialWeights(p plugin.Problem, warm *warmStart) []float64 {
	weights := make([]float64, len(p.Rows))
	if warm.solution != nil {
		copy(weights, warm.solution.Weights)
	} else {
		copy(weights, p.Start)
	}
	return weights
}

// svm is the soft-margin classifier, LIBSVM's C-SVC. It solves the paper's Eq. 2, in wᵢ = αᵢyᵢ:
//
//	maximise   Σ αᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼKᵢⱼ
//	such that  Σ αᵢyᵢ = 0  and  0 ≤ αᵢ ≤ Cᵢ
type svm struct{ stopping }

func (svm) Traits() plugin.SolverTraits { return plugin.SolverTraits{Sparse: true, Features: true} }

func (o svm) solve(ctx context.Context, s *store, p plugin.Problem, warm *warmStart) (plugin.Solution, error) {
	d := newDual(p.Rows, p.Targets, initialWeights(p, warm))
	for i, y := range p.Targets {
		if math.Abs(y) != 1 {
			return plugin.Solution{}, fmt.Errorf("target %v is neither +1 nor -1", y)
		}
		d.low[i] = min(0, y*p.Bounds[i])
		d.high[i] = max(0, y*p.Bounds[i])
	}
	if !slices.Contains(p.Targets, 1) || !slices.Contains(p.Targets, -1) {
		return plugin.Solution{}, errors.New("an SVM needs points of both classes")
	}
	solution := d.solve(ctx, s, warm, o.stopping, 0)
	solution.Bias = biasBetweenClassMeans(d, p.Targets)
	return solution, nil
}

// biasBetweenClassMeans returns the optimal bias that comes nearest to putting the boundary half-way between the
// two classes' means.
//
// At a small C every weight may be at a bound, and then a whole interval of biases is optimal. LIBSVM takes its
// middle, which depends on just two extreme points.
func biasBetweenClassMeans(d *dual, targets []float64) float64 {
	var positive, negative runningMean
	for i, g := range d.g {
		if targets[i] > 0 {
			positive.add(g)
		} else {
			negative.add(g)
		}
	}
	halfWay := (positive.mean + negative.mean) / 2
	lowest, highest := d.biasInterval()
	return min(max(halfWay, lowest), highest)
}

// svr is support vector regression, LIBSVM's ε-SVR. It solves
//
//	maximise   Σ wᵢyᵢ − ε·Σ|wᵢ| − ½ ΣΣ wᵢwⱼKᵢⱼ
//	such that  Σ wᵢ = 0  and  −Cᵢ ≤ wᵢ ≤ Cᵢ
//
// To remove the absolute value, it splits each of the n weights into a positive part, which is variable i, and a
// negative part, which is variable n + i.
type svr struct {
	stopping
	Epsilon float64 `json:"epsilon" jsonschema:"minimum=0" jsonschema_description:"Errors up to this size cost nothing"`
}

func (svr) Traits() plugin.SolverTraits {
	return plugin.SolverTraits{Tasks: []plugin.TaskType{plugin.Regression}, Features: true}
}

func (o svr) solve(ctx context.Context, s *store, p plugin.Problem, warm *warmStart) (plugin.Solution, error) {
	n := len(p.Rows)
	start := slices.Repeat(initialWeights(p, warm), 2) // Clipping will leave each weight in the part with its sign.
	d := newDual(slices.Repeat(p.Rows, 2), make([]float64, 2*n), start)
	for i, y := range p.Targets {
		d.p[i] = y - o.Epsilon
		d.high[i] = p.Bounds[i]
		d.p[n+i] = y + o.Epsilon
		d.low[n+i] = -p.Bounds[i]
	}

	solution := d.solve(ctx, s, warm, o.stopping, 0)
	solution.Weights = make([]float64, n)
	for i := range n {
		solution.Weights[i] = d.w[i] + d.w[n+i]
	}
	return solution, nil
}

// oneClass is Schölkopf's one-class SVM, on LIBSVM's scale. It ignores C. For n points, it solves
//
//	minimise   ½ ΣΣ wᵢwⱼKᵢⱼ
//	such that  Σ wᵢ = ν·n  and  0 ≤ wᵢ ≤ 1
type oneClass struct {
	stopping
	Nu float64 `json:"nu" jsonschema:"exclusiveMinimum=0,maximum=1" jsonschema_description:"At most this share of the examples falls outside, and at least this share has weight"`
}

func (oneClass) Traits() plugin.SolverTraits {
	return plugin.SolverTraits{Tasks: []plugin.TaskType{plugin.OneClass}, Features: true}
}

func (o oneClass) solve(ctx context.Context, s *store, p plugin.Problem, warm *warmStart) (plugin.Solution, error) {
	n := len(p.Rows)
	d := newDual(p.Rows, make([]float64, n), initialWeights(p, warm))
	for i := range d.high {
		d.high[i] = 1
	}
	solution := d.solve(ctx, s, warm, o.stopping, o.Nu*float64(n))
	return solution, nil
}
