// This is a langkern plugin with one solver. It gives a point the class whose mean is nearer.
package main

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
)

func main() {
	component := plugin.NewSolver("my-solver", "The nearest class mean", struct{}{}, open)
	plugin.Serve(plugin.Plugin{Version: "1.0", Components: []plugin.Component{component}})
}

type nearestMean struct {
	// lower is the lower triangle of the Gram matrix of all the points.
	lower [][]float64
}

func open(context.Context, plugin.Env, struct{}) (plugin.Solver, error) { return &nearestMean{}, nil }

// Traits are those of a plain solver for classification.
func (*nearestMean) Traits() plugin.SolverTraits { return plugin.SolverTraits{} }

// Extend keeps the first points, and adds some more.
func (n *nearestMean) Extend(_ context.Context, keep int, rows [][]float64) error {
	n.lower = append(n.lower[:keep], rows...)
	return nil
}

func (n *nearestMean) Solve(_ context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	var solutions []plugin.Solution
	for _, problem := range problems {
		solutions = append(solutions, n.solve(problem))
	}
	return solutions, nil
}

// solve takes the difference of the classes' means, and puts the boundary halfway between them.
func (n *nearestMean) solve(problem plugin.Problem) plugin.Solution {
	sizes := map[float64]float64{}
	for _, target := range problem.Targets {
		sizes[target]++
	}
	solution := plugin.Solution{Stop: plugin.StopConverged}
	for _, target := range problem.Targets {
		solution.Weights = append(solution.Weights, target/sizes[target])
	}
	for i, a := range problem.Rows {
		for j, b := range problem.Rows {
			solution.Bias -= solution.Weights[j] * n.lower[max(a, b)][min(a, b)] / sizes[problem.Targets[i]] / 2
		}
	}
	return solution
}
