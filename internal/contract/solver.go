package contract

import "context"

// Solver holds a Gram matrix, and solves problems on it. It keeps no solution between calls.
type Solver interface {
	// Extend drops all but the first keep points, then adds one for each row. A row holds its
	// point's kernel values with all earlier points, and then with itself.
	Extend(ctx context.Context, keep int, rows [][]float64) error
	Solve(ctx context.Context, problems []Problem) ([]Solution, error)
}

// FeatureSolver is a solver that can hold rows of features, whose dot products are the kernel. One
// instance is given either rows or a Gram matrix.
//
// A solver that declares Landmarks gets both: first the landmarks' Gram matrix through Extend, and
// then, as each point's row, its kernel values with them. It must return [Solution.Primal].
type FeatureSolver interface {
	Solver
	// ExtendFeatures drops all but the first keep points, then adds one for each row.
	ExtendFeatures(ctx context.Context, keep int, rows [][]float32) error
}

// VarianceSolver is a solver that knows how uncertain its decision function f is.
type VarianceSolver interface {
	Solver
	// Variance returns the variance of f at each query, where f solves the problem. A query is the row that would
	// add its point to those that the solver holds: kernel values as for Extend, or features.
	Variance(ctx context.Context, p Problem, queries [][]float64) ([]float64, error)
}

// TaskType says what a machine is for.
type TaskType string

const (
	// Classification has targets of +1 and -1. More classes are several such problems.
	Classification TaskType = "classification"
	// Regression has any numbers as targets.
	Regression TaskType = "regression"
	// OneClass has +1 as every target, and wants f to be larger on points like these.
	OneClass TaskType = "one-class"
)

// Outside is the label, in a one-class task, of a point that is not of that class.
const Outside = -1

// Problem asks for a fit to some of a solver's points. Its slices have one element for each of those points.
type Problem struct {
	// Rows are the points' indices.
	Rows []int
	// Targets are y, which is +1 or -1 in classification.
	Targets []float64
	// Bounds are the largest α: C times the point's weight.
	Bounds []float64
	// Start, if not empty, is a guess at [Solution.Weights]. It need not be feasible.
	Start []float64
	// Follows says that only the bounds differ from the batch's previous problem, whose solution
	// is therefore a good start.
	Follows bool
}

// Stop says why a solver stopped.
type Stop string

// These are the reasons for a solver to stop.
const (
	StopConverged      Stop = "converged"
	StopIterationLimit Stop = "iteration_limit"
	// StopJittered is a singular system that was solved with more regularisation than was asked for.
	StopJittered Stop = "jittered"
)

// Solution defines the decision function f(x) = Σ Weights[i]·k(x, xᵢ) + Bias.
type Solution struct {
	// Weights are signed: αᵢyᵢ in an SVM.
	Weights []float64
	Bias    float64
	// Primal, if given by a [FeatureSolver], defines f(x) = Primal·row(x) + Bias instead.
	Primal []float64
	// Divisors, if given, divide the sum by Σ Divisors[i]·k(x, xᵢ), and every point has α = 1.
	// Otherwise α is the size of its weight.
	Divisors []float64
	// Objective is the value reached, and Gap the largest violation of optimality that is left.
	Objective, Gap float64
	Iterations     int
	Stop           Stop
}
