package machine

import (
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

// Settings say how a machine is fitted.
type Settings struct {
	Scheme
	// Balanced gives the two sides of each problem the same total weight. In a regression it does so for the levels.
	Balanced bool
	// ClassWeights, if it is set, multiplies C for each class's examples.
	ClassWeights []float64
	// NonSupportCounts has, for each class, the number of examples that a saved model left out because they had
	// no weight. They still count in balancing, so that a refit has the bounds of the original fit.
	NonSupportCounts []int
	Search           Search
	// Uncalibrated skips cross-validation if there is only one kernel and one C. The sigmoid is then the default.
	Uncalibrated bool
	// Seed decides the folds.
	Seed uint64
}

// Learner keeps a growing set of examples fitted. A chain uses it like this:
//
//	fit, err := learner.Try(ctx, example) // fits with one more example
//	learner.Keep(fit)                     // if the example is accepted
//	err = learner.Tune(ctx)               // every few steps, chooses the kernel and C again
type Learner struct {
	settings Settings
	// solvers has an entry for each kernel of the [GramCache]. It is nil for a kernel that may not be chosen.
	solvers []*sharedSolver
	fit     *Fit
}

// NewLearner returns a learner that is tuned to examples, which must cover every class. It needs one solver for
// each of the cache's kernels. The solvers must hold no points, and nothing else may use them afterwards.
func NewLearner(
	ctx context.Context, cache *GramCache, solvers []contract.Solver, settings Settings, examples []Example,
) (*Learner, error) {
	return newUnfittedLearner(cache, solvers, settings).Learn(ctx, examples)
}

func newUnfittedLearner(cache *GramCache, solvers []contract.Solver, settings Settings) *Learner {
	l := &Learner{settings: settings}
	for kernel, solver := range solvers {
		l.solvers = append(l.solvers, newSharedSolver(solver, cache, kernel))
	}
	return l
}

// WithFit returns a learner that continues from another fit in the same [GramCache]. The two learners share their
// solvers, and may be used at the same time.
func (l *Learner) WithFit(f *Fit) *Learner {
	return &Learner{settings: l.settings, solvers: slices.Clone(l.solvers), fit: f}
}

// WithSettings returns a learner that fits in another way, and shares this one's solvers. Call [Learner.Learn] on it.
func (l *Learner) WithSettings(settings Settings) *Learner {
	return &Learner{settings: settings, solvers: slices.Clone(l.solvers)}
}

// Learn returns a learner that is tuned to other examples. It shares this one's solvers.
func (l *Learner) Learn(ctx context.Context, examples []Example) (*Learner, error) {
	next := l.WithFit(&Fit{Examples: examples, scheme: l.settings.Scheme})
	err := next.Tune(ctx)
	return next, err
}

// Fit returns the current fit.
func (l *Learner) Fit() *Fit { return l.fit }

// Try returns the fit with one more example, at the same C. It solves only the problems that include the
// example's class. The learner does not change until [Learner.Keep].
func (l *Learner) Try(ctx context.Context, e Example) (*Fit, error) {
	next := *l.fit
	next.Examples = append(slices.Clip(next.Examples), e) // Clipping makes append copy, since fits share the slice.
	next.tuned = false
	next.heldOutDecisions = nil
	err := l.solve(ctx, &next, func(problem binaryProblem) bool { return problem.includes(e.Label) })
	return &next, err
}

// Keep makes a fit from [Learner.Try] the current one.
func (l *Learner) Keep(f *Fit) { l.fit = f }

// Tune chooses the kernel and C by cross-validation, calibrates the probabilities, and fits to all the examples.
func (l *Learner) Tune(ctx context.Context) error {
	if l.fit.tuned {
		return nil // The same examples would give the same folds and the same result.
	}
	next := *l.fit
	if err := l.search(ctx, &next); err != nil {
		return err
	}
	if err := l.solveAll(ctx, &next); err != nil {
		return err
	}
	next.tuned = true
	l.fit = &next
	return nil
}

// Refit returns a fit to other examples, with f's kernel, C₀ and sigmoid. The learner does not change.
func (l *Learner) Refit(ctx context.Context, f *Fit, examples []Example) (*Fit, error) {
	next := &Fit{
		Examples: examples,
		Kernel:   f.Kernel,
		C:        l.settings.Search.c(f.C0, len(examples)),
		C0:       f.C0,
		HeldOut:  math.NaN(),
		scheme:   f.scheme,
		sigmoid:  f.sigmoid,
	}
	err := l.solveAll(ctx, next)
	return next, err
}

// FixKernel limits later searches to the current fit's kernel.
func (l *Learner) FixKernel() {
	for kernel := range l.solvers {
		if kernel != l.fit.Kernel {
			l.solvers[kernel] = nil
		}
	}
}

// DropHeldOut frees the last search's decision values, of which there is one for each example and problem.
// Only [Average] and [Fit.Confusions] need them.
func (l *Learner) DropHeldOut() {
	fit := *l.fit
	fit.heldOutDecisions = nil
	l.fit = &fit
}

func (l *Learner) solveAll(ctx context.Context, f *Fit) error {
	return l.solve(ctx, f, func(binaryProblem) bool { return true })
}

// solve completes a fit that is being built. It solves the problems that have changed, and starts each from the
// solution that f holds for it, if there is one.
func (l *Learner) solve(ctx context.Context, f *Fit, hasChanged func(binaryProblem) bool) error {
	binaries := l.settings.binaryProblems()
	var changed []int
	for i, binary := range binaries {
		if hasChanged(binary) {
			changed = append(changed, i)
		}
	}

	// The fit that f was copied from still uses these slices.
	f.expansions = copyWithLength(f.expansions, len(binaries))
	f.results = copyWithLength(f.results, len(binaries))

	series := func(j int) []contract.Problem {
		i := changed[j]
		unit := l.settings.unitProblem(binaries[i], f.Examples, func(int) bool { return true })
		problem := withC(unit, f.C)
		problem.Start = f.warmStart(i, problem)
		return []contract.Problem{problem}
	}
	store := func(batch solvedBatch) error {
		for j, solution := range batch.solutions {
			if err := f.setSolution(changed[batch.first+j], batch.problems[j], solution); err != nil {
				return err
			}
		}
		return nil
	}
	err := l.solvers[f.Kernel].solveInBatches(ctx, f.Examples, len(changed), series, store)
	f.sumAlphas()
	return err
}

// copyWithLength returns a copy of s, padded with zero values to n elements.
func copyWithLength[T any](s []T, n int) []T {
	padded := make([]T, n)
	copy(padded, s)
	return padded
}
