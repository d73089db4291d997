package machine

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/plugin"
)

// Average tunes learners that share a kernel, and returns one expansion with the mean of their
// weights and biases.
//
// Its sigmoid is fitted to values that are out of sample for every learner: its held-out value for
// an example that it has, and its plain one for any other.
func Average(ctx context.Context, learners []*Learner) (*Fit, error) {
	settings, share := learners[0].settings, 1/float64(len(learners))
	f := &Fit{Kernel: learners[0].fit.Kernel, HeldOut: math.NaN(), scheme: settings.Scheme}
	// rows has, for each learner, where its examples are among f's.
	rows := make([][]int, len(learners))
	type labelled struct {
		plugin.Item
		label int
	}
	index, searched := map[labelled]int{}, true
	for k, l := range learners {
		if err := l.Tune(ctx); err != nil {
			return nil, err
		}
		for _, e := range l.fit.Examples {
			key := labelled{e.Item, e.Label}
			if _, seen := index[key]; !seen {
				index[key], f.Examples = len(f.Examples), append(f.Examples, e)
			}
			rows[k] = append(rows[k], index[key])
		}
		f.C, f.C0, searched = f.C+share*l.fit.C, f.C0+share*l.fit.C0, searched && l.fit.heldOut != nil
		for _, o := range l.fit.outcomes {
			f.outcomes = append(f.outcomes, outcome{objective: share * o.objective, stop: o.stop})
		}
	}

	for i := range settings.contests() {
		f.machines = append(f.machines, meanExpansion(learners, i, rows))
	}
	if f.sumAlphas(); searched {
		f.heldOut = make([][]float64, len(f.Examples))
		for i, e := range f.Examples {
			for k, l := range learners {
				if own := slices.Index(rows[k], i); own >= 0 {
					f.heldOut[i] = addScaled(f.heldOut[i], share, l.fit.heldOut[own])
				} else {
					f.heldOut[i] = addScaled(f.heldOut[i], share, l.fit.decisions(e.Point))
				}
			}
		}
		f.HeldOut = settings.score(f.Examples, f.heldOut)
	}
	f.sigmoid = settings.calibrate(f.Examples, f.heldOut)
	return f, nil
}

// meanExpansion averages the learners' solutions to one problem. Learner k's example i has the row rows[k][i].
func meanExpansion(learners []*Learner, problem int, rows [][]int) Expansion {
	var all []int
	for k, l := range learners {
		for _, row := range l.fit.machines[problem].Rows {
			all = append(all, rows[k][row])
		}
	}
	slices.Sort(all)
	mean := Expansion{Rows: slices.Clone(slices.Compact(all))}
	mean.Weights = make([]float64, len(mean.Rows))
	if len(learners[0].fit.machines[problem].Divisors) > 0 {
		mean.Divisors = make([]float64, len(mean.Rows))
	}
	share := 1 / float64(len(learners))
	for k, l := range learners {
		m := l.fit.machines[problem]
		for j, row := range m.Rows {
			at, _ := slices.BinarySearch(mean.Rows, rows[k][row])
			mean.Weights[at] += share * m.Weights[j]
			if len(m.Divisors) > 0 && mean.Divisors != nil {
				mean.Divisors[at] += share * m.Divisors[j]
			}
		}
		mean.Bias += share * m.Bias
		mean.Primal = addScaled(mean.Primal, share, m.Primal)
		mean.PrimalDivisors = addScaled(mean.PrimalDivisors, share, m.PrimalDivisors)
	}
	return mean
}

// addScaled treats a nil sum as zeros.
func addScaled(sum []float64, scale float64, x []float64) []float64 {
	if sum == nil && len(x) > 0 {
		sum = make([]float64, len(x))
	}
	floats.AddScaled(sum, scale, x)
	return sum
}

// Prune returns a fit to at most limit of f's support vectors, with the same kernel and C₀. The
// classes take turns to give their heaviest. The sigmoid is fitted to all of f's examples.
func (l *Learner) Prune(ctx context.Context, f *Fit, limit int) (*Fit, error) {
	support := f.Support()
	if len(support) <= limit {
		return f, nil
	}
	queues := make([][]Example, l.settings.Classes)
	for _, s := range support {
		queues[s.Label] = append(queues[s.Label], s.Example)
	}
	for _, e := range f.Examples {
		if len(queues[e.Label]) == 0 {
			queues[e.Label] = []Example{e} // a class must not vanish
		}
	}
	var kept []Example
	for turn := 0; len(kept) < limit; turn++ {
		if queue := queues[turn%len(queues)]; turn/len(queues) < len(queue) {
			kept = append(kept, queue[turn/len(queues)])
		}
	}
	pruned, err := l.Refit(ctx, f, kept)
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
