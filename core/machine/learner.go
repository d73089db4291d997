package machine

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// Settings say how a machine is fitted.
type Settings struct {
	Classes int
	// Balanced weighs each class by n/(classes·its size), so that all pull equally.
	Balanced bool
	Search   Search
	// Seed decides the folds.
	Seed uint64
}

// Learner keeps a set of examples fitted while it grows.
type Learner struct {
	settings Settings
	solver   plugin.Solver
	// held is how many of the examples the solver's Gram matrix has.
	held int
	fit  *Fit
}

// NewLearner takes over a solver, and tunes a fit to examples that cover every class.
func NewLearner(ctx context.Context, solver plugin.Solver, settings Settings, examples []Example) (*Learner, error) {
	l := &Learner{settings: settings, solver: solver, fit: &Fit{Examples: examples}}
	return l, l.Tune(ctx)
}

// Fork returns a learner that goes on from the same fit with a solver of its own.
func (l *Learner) Fork(solver plugin.Solver) *Learner {
	return &Learner{settings: l.settings, solver: solver, fit: l.fit}
}

// Fit returns the current fit.
func (l *Learner) Fit() *Fit { return l.fit }

// Try returns the fit with one more example, at the same C. The learner is unchanged until Keep.
func (l *Learner) Try(ctx context.Context, e Example) (*Fit, error) {
	next := *l.fit
	next.Examples, next.tuned = append(slices.Clip(next.Examples), e), false
	return &next, l.refit(ctx, &next)
}

// Keep adopts the fit that the last Try returned.
func (l *Learner) Keep(f *Fit) { l.fit, l.held = f, len(f.Examples) }

// Tune chooses C by cross-validation, calibrates the probabilities and refits.
func (l *Learner) Tune(ctx context.Context) error {
	if l.fit.tuned {
		return nil // the same examples would give the same folds and the same result
	}
	next := *l.fit
	if err := l.sync(ctx, next.Examples); err != nil {
		return err
	}
	if err := l.search(ctx, &next); err != nil {
		return err
	}
	if err := l.refit(ctx, &next); err != nil {
		return err
	}
	next.tuned = true
	l.Keep(&next)
	return nil
}

// sync gives the solver the Gram matrix of examples, which begin with the learner's own.
func (l *Learner) sync(ctx context.Context, examples []Example) error {
	for first := l.held; first < len(examples); first += gramRows {
		rows := make([][]float64, min(gramRows, len(examples)-first))
		for i := range rows {
			rows[i] = make([]float64, first+i+1)
			for j := range rows[i] {
				rows[i][j] = between(examples[first+i].Point, examples[j].Point)
			}
		}
		if err := l.solver.Extend(ctx, first, rows); err != nil {
			return err
		}
	}
	l.held = len(l.fit.Examples)
	return nil
}

// refit solves f's problem, starting from the solution that it holds.
func (l *Learner) refit(ctx context.Context, f *Fit) error {
	if err := l.sync(ctx, f.Examples); err != nil {
		return err
	}
	rows := make([]int, len(f.Examples))
	for i := range rows {
		rows[i] = i
	}
	p := l.problem(f.Examples, rows, f.C)
	p.Start = make([]float64, len(rows))
	for i, w := range f.solution.Weights {
		p.Start[i] = w / f.bounds[i] * p.Bounds[i] // a weight on its bound stays on it
	}
	solutions, err := l.solver.Solve(ctx, []plugin.Problem{p})
	if err != nil {
		return err
	}
	f.set(solutions[0], p.Bounds)
	return nil
}

func (l *Learner) problem(examples []Example, rows []int, c float64) plugin.Problem {
	sizes := make([]float64, l.settings.Classes)
	for _, row := range rows {
		sizes[examples[row].Label]++
	}
	p := plugin.Problem{Rows: rows, Targets: make([]float64, len(rows)), Bounds: make([]float64, len(rows))}
	for i, row := range rows {
		label := examples[row].Label
		if p.Targets[i], p.Bounds[i] = sign(label), c; l.settings.Balanced {
			p.Bounds[i] *= float64(len(rows)) / (float64(len(sizes)) * sizes[label])
		}
	}
	return p
}
