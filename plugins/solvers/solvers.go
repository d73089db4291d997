// Package solvers is the plugin with the built-in solvers.
//
// A solver holds points, either as a Gram matrix K or as rows of features φ (store.go). It is then given problems
// on subsets of those points. A problem has a target yᵢ and a bound Cᵢ for each point, and its solution is
//
//	f(x) = Σ wᵢ k(x, xᵢ) + b
//
// Read solvers.go first, and then the file of a solver:
//
//   - svm.go has svm, svr and one-class. Each poses the quadratic programme of dual.go. That is solved by SMO on a
//     Gram matrix (smo.go), or by decomposition on features (decomposition.go).
//   - ridge.go has ridge and gp, which solve a linear system by Cholesky factorisation (cholesky.go).
//   - falkon.go is ridge regression on landmarks, for many points.
//   - smoother.go is a weighted mean, which needs no solving.
package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// Components returns the solvers.
func Components() []plugin.Component {
	stop := stopping{Tolerance: 1e-4}
	return []plugin.Component{
		newComponent("svm", "The support vector machine", svm{stop}),
		newComponent("svr", "Support vector regression", svr{stopping: stop, Epsilon: 0.1}),
		newComponent("one-class", "The one-class support vector machine", oneClass{stopping: stop, Nu: 0.5}),
		newComponent("ridge", "Kernel ridge regression, with λ = 1/(2C)", ridge{}),
		newComponent("gp", "A Gaussian process with noise 1/(2C): ridge, and its variance", gp{}),
		newComponent("falkon", "Ridge regression on landmarks, by preconditioned conjugate gradients",
			falkon{Landmarks: 512, Tolerance: 1e-5, MaxIterations: 200}),
		newComponent("smoother", "The Nadaraya-Watson smoother: the targets' mean, weighted by the kernel", smoother{}),
	}
}

// algorithm is what differs between the solvers. The fields of its struct are the solver's options.
type algorithm interface {
	Traits() plugin.SolverTraits
	solve(ctx context.Context, s *store, p plugin.Problem, warm *warmStart) (plugin.Solution, error)
}

func newComponent[A algorithm](name, summary string, defaults A) plugin.Component {
	open := func(_ context.Context, _ plugin.Env, options A) (plugin.Solver, error) {
		return &solver{algorithm: options}, nil
	}
	return plugin.NewSolver(name, summary, defaults, open)
}

// leastSquaresTraits returns the traits of a solver that fits any real targets, and so also the ±1 of two classes.
func leastSquaresTraits() plugin.SolverTraits {
	return plugin.SolverTraits{Tasks: []plugin.TaskType{plugin.Classification, plugin.Regression}, Features: true}
}

// warmStart is what one problem leaves for the next in its series. A series is a run of problems that differ only
// in their bounds, as in a search for C.
type warmStart struct {
	// solution and dual are the previous problem's. They are nil for the first of a series.
	solution *plugin.Solution
	dual     *dual
	// submatrix is the last one that was used, perhaps by an earlier series.
	submatrix *submatrix
}

// submatrixOf returns the Gram matrix of some points, and reuses the last one if it can. In one-vs-rest, every
// class's problem has the same points, so the columns that one has cached serve the next.
func (w *warmStart) submatrixOf(s *store, points []int) *submatrix {
	if w.submatrix == nil || !slices.Equal(w.submatrix.points, points) {
		w.submatrix.release()
		w.submatrix = s.newSubmatrix(points)
	}
	return w.submatrix
}

// solver is an open solver, which is an algorithm with the points that it has been given.
type solver struct {
	algorithm
	store
}

// Solve solves each series of problems in order, and different series on different cores.
func (s *solver) Solve(ctx context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	for i, p := range problems {
		if err := s.checkProblem(p); err != nil {
			return nil, fmt.Errorf("problem %d: %w", i, err)
		}
	}
	s.fillUpperTriangle()

	// There is one submatrix for each core, which passes from one series to the next. Each starts as nil.
	submatrices := make(chan *submatrix, runtime.GOMAXPROCS(0))
	for range cap(submatrices) {
		submatrices <- nil
	}
	solutions := make([]plugin.Solution, len(problems))
	errs := make([]error, len(problems))
	linalg.Parallel(len(problems), func(first int) {
		if continuesSeries(problems, first) {
			return
		}
		end := first + 1
		for end < len(problems) && continuesSeries(problems, end) {
			end++
		}
		warm := &warmStart{submatrix: <-submatrices}
		defer func() { submatrices <- warm.submatrix }()
		errs[first] = s.solveSeries(ctx, problems[first:end], solutions[first:end], warm)
	})
	for range cap(submatrices) {
		(<-submatrices).release()
	}

	if err := ctx.Err(); err != nil {
		return nil, err
	}
	firstErr := cmp.Or(errs...)
	return solutions, firstErr
}

// continuesSeries reports whether problem i says that it follows the one before, and really has the same data.
func continuesSeries(problems []plugin.Problem, i int) bool {
	if i == 0 || !problems[i].Follows {
		return false
	}
	p, previous := problems[i], problems[i-1]
	return slices.Equal(p.Rows, previous.Rows) && slices.Equal(p.Targets, previous.Targets)
}

// solveSeries fills in a solution for each problem.
func (s *solver) solveSeries(
	ctx context.Context, problems []plugin.Problem, solutions []plugin.Solution, warm *warmStart,
) error {
	for i, p := range problems {
		if err := ctx.Err(); err != nil {
			return err
		}
		solution, err := s.solve(ctx, &s.store, p, warm)
		if err != nil {
			return err
		}
		solutions[i] = solution
		warm.solution = &solutions[i]
	}
	return nil
}

// Variance returns the variance of f at each query. Only gp has one.
func (s *solver) Variance(ctx context.Context, p plugin.Problem, queries [][]float64) ([]float64, error) {
	if !s.Traits().Variance {
		return nil, errors.New("this solver has no variance")
	}
	if err := s.checkProblem(p); err != nil {
		return nil, err
	}
	s.fillUpperTriangle()
	return posteriorVariances(ctx, &s.store, p, queries)
}

func (s *solver) checkProblem(p plugin.Problem) error {
	n := len(p.Rows)
	if n == 0 {
		return errors.New("there are no rows")
	}
	validStart := len(p.Start) == 0 || len(p.Start) == n
	if len(p.Targets) != n || len(p.Bounds) != n || !validStart {
		return errors.New("rows, targets, bounds and start differ in length")
	}
	for i, row := range p.Rows {
		switch {
		case row < 0 || row >= s.size():
			return fmt.Errorf("row %d is not among the %d held", row, s.size())
		case !isFinite(p.Targets[i]):
			return fmt.Errorf("target %v is not a number", p.Targets[i])
		case !isFinite(p.Bounds[i]) || p.Bounds[i] <= 0:
			return fmt.Errorf("bound %v is not a positive number", p.Bounds[i])
		}
	}
	return nil
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
