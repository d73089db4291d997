// Package solvers is the plugin with the built-in solvers.
package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Components returns the solvers.
func Components() []plugin.Component {
	stop := stopping{Tolerance: 1e-4}
	return []plugin.Component{
		component("svm", "The support vector machine", svm{stop}),
		component("svr", "Support vector regression", svr{stopping: stop, Epsilon: 0.1}),
		component("one-class", "The one-class support vector machine", oneClass{stopping: stop, Nu: 0.5}),
		component("ridge", "Kernel ridge regression, with λ = 1/(2C)", ridge{}),
		component("gp", "A Gaussian process with noise 1/(2C): ridge, and its variance", gp{}),
		component("falkon", "Ridge regression on landmarks, by preconditioned conjugate gradients", falkon{Landmarks: 512, Tolerance: 1e-5, MaxIterations: 200}),
		component("smoother", "The Nadaraya-Watson smoother: the targets' mean, weighted by the kernel", smoother{}),
	}
}

// method is a solver's options.
type method interface {
	Traits() plugin.Traits
	solve(ctx context.Context, s *store, p plugin.Problem, before *series) (plugin.Solution, error)
}

// series is what a problem leaves for the one that follows it. The first finds only a view, which
// an earlier series may have left.
type series struct {
	solution *plugin.Solution
	dual     *dual
	view     *view
}

// viewOf returns the view of some points. One against the rest, every label's problem has the same
// points, so the columns that one formed serve the next.
func (s *series) viewOf(held *store, points []int) *view {
	if s.view == nil || !slices.Equal(s.view.points, points) {
		s.view.release()
		s.view = held.view(points)
	}
	return s.view
}

func component[M method](name, summary string, defaults M) plugin.Component {
	return plugin.NewSolver(name, summary, defaults, func(_ context.Context, _ plugin.Env, m M) (plugin.Solver, error) {
		return &solver{method: m}, nil
	})
}

type solver struct {
	method
	store
}

// Solve works on all cores, with each run of problems that follow each other on one.
func (s *solver) Solve(ctx context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	for i, p := range problems {
		if err := s.check(p); err != nil {
			return nil, fmt.Errorf("problem %d: %w", i, err)
		}
	}
	s.mirror()
	out, errs := make([]plugin.Solution, len(problems)), make([]error, len(problems))
	follows := func(i int) bool {
		return i > 0 && i < len(problems) && problems[i].Follows && slices.Equal(problems[i].Rows, problems[i-1].Rows) && slices.Equal(problems[i].Targets, problems[i-1].Targets)
	}
	// There is a view for each core, which passes from one series to the next.
	views := make(chan *view, runtime.GOMAXPROCS(0))
	for range cap(views) {
		views <- nil
	}
	numeric.Parallel(len(problems), func(first int) {
		if follows(first) {
			return
		}
		before := &series{view: <-views}
		defer func() { views <- before.view }()
		for i := first; (i == first || follows(i)) && ctx.Err() == nil; i++ {
			if out[i], errs[i] = s.solve(ctx, &s.store, problems[i], before); errs[i] != nil {
				return
			}
			before.solution = &out[i]
		}
	})
	for range cap(views) {
		(<-views).release()
	}
	return out, cmp.Or(ctx.Err(), cmp.Or(errs...))
}

func (s *solver) Variance(ctx context.Context, p plugin.Problem, queries [][]float64) ([]float64, error) {
	g, ok := s.method.(gp)
	if !ok {
		return nil, errors.New("this solver has no variance")
	}
	if err := s.check(p); err != nil {
		return nil, err
	}
	s.mirror()
	return g.variance(ctx, &s.store, p, queries)
}

func (s *solver) check(p plugin.Problem) error {
	n := len(p.Rows)
	if n == 0 {
		return errors.New("there are no rows")
	}
	if len(p.Targets) != n || len(p.Bounds) != n || (len(p.Start) != n && len(p.Start) != 0) {
		return errors.New("rows, targets, bounds and start differ in length")
	}
	for i, row := range p.Rows {
		switch {
		case row < 0 || row >= s.size():
			return fmt.Errorf("row %d is not among the %d held", row, s.size())
		case math.IsNaN(p.Targets[i]) || math.IsInf(p.Targets[i], 0):
			return fmt.Errorf("target %v is not a number", p.Targets[i])
		case !(p.Bounds[i] > 0) || math.IsInf(p.Bounds[i], 0):
			return fmt.Errorf("bound %v is not a positive number", p.Bounds[i])
		}
	}
	return nil
}

// anyTargets are the traits of a solver that fits numbers, of which ±1 is a case.
func anyTargets() plugin.Traits {
	return plugin.Traits{Tasks: []plugin.TaskType{plugin.Classification, plugin.Regression}, Features: true}
}
