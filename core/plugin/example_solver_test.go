package plugin_test

import (
	"context"
	"fmt"

	"github.com/langkern/langkern/core/plugin"
)

// perceptron is the kernel perceptron.
type perceptron struct {
	passes int
	// lower is the lower triangle of the Gram matrix.
	lower [][]float64
}

type perceptronOptions struct {
	Passes int `json:"passes" jsonschema:"minimum=1"`
}

func openPerceptron(_ context.Context, _ plugin.Env, o perceptronOptions) (plugin.Solver, error) {
	return &perceptron{passes: o.Passes}, nil
}

// Traits are those of a plain solver for classification.
func (*perceptron) Traits() plugin.SolverTraits { return plugin.SolverTraits{} }

func (p *perceptron) Extend(_ context.Context, keep int, rows [][]float64) error {
	p.lower = append(p.lower[:keep], rows...)
	return nil
}

func (p *perceptron) Solve(_ context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	solutions := make([]plugin.Solution, len(problems))
	for i, problem := range problems {
		solutions[i] = p.solve(problem)
	}
	return solutions, nil
}

// solve adds each misclassified point's target to its weight, until a whole pass makes no mistake.
func (p *perceptron) solve(problem plugin.Problem) plugin.Solution {
	weights := make([]float64, len(problem.Rows))
	for range p.passes {
		mistakes := 0
		for i, a := range problem.Rows {
			var f float64
			for j, b := range problem.Rows {
				f += weights[j] * p.lower[max(a, b)][min(a, b)]
			}
			if y := problem.Targets[i]; y*f <= 0 {
				weights[i] += y
				mistakes++
			}
		}
		if mistakes == 0 {
			return plugin.Solution{Weights: weights, Stop: plugin.StopConverged}
		}
	}
	return plugin.Solution{Weights: weights, Stop: plugin.StopIterationLimit}
}

// This solver is the kernel perceptron.
func ExampleNewSolver() {
	// A plugin's main function passes the component to Serve.
	defaults := perceptronOptions{Passes: 100}
	component := plugin.NewSolver("perceptron", "The kernel perceptron", defaults, openPerceptron)
	fmt.Println(component.Kind, component.Name)

	// The core then opens it, gives it a Gram matrix, and asks for solutions. The first two points are alike.
	ctx := context.Background()
	solver, _ := openPerceptron(ctx, plugin.Env{}, defaults)
	_ = solver.Extend(ctx, 0, [][]float64{{1}, {0.9, 1}, {0.1, 0.1, 1}})
	problem := plugin.Problem{Rows: []int{0, 1, 2}, Targets: []float64{1, 1, -1}, Bounds: []float64{10, 10, 10}}
	solutions, _ := solver.Solve(ctx, []plugin.Problem{problem})
	fmt.Println(solutions[0].Weights, solutions[0].Stop)
	// Output:
	// solver perceptron
	// [1 0 -1] converged
}
