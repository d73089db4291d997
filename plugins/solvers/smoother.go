package solvers

import (
	"context"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/plugin"
)

// smoother has f(x) = Σ uᵢyᵢk(x, xᵢ) / Σ uᵢk(x, xᵢ), where u is the class weight. There is nothing
// to solve, and C plays no part.
type smoother struct{}

func (smoother) Traits() plugin.Traits { return anyTargets() }

func (smoother) solve(_ context.Context, _ *store, p plugin.Problem, _ *series) (plugin.Solution, error) {
	out, c := plugin.Solution{Stop: plugin.StopConverged}, stat.Mean(p.Bounds, nil)
	for i, bound := range p.Bounds {
		out.Weights, out.Divisors = append(out.Weights, p.Targets[i]*bound/c), append(out.Divisors, bound/c)
	}
	return out, nil
}
