// Package solvers is the plugin with the built-in solvers.
package solvers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Components returns the solvers.
func Components() []plugin.Component {
	return []plugin.Component{
		plugin.NewSolver("svm", "The support vector machine, by sequential minimal optimisation",
			svmOptions{Tolerance: 1e-4, MaxIterations: 2_000_000},
			func(_ context.Context, _ plugin.Env, o svmOptions) (plugin.Solver, error) {
				return &svm{svmOptions: o}, nil
			}),
	}
}

type svmOptions struct {
	Tolerance     float64 `json:"tolerance" jsonschema:"exclusiveMinimum=0" jsonschema_description:"Stop when no pair of points violates optimality by more"`
	MaxIterations int     `json:"max_iterations" jsonschema:"minimum=1" jsonschema_description:"Stop after this many updates, and say so"`
}

type svm struct {
	svmOptions
	gram
}

func (*svm) Traits() plugin.Traits { return plugin.Traits{Sparse: true} }

func (s *svm) Solve(ctx context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	for i, p := range problems {
		if err := s.check(p); err != nil {
			return nil, fmt.Errorf("problem %d: %w", i, err)
		}
	}
	out := make([]plugin.Solution, len(problems))
	follows := func(i int) bool {
		return i > 0 && i < len(problems) && problems[i].Follows && slices.Equal(problems[i].Rows, problems[i-1].Rows)
	}
	numeric.Parallel(len(problems), func(first int) {
		if follows(first) {
			return
		}
		k, start := s.view(problems[first].Rows), problems[first].Start
		for i := first; i == first || follows(i); i++ {
			out[i] = newSMO(k, problems[i], start).solve(ctx, s.svmOptions)
			start = out[i].Weights
		}
	})
	return out, ctx.Err()
}

func (s *svm) check(p plugin.Problem) error {
	n := len(p.Rows)
	if len(p.Targets) != n || len(p.Bounds) != n || (len(p.Start) != n && len(p.Start) != 0) {
		return errors.New("rows, targets, bounds and start differ in length")
	}
	for i, row := range p.Rows {
		switch {
		case row < 0 || row >= len(s.rows):
			return fmt.Errorf("row %d is not among the %d held", row, len(s.rows))
		case math.Abs(p.Targets[i]) != 1:
			return fmt.Errorf("target %v is neither +1 nor -1", p.Targets[i])
		case !(p.Bounds[i] > 0) || math.IsInf(p.Bounds[i], 0):
			return fmt.Errorf("bound %v is not a positive number", p.Bounds[i])
		}
	}
	if !slices.Contains(p.Targets, 1) || !slices.Contains(p.Targets, -1) {
		return errors.New("an SVM needs points of both classes")
	}
	return nil
}
