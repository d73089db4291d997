package machine

import (
	"context"
	"fmt"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// Classifier is a fit reduced to its support vectors. It predicts for new points, by asking the kernel for their
// values with those. It needs no solver, unless it also gives variances.
type Classifier struct {
	kernel  FittedKernel
	scheme  Scheme
	sigmoid Sigmoid
	support []Example
	// expansions has an entry for each binary problem. Their rows index support.
	expansions []Expansion
	// supportFeatures has the support vectors' mapped features, and usual has each text's mean kernel value with the
	// examples. They are set once an explanation has needed them.
	supportFeatures [][]float64
	usual           []float64
	// variance is nil for a classifier that gives no variances.
	variance *varianceEstimator
}

// varianceEstimator is a solver that gives the variance of f(x), with the problem that f is the solution of.
type varianceEstimator struct {
	solver  component.Solver
	problem contract.Problem
	// shared wraps the same solver, and keeps the support vectors uploaded to it.
	shared *sharedSolver
}

// Classifier returns a fit in the form that predicts for new points.
func (g *GramCache) Classifier(f *Fit) *Classifier {
	return g.classifierKeeping(f, func(int) bool { return false })
}

// classifierKeeping keeps the support vectors, and also any example i for which keep(i) is true.
func (g *GramCache) classifierKeeping(f *Fit, keep func(i int) bool) *Classifier {
	c := &Classifier{kernel: g.kernels[f.Kernel], scheme: f.scheme, sigmoid: f.sigmoid}
	newRow := make([]int, len(f.Examples))
	for i, e := range f.Examples {
		newRow[i] = len(c.support)
		if keep(i) || f.Alpha(i) > 0 {
			c.support = append(c.support, e)
		}
	}

	for _, whole := range f.expansions {
		reduced := whole
		reduced.Rows = []int{} // These are saved as [], and never as null.
		reduced.Weights = []float64{}
		for j, w := range whole.Weights {
			row := whole.Rows[j]
			if keep(row) || w != 0 || whole.isSmoother() {
				reduced.Rows = append(reduced.Rows, newRow[row])
				reduced.Weights = append(reduced.Weights, w)
			}
		}
		c.expansions = append(c.expansions, reduced)
	}
	return c
}

// HasVariance reports whether the fit is the solution of a single problem, which a variance requires.
// A fit of many classes is not, and neither is an average.
func (f *Fit) HasVariance() bool { return len(f.results) == 1 && f.results[0].bounds != nil }

// ClassifierWithVariance is like [GramCache.Classifier], for a fit that has a variance. It keeps every example.
// The solver must hold no points, and nothing else may use it afterwards.
func (g *GramCache) ClassifierWithVariance(f *Fit, solver component.Solver) *Classifier {
	c := g.classifierKeeping(f, func(int) bool { return true })
	result := f.results[0]
	c.variance = &varianceEstimator{
		solver:  solver,
		problem: contract.Problem{Rows: c.expansions[0].Rows, Targets: result.targets, Bounds: result.bounds},
		shared:  newSharedSolver(solver, g, f.Kernel),
	}
	return c
}

// Classify returns a prediction for each point. It makes one request to the kernel for all of them.
func (c *Classifier) Classify(ctx context.Context, points []contract.Point) ([]Prediction, error) {
	rows, err := c.kernelRows(ctx, points)
	if err != nil {
		return nil, err
	}
	if len(points) == 0 {
		return nil, nil
	}
	features := len(rows[0].features)
	weights := len(c.expansions[0].Primal)
	if features != weights {
		return nil, fmt.Errorf("the kernel gave %d features, and the model has weights for %d", features, weights)
	}

	predictions := make([]Prediction, len(points))
	linalg.Parallel(len(points), func(i int) {
		decisions := decisionValues(c.expansions, rows[i])
		predictions[i] = c.scheme.predict(decisions, c.sigmoid)
		predictions[i].decisions = decisions
	})
	if c.variance == nil {
		return predictions, nil
	}

	variances, err := c.variances(ctx, rows)
	if err != nil {
		return nil, err
	}
	for i := range variances {
		predictions[i].Variance = &variances[i]
	}
	return predictions, nil
}

// kernelRows evaluates the kernel between the points and the support vectors.
func (c *Classifier) kernelRows(ctx context.Context, points []contract.Point) ([]kernelRow, error) {
	// A variance also needs k(x, x), which is the last value in each row of a triangle.
	block := contract.Block{Rows: points, Triangle: c.variance != nil}
	if c.kernel.exact() {
		block.Columns = plainPoints(c.support)
	}
	return c.kernel.evaluate(ctx, block)
}

// variances asks the solver for the variance of f at each row's point. It overwrites part of the rows.
func (c *Classifier) variances(ctx context.Context, rows []kernelRow) ([]float64, error) {
	queries := make([][]float64, len(rows))
	for i, x := range rows {
		if c.kernel.exact() {
			withItself := x.values[len(x.values)-1]
			queries[i] = append(x.values[:len(c.support)], withItself)
		}
		for _, feature := range x.features {
			queries[i] = append(queries[i], float64(feature))
		}
	}

	var variances []float64
	err := c.variance.shared.withSyncedSolver(ctx, [][]Example{c.support}, func() (err error) {
		variances, err = c.variance.solver.Variance(ctx, c.variance.problem, queries)
		return err
	})
	return variances, err
}

// plainPoints returns the examples' points in the form that a kernel takes.
func plainPoints(examples []Example) []contract.Point {
	var points []contract.Point
	for _, e := range examples {
		points = append(points, e.Point.Point)
	}
	return points
}
