package plugin

import (
	"context"

	"github.com/langkern/langkern/core/numeric"
)

// Kernel computes blocks of a Gram matrix.
type Kernel interface {
	Gram(ctx context.Context, block Block) ([][]float64, error)
}

// Block asks for k(Rows[i], Columns[j]). With Triangle, row i goes on with k(Rows[i], Rows[j]) for
// j ≤ i: the rows that a Gram matrix of Columns gains when Rows join it.
type Block struct {
	Rows, Columns []Point
	Triangle      bool
}

// Width returns the number of values in row i.
func (b Block) Width(i int) int {
	if b.Triangle {
		return len(b.Columns) + i + 1
	}
	return len(b.Columns)
}

// KernelFunc makes a [Kernel] of a function of two points, which it calls on all cores.
type KernelFunc func(a, b Point) float64

// Gram implements [Kernel].
func (k KernelFunc) Gram(ctx context.Context, b Block) ([][]float64, error) {
	others := append(b.Columns[:len(b.Columns):len(b.Columns)], b.Rows...)
	out := make([][]float64, len(b.Rows))
	numeric.Parallel(len(b.Rows), func(i int) {
		if ctx.Err() == nil {
			out[i] = convert(others[:b.Width(i)], func(other Point) float64 { return k(b.Rows[i], other) })
		}
	})
	return out, ctx.Err()
}

// Solver holds a Gram matrix, and solves problems on it. It keeps no solution between calls.
type Solver interface {
	// Traits declares Sparse.
	Traits() Traits
	// Extend drops all but the first keep points, then adds one for each row. A row holds its
	// point's kernel values with all earlier points, and then with itself.
	Extend(ctx context.Context, keep int, rows [][]float64) error
	Solve(ctx context.Context, problems []Problem) ([]Solution, error)
}

// Problem is a fit to some of a solver's points. Its slices are equally long.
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

// Stop is why a solver stopped.
type Stop string

// The reasons for a solver to stop.
const (
	StopConverged      Stop = "converged"
	StopIterationLimit Stop = "iteration_limit"
)

// Solution defines f(x) = Σ Weights[i]·k(x, xᵢ) + Bias.
type Solution struct {
	// Weights are signed: αᵢyᵢ in an SVM.
	Weights []float64
	Bias    float64
	// Objective is the value reached, and Gap the largest violation of optimality that is left.
	Objective, Gap float64
	Iterations     int
	Stop           Stop
}
