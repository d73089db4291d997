package plugin

import (
	"context"

	"github.com/langkern/langkern/internal/contract"
)

// NewSolver returns a solver. [Component] explains the arguments.
func NewSolver[O any](name, summary string, defaults O, open func(context.Context, Env, O) (Solver, error)) Component {
	return newComponent(KindSolver, name, summary, defaults, open)
}

// Solver holds the Gram matrix of some points, and fits machines to subsets of them. It gets one call at a time.
// A solver may also be a [FeatureSolver] or a [VarianceSolver].
type Solver interface {
	// Traits says what the solver can do. The zero value describes a plain solver for classification.
	Traits() SolverTraits
	// Extend drops all but the first keep points, and then adds one point for each row. A row holds its point's
	// kernel values with all earlier points, and then with itself.
	Extend(ctx context.Context, keep int, rows [][]float64) error
	// Solve returns one solution for each problem, in order. It must keep no solution from one call to the next.
	Solve(ctx context.Context, problems []Problem) ([]Solution, error)
}

// FeatureSolver is a solver that can hold rows of features, whose dot products are the kernel's values. One instance
// is given either features or a Gram matrix.
//
// A solver whose traits ask for Landmarks is given both. First it gets the landmarks' Gram matrix through Extend.
// Then it gets, as the features of each point, that point's kernel values with the landmarks. Its solutions must
// have Primal weights.
type FeatureSolver interface {
	Solver
	// ExtendFeatures drops all but the first keep points, and then adds one point for each row.
	ExtendFeatures(ctx context.Context, keep int, rows [][]float32) error
}

// VarianceSolver is a solver that knows how uncertain its decision function f is, as a Gaussian process does.
type VarianceSolver interface {
	Solver
	// Variance returns the variance of f at each query, where f solves the problem. A query is the row that would
	// add its point to those that the solver holds: kernel values as for Extend, or features.
	Variance(ctx context.Context, problem Problem, queries [][]float64) ([]float64, error)
}

// SolverTraits say what an open solver can do. The fields are:
//
//   - Tasks lists each [TaskType] that it serves. An empty list means classification.
//   - Sparse says that it gives no weight to a point whose margin is 1 or more.
//   - Features and Variance say that it is a [FeatureSolver] and a [VarianceSolver].
//   - Landmarks, if it is not 0, is how many landmarks a [FeatureSolver] wants in place of a Gram matrix.
type SolverTraits = contract.SolverTraits

// TaskType says what a machine is for.
type TaskType = contract.TaskType

// These are the types of task.
const (
	// Classification has the targets +1 and -1. The core splits a task with more classes into such problems.
	Classification TaskType = contract.Classification
	// Regression has any numbers as targets.
	Regression TaskType = contract.Regression
	// OneClass has +1 as every target, and wants f to be larger on points like the given ones.
	OneClass TaskType = contract.OneClass
)

// Problem asks for a fit to some of a solver's points. The slices have one element for each of those points:
//
//   - Rows are their indices among the points that the solver holds.
//   - Targets are y, which is +1 or -1 in classification.
//   - Bounds are the largest α of each, which is C times the point's weight.
//   - Start, if it is not empty, is a guess at the solution's weights. It need not be feasible.
//
// Follows says that only the bounds differ from the problem before it in the batch, whose solution is a good start.
type Problem = contract.Problem

// Solution defines the decision function f(x) = Σ Weights[i]·k(x, xᵢ) + Bias. It has a signed weight for each row of
// its [Problem], which is αᵢyᵢ in an SVM. Stop says why the solver stopped. The other fields are optional:
//
//   - Primal, from a [FeatureSolver], defines f(x) = Primal·features(x) + Bias instead.
//   - Divisors divide the sum by Σ Divisors[i]·k(x, xᵢ), as in a kernel smoother.
//   - Objective is the value reached, Gap the largest violation of optimality that is left, and Iterations the work.
type Solution = contract.Solution

// Stop says why a solver stopped.
type Stop = contract.Stop

// These are the reasons for a solver to stop.
const (
	// StopConverged says that the solution is optimal, within the solver's tolerance.
	StopConverged Stop = contract.StopConverged
	// StopIterationLimit says that the solver ran out of iterations first.
	StopIterationLimit Stop = contract.StopIterationLimit
	// StopJittered says that a singular system was solved with more regularisation than was asked for.
	StopJittered Stop = contract.StopJittered
)
