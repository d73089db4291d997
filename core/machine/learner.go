package machine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/plugin"
)

// Settings say how a machine is fitted.
type Settings struct {
	Scheme
	// Balanced weighs the two sides of each problem, or a regression's levels, so that all pull equally.
	Balanced bool
	// ClassWeights, if any, multiply C for each label's examples.
	ClassWeights []float64
	// Spare counts, for each label, examples that are gone and still count in balancing.
	Spare  []int
	Search Search
	// Uncalibrated saves cross-validating when there is nothing to choose, and keeps the fixed sigmoid.
	Uncalibrated bool
	// Seed decides the folds.
	Seed uint64
}

// Learner keeps a set of examples fitted while it grows.
type Learner struct {
	settings Settings
	space    *Space
	// solvers has one for each lens, or nil for a lens that it may not choose. held is how many of
	// the examples each has.
	solvers []plugin.Solver
	held    []int
	fit     *Fit
}

// NewLearner takes over a solver for each of a space's lenses, and tunes a fit to examples that
// cover every class.
func NewLearner(ctx context.Context, space *Space, solvers []plugin.Solver, settings Settings, examples []Example) (*Learner, error) {
	l := (&Learner{settings: settings, space: space, fit: &Fit{Examples: examples, scheme: settings.Scheme}}).Fork(solvers)
	return l, l.Tune(ctx)
}

// Fork returns a learner that goes on from the same fit with solvers of its own. It never chooses a
// lens whose solver is nil.
func (l *Learner) Fork(solvers []plugin.Solver) *Learner {
	return &Learner{settings: l.settings, space: l.space, solvers: solvers, held: make([]int, len(solvers)), fit: l.fit}
}

// Refit returns a fit to other examples with f's kernel, C₀ and sigmoid. It takes over the learner's
// solvers, so the learner itself cannot be used afterwards.
func (l *Learner) Refit(ctx context.Context, f *Fit, examples []Example) (*Fit, error) {
	next := &Fit{Examples: examples, Kernel: f.Kernel, C0: f.C0, C: l.settings.Search.cost(f.C0, len(examples)), HeldOut: math.NaN(), scheme: f.scheme, sigmoid: f.sigmoid}
	return next, l.Fork(l.solvers).refit(ctx, next, everyContest)
}

// At returns a learner that goes on from another fit in the same space, with solvers of its own.
func (l *Learner) At(f *Fit, solvers []plugin.Solver) *Learner {
	fork := l.Fork(solvers)
	fork.fit = f
	return fork
}

// Fit returns the current fit.
func (l *Learner) Fit() *Fit { return l.fit }

// Try returns the fit with one more example, at the same C. The learner is unchanged until Keep.
func (l *Learner) Try(ctx context.Context, e Example) (*Fit, error) {
	next := *l.fit
	next.Examples, next.tuned, next.heldOut = append(slices.Clip(next.Examples), e), false, nil
	return &next, l.refit(ctx, &next, func(c contest) bool { return c.sign(e.Label) != 0 })
}

// Keep adopts the fit that the last Try returned.
func (l *Learner) Keep(f *Fit) { l.fit, l.held[f.Kernel] = f, len(f.Examples) }

// Tune chooses the kernel and C by cross-validation, calibrates the probabilities and refits.
func (l *Learner) Tune(ctx context.Context) error {
	if l.fit.tuned {
		return nil // the same examples would give the same folds and the same result
	}
	next := *l.fit
	if err := l.search(ctx, &next); err != nil {
		return err
	}
	if err := l.refit(ctx, &next, everyContest); err != nil {
		return err
	}
	next.tuned = true
	l.Keep(&next)
	return nil
}

func everyContest(contest) bool { return true }

// solve solves problems on examples, which begin with the learner's own, through lens k.
func (l *Learner) solve(ctx context.Context, k int, examples []Example, problems []plugin.Problem) ([]plugin.Solution, error) {
	held := l.held[k]
	l.held[k] = len(l.fit.Examples)
	return taught(ctx, l.space, l.solvers[k], k, examples, held, func() ([]plugin.Solution, error) { return l.solvers[k].Solve(ctx, problems) })
}

// refit solves those of f's problems that have changed, starting from the solutions that it holds.
func (l *Learner) refit(ctx context.Context, f *Fit, changed func(contest) bool) error {
	contests := l.settings.contests()
	machines, outcomes := make([]Expansion, len(contests)), make([]outcome, len(contests))
	copy(machines, f.machines)
	copy(outcomes, f.outcomes)
	f.machines, f.outcomes = machines, outcomes

	var problems []plugin.Problem
	var which []int
	for i, c := range contests {
		if !changed(c) {
			continue
		}
		p := l.settings.pose(c, f.Examples, func(int) bool { return true }).at(f.C)
		p.Start = make([]float64, len(p.Rows))
		for j, w := range machines[i].Weights {
			p.Start[j] = w / outcomes[i].bounds[j] * p.Bounds[j] // a weight on its bound stays on it
		}
		problems, which = append(problems, p), append(which, i)
	}
	solutions, err := l.solve(ctx, f.Kernel, f.Examples, problems)
	for j := 0; j < len(solutions) && err == nil; j++ {
		err = f.set(which[j], problems[j], solutions[j])
	}
	f.sumAlphas()
	return err
}

// posed is a problem whose bounds are those for C = 1.
type posed plugin.Problem

func (p posed) at(c float64) plugin.Problem {
	p.Bounds = slices.Clone(p.Bounds)
	for i := range p.Bounds {
		p.Bounds[i] *= c
	}
	return plugin.Problem(p)
}

// pose returns a contest on the examples that are included.
func (s Settings) pose(c contest, examples []Example, included func(i int) bool) (p posed) {
	// A group is a side of the contest, or a regression's level.
	groups, sizes, present := make([]int, 0, len(examples)), make([]float64, max(3, s.Classes)), 0.0
	p.Rows, p.Targets = make([]int, 0, len(examples)), make([]float64, 0, len(examples))
	for i, e := range examples {
		group, target := 1+int(c.sign(e.Label)), c.sign(e.Label)
		if target == 0 || !included(i) {
			continue
		}
		if s.Type == plugin.Regression {
			group, target = e.Label, s.target(e)
		}
		p.Rows, p.Targets, groups = append(p.Rows, i), append(p.Targets, target), append(groups, group)
		if sizes[group]++; sizes[group] == 1 {
			present++
		}
	}
	for label, n := range s.Spare {
		if s.Type == plugin.Regression {
			sizes[label] += float64(n)
		} else if sign := c.sign(label); sign != 0 {
			sizes[1+int(sign)] += float64(n)
		}
	}
	total := floats.Sum(sizes)
	p.Bounds = slices.Repeat([]float64{1}, len(p.Rows))
	for i, row := range p.Rows {
		if s.Balanced {
			p.Bounds[i] = total / (present * sizes[groups[i]])
		} else if s.ClassWeights != nil {
			p.Bounds[i] = s.ClassWeights[examples[row].Label]
		}
		p.Bounds[i] *= cmp.Or(examples[row].Weight, 1)
	}
	return p
}

func (s Scheme) target(e Example) float64 {
	if e.Value != nil {
		return *e.Value
	}
	return s.Values[e.Label]
}
