package machine

// This file makes the final fit from the chains' fits, by averaging them or by pruning one.

import (
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

// Average tunes learners that have the same kernel, and returns the fit whose decision function is the mean of
// theirs. Its examples are the union of their examples.
func Average(ctx context.Context, learners []*Learner) (*Fit, error) {
	mean := &Fit{Kernel: learners[0].fit.Kernel, HeldOut: math.NaN(), scheme: learners[0].settings.Scheme}
	fits := make([]*Fit, len(learners))
	for k, l := range learners {
		if err := l.Tune(ctx); err != nil {
			return nil, err
		}
		fits[k] = l.fit
	}
	union := uniteExamples(fits)
	mean.Examples = union.examples

	share := 1 / float64(len(fits))
	for _, f := range fits {
		mean.C += share * f.C
		mean.C0 += share * f.C0
		for _, result := range f.results {
			mean.results = append(mean.results, solverResult{objective: share * result.objective, stop: result.stop})
		}
	}
	for problem := range mean.scheme.problemCount() {
		mean.expansions = append(mean.expansions, union.meanExpansion(problem))
	}
	mean.sumAlphas()

	settings := learners[0].settings
	lacksHeldOut := func(f *Fit) bool { return f.heldOutDecisions == nil }
	if !slices.ContainsFunc(fits, lacksHeldOut) {
		mean.heldOutDecisions = union.meanHeldOutDecisions()
		mean.HeldOut = settings.score(mean.Examples, mean.heldOutDecisions)
	}
	mean.sigmoid = settings.calibrate(mean.Examples, mean.heldOutDecisions)
	return mean, nil
}

// exampleUnion is the distinct examples of several fits.
type exampleUnion struct {
	fits     []*Fit
	examples []Example
	// rows[k][i] is the index in examples of fit k's example i.
	rows [][]int
}

// uniteExamples treats two examples as one if they have the same text and label.
func uniteExamples(fits []*Fit) exampleUnion {
	type labelledItem struct {
		contract.Item
		label int
	}
	u := exampleUnion{fits: fits, rows: make([][]int, len(fits))}
	index := map[labelledItem]int{}
	for k, f := range fits {
		for _, e := range f.Examples {
			key := labelledItem{e.Item, e.Label}
			if _, seen := index[key]; !seen {
				index[key] = len(u.examples)
				u.examples = append(u.examples, e)
			}
			u.rows[k] = append(u.rows[k], index[key])
		}
	}
	return u
}

// meanExpansion averages the fits' expansions for one problem.
func (u exampleUnion) meanExpansion(problem int) Expansion {
	var rows []int
	for k, f := range u.fits {
		for _, row := range f.expansions[problem].Rows {
			rows = append(rows, u.rows[k][row])
		}
	}
	slices.Sort(rows)
	mean := Expansion{Rows: slices.Clone(slices.Compact(rows))} // The copy frees the room that repeats took.
	mean.Weights = make([]float64, len(mean.Rows))
	if u.fits[0].expansions[problem].isSmoother() {
		mean.Divisors = make([]float64, len(mean.Rows))
	}

	share := 1 / float64(len(u.fits))
	for k, f := range u.fits {
		e := f.expansions[problem]
		for j, row := range e.Rows {
			at, _ := slices.BinarySearch(mean.Rows, u.rows[k][row])
			mean.Weights[at] += share * e.Weights[j]
			if e.isSmoother() && mean.isSmoother() {
				mean.Divisors[at] += share * e.Divisors[j]
			}
		}
		mean.Bias += share * e.Bias
		mean.Primal = addScaled(mean.Primal, share, e.Primal)
		mean.PrimalDivisors = addScaled(mean.PrimalDivisors, share, e.PrimalDivisors)
	}
	return mean
}

// meanHeldOutDecisions averages decision values that are out of sample for every fit. A fit gives its held-out
// value for an example that it was trained on, and its ordinary value for any other.
func (u exampleUnion) meanHeldOutDecisions() [][]float64 {
	share := 1 / float64(len(u.fits))
	means := make([][]float64, len(u.examples))
	for i, e := range u.examples {
		for k, f := range u.fits {
			if own := slices.Index(u.rows[k], i); own >= 0 {
				means[i] = addScaled(means[i], share, f.heldOutDecisions[own])
			} else {
				means[i] = addScaled(means[i], share, f.decisions(e.Point))
			}
		}
	}
	return means
}

// Prune returns a fit to at most limit of f's support vectors, with the same kernel and C₀. The classes take turns
// to give their support vector with the largest α. The sigmoid is fitted to all of f's examples.
func (l *Learner) Prune(ctx context.Context, f *Fit, limit int) (*Fit, error) {
	support := f.Support()
	if len(support) <= limit {
		return f, nil
	}
	byClass := make([][]Example, l.settings.Classes)
	for _, s := range support {
		byClass[s.Label] = append(byClass[s.Label], s.Example)
	}
	for _, e := range f.Examples {
		if len(byClass[e.Label]) == 0 {
			byClass[e.Label] = []Example{e} // A class with no support vector must not vanish.
		}
	}

	pruned, err := l.Refit(ctx, f, takeInTurns(byClass, limit))
	if err != nil {
		return nil, err
	}
	decisions := make([][]float64, len(f.Examples))
	for i, e := range f.Examples {
		decisions[i] = pruned.decisions(e.Point)
	}
	pruned.sigmoid = l.settings.calibrate(f.Examples, decisions)
	return pruned, nil
}

// takeInTurns takes the first example of each list, then the second of each, and so on, until it has count.
// The lists must have that many in all.
func takeInTurns(lists [][]Example, count int) []Example {
	var taken []Example
	for rank := 0; len(taken) < count; rank++ {
		for _, list := range lists {
			if rank < len(list) && len(taken) < count {
				taken = append(taken, list[rank])
			}
		}
	}
	return taken
}
