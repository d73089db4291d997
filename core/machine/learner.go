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
	// solvers has one for each lens, or nil for a lens that it may not choose.
	solvers []*sharedSolver
	fit     *Fit
}

// NewLearner takes over a solver for each of a space's lenses, and tunes a fit to examples that
// cover every class.
func NewLearner(
	ctx context.Context, space *Space, solvers []plugin.Solver, settings Settings, examples []Example,
) (*Learner, error) {
	return (&Learner{settings: settings, space: space}).Fork(solvers).Learn(ctx, examples)
}

// Fork returns a learner that continues from the same fit, and takes over a solver for each lens.
func (l *Learner) Fork(solvers []plugin.Solver) *Learner {
	fork := &Learner{settings: l.settings, space: l.space, fit: l.fit}
	for k, solver := range solvers {
		fork.solvers = append(fork.solvers, l.space.share(solver, k))
	}
	return fork
}

// At returns a learner that continues from another fit in the same space. The two share their solvers,
// and may be used at the same time.
func (l *Learner) At(f *Fit) *Learner {
	return &Learner{settings: l.settings, space: l.space, solvers: slices.Clone(l.solvers), fit: f}
}

// Learn returns a learner that is tuned to other examples, and shares this one's solvers.
func (l *Learner) Learn(ctx context.Context, examples []Example) (*Learner, error) {
	next := l.At(&Fit{Examples: examples, scheme: l.settings.Scheme})
	return next, next.Tune(ctx)
}

// Refit returns a fit to other examples with f's kernel, C₀ and sigmoid. The learner is unchanged.
func (l *Learner) Refit(ctx context.Context, f *Fit, examples []Example) (*Fit, error) {
	next := &Fit{
		Examples: examples, Kernel: f.Kernel, C0: f.C0, C: l.settings.Search.cost(f.C0, len(examples)),
		HeldOut: math.NaN(), scheme: f.scheme, sigmoid: f.sigmoid,
	}
	return next, l.refit(ctx, next, everyContest)
}

// FixKernel keeps later searches to the current fit's kernel.
func (l *Learner) FixKernel() {
	for k := range l.solvers {
		if k != l.fit.Kernel {
			l.solvers[k] = nil
		}
	}
}

// DropHeldOut frees the last search's decision values, of which there is one for each example and
// problem. Only [Average] and [Fit.Confusions] need them.
func (l *Learner) DropHeldOut() {
	fit := *l.fit
	fit.heldOut = nil
	l.fit = &fit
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
func (l *Learner) Keep(f *Fit) { l.fit = f }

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

// refit solves those of f's problems that have changed, starting from the solutions that it holds.
func (l *Learner) refit(ctx context.Context, f *Fit, changed func(contest) bool) error {
	contests := l.settings.contests()
	machines := make([]Expansion, len(contests))
	outcomes := make([]outcome, len(contests))
	copy(machines, f.machines)
	copy(outcomes, f.outcomes)
	f.machines = machines
	f.outcomes = outcomes

	var which []int
	for i, c := range contests {
		if changed(c) {
			which = append(which, i)
		}
	}
	pose := func(j int) []plugin.Problem {
		i := which[j]
		p := l.settings.pose(contests[i], f.Examples, func(int) bool { return true }).at(f.C)
		p.Start = f.warmStart(i, p)
		return []plugin.Problem{p}
	}
	err := l.solveInBatches(ctx, f.Kernel, f.Examples, len(which), pose, func(b solvedBatch) error {
		for j, solution := range b.solutions {
			if err := f.set(which[b.first+j], b.problems[j], solution); err != nil {
				return err
			}
		}
		return nil
	})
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
	sizes := make([]float64, 3)
	if s.Type == plugin.Regression {
		sizes = make([]float64, s.Classes)
	}
	room := len(examples)
	if c.minus >= 0 {
		room = 2 * len(examples) / s.Classes
	}
	p.Rows = make([]int, 0, room)
	p.Targets = make([]float64, 0, room)
	groups := make([]int, 0, room)
	present := 0.0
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
