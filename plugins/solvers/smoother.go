package solvers

import (
	"context"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/plugin"
)

// smoother is the Nadaraya-Watson estimator, a mean of the targets that is weighted by the kernel:
//
//	f(x) = Σ uᵢyᵢk(x, xᵢ) / Σ uᵢk(x, xᵢ)
//
// Here uᵢ is Cᵢ divided by the mean of the bounds, so class weights count and C itself does not. There is nothing
// to solve.
type smoother struct{}

func (smoother) Traits() plugin.SolverTraits { return leastSquaresTraits() }

func (smoother) solve(_ context.Context, _ *store, p plugin.Problem, _ *warmStart) (plugin.Solution, error) {
	solution := plugin.Solution{Stop: plugin.StopConverged}
	meanBound := stat.Mean(p.Bounds, nil)
	for i, bound := range p.Bounds {
		solution.Weights = append(solution.Weights, p.Targets[i]*bound/meanBound)
		solution.Divisors = append(solution.Divisors, bound/meanBound)
	}
	return solution, nil
}
