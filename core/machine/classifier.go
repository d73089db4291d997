package machine

import (
	"context"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Classifier is a fit reduced to its support vectors. It needs a kernel, and for a variance a solver.
type Classifier struct {
	lens     Lens
	scheme   Scheme
	sigmoid  Sigmoid
	support  []Example
	machines []Expansion
	// mapped has the support vectors' features, once an explanation has needed them.
	mapped [][]float64

	// problem is what a single machine solved. solver, if set, gives its variance through lens k of
	// space. It holds the support vectors, in their order, once synced is set.
	problem plugin.Problem
	solver  plugin.VarianceSolver
	space   *Space
	k       int
	synced  *sharedSolver
}

// Classifier returns a fit for use on new points.
func (s *Space) Classifier(f *Fit) *Classifier { return s.reduce(f, func(int) bool { return false }) }

// reduce drops the examples with no weight, but for those that are to be kept.
func (s *Space) reduce(f *Fit, keep func(i int) bool) *Classifier {
	c := &Classifier{lens: s.lenses[f.Kernel], scheme: f.scheme, sigmoid: f.sigmoid}
	index := make([]int, len(f.Examples))
	for i, e := range f.Examples {
		if index[i] = len(c.support); keep(i) || f.Alpha(i) > 0 {
			c.support = append(c.support, e)
		}
	}
	for _, whole := range f.machines {
		m := whole
		m.Rows, m.Weights = []int{}, []float64{}
		for j, w := range whole.Weights {
			if keep(whole.Rows[j]) || w != 0 || len(m.Divisors) > 0 {
				m.Rows, m.Weights = append(m.Rows, index[whole.Rows[j]]), append(m.Weights, w)
			}
		}
		c.machines = append(c.machines, m)
	}
	return c
}

// HasVariance reports whether the fit is the solution of one problem, as a variance needs.
func (f *Fit) HasVariance() bool { return len(f.outcomes) == 1 && f.outcomes[0].bounds != nil }

// ClassifierWithVariance is [Space.Classifier] for a fit that has a variance. It takes over a solver.
func (s *Space) ClassifierWithVariance(f *Fit, solver plugin.VarianceSolver) *Classifier {
	c := s.reduce(f, func(int) bool { return true })
	c.solver, c.problem = solver, plugin.Problem{Rows: c.machines[0].Rows, Targets: f.outcomes[0].targets, Bounds: f.outcomes[0].bounds}
	c.space, c.k = s, f.Kernel
	return c
}

// Classify judges points. It asks the kernel for all of them at once.
func (c *Classifier) Classify(ctx context.Context, points []plugin.Point) ([]Verdict, error) {
	return c.Explain(ctx, points, nil)
}

// Explain is [Classifier.Classify], with an explanation for each point that wants one.
func (c *Classifier) Explain(ctx context.Context, points []plugin.Point, wanted []bool) ([]Verdict, error) {
	if slices.Contains(wanted, true) {
		if err := c.mapSupport(ctx); err != nil {
			return nil, err
		}
	}
	block := plugin.Block{Rows: points, Triangle: c.solver != nil} // a variance needs k(x, x) too
	for i := 0; i < len(c.support) && c.lens.exact(); i++ {
		block.Columns = append(block.Columns, c.support[i].Point.Point)
	}
	sights, err := c.lens.see(ctx, block)
	if err != nil || len(points) == 0 {
		return nil, err
	}
	if got, want := len(sights[0].features), len(c.machines[0].Primal); got != want {
		return nil, fmt.Errorf("the kernel gave %d features, and the model has weights for %d", got, want)
	}
	out := make([]Verdict, len(points))
	numeric.Parallel(len(points), func(i int) {
		if out[i] = c.scheme.verdict(decide(c.machines, sights[i]), c.sigmoid); i < len(wanted) && wanted[i] {
			out[i].Explanation = c.explain(sights[i], out[i].Label)
		}
	})
	if c.solver == nil {
		return out, nil
	}

	queries := make([][]float64, len(points))
	for i, x := range sights {
		if c.lens.exact() {
			queries[i] = append(x.kernel[:len(c.support)], x.kernel[len(x.kernel)-1])
		}
		for _, value := range x.features {
			queries[i] = append(queries[i], float64(value))
		}
	}
	if c.synced == nil {
		c.synced = c.space.share(c.solver, c.k)
	}
	var variances []float64
	err = c.synced.withPoints(ctx, [][]Example{c.support}, func() (err error) {
		variances, err = c.solver.Variance(ctx, c.problem, queries)
		return err
	})
	for i := range variances {
		out[i].Variance = &variances[i]
	}
	return out, err
}
