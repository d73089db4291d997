package solvers

// This file solves the dual on rows of features, where the whole Gram matrix would be too large to form.

import (
	"cmp"
	"context"
	"slices"

	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/random"
)

const (
	// maxWorkingSet is the most points whose Gram matrix is formed at once.
	maxWorkingSet = 1024
	// workingSetPeriod is how often, in passes, a working set is solved while many pairs violate optimality.
	// It gives the two kinds of step about the same total cost.
	workingSetPeriod = 20
	maxPasses        = 2000
)

// decompose solves the dual by a decomposition method. Its memory, and the time of a pass, are linear in the number
// of points. It returns the number of pairs that it updated, and the gap that is left.
//
// Each pass computes the whole gradient from the primal weights Σ wᵢφᵢ. While many pairs violate optimality, it
// then updates each of them once, which is cheap but converges slowly. When few do, and periodically before that,
// it runs SMO on a working set of the worst violators.
func (d *dual) decompose(ctx context.Context, s *store, tolerance float64, limit int) (int, float64) {
	iterations := 0
	for pass := 1; ; pass++ {
		primal := s.weightedSum(d.points, func(i int, _ []float32) float64 { return d.w[i] })
		s.forEachRow(d.points, func(i int, row []float32) {
			d.g[i] = d.p[i] - linalg.DotMixed(primal, row)
		})

		up, low := d.sortedUpAndLow()
		gap := 0.0
		if len(up) > 0 && len(low) > 0 {
			gap = max(0, d.g[up[0]]-d.g[low[0]])
		}
		outOfSteps := iterations >= limit || pass == maxPasses
		if gap < tolerance || outOfSteps || ctx.Err() != nil {
			return iterations, gap
		}

		violating := d.countViolatingPairs(up, low, tolerance)
		manyViolate := len(d.w) > maxWorkingSet && violating > maxWorkingSet/2
		if manyViolate && pass%workingSetPeriod != 0 {
			pairs := min(violating, limit-iterations)
			d.updateRandomPairs(s, primal, up[:pairs], low[:pairs], pass)
			iterations += pairs
		} else {
			workingSet := d.selectWorkingSet(up, low)
			iterations += d.solveWorkingSet(ctx, s, workingSet, tolerance/2, limit-iterations)
		}
	}
}

// sortedUpAndLow returns I_up by falling gradient, and I_low by rising gradient. So up[0] and low[0] are the
// maximal violating pair.
func (d *dual) sortedUpAndLow() (up, low []int) {
	order := make([]int, len(d.w))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(d.g[j], d.g[i]), i-j) })
	for _, i := range order {
		if d.canRise(i) {
			up = append(up, i)
		}
		if d.canFall(i) {
			low = append(low, i)
		}
	}
	slices.Reverse(low)
	return up, low
}

// countViolatingPairs counts the first pairs (up[n], low[n]) whose gradients differ by at least the tolerance.
func (d *dual) countViolatingPairs(up, low []int, tolerance float64) int {
	n := 0
	for n < min(len(up), len(low)) && d.g[up[n]]-d.g[low[n]] >= tolerance {
		n++
	}
	return n
}

// updateRandomPairs pairs the variables at random, and updates each pair once. It keeps primal up to date.
// In order of gradient, neighbouring pairs would be alike, and each would undo the one before.
func (d *dual) updateRandomPairs(s *store, primal []float64, up, low []int, pass int) {
	rng := random.New(0, "sweep", pass)
	for _, side := range [][]int{up, low} {
		rng.Shuffle(len(side), func(i, j int) { side[i], side[j] = side[j], side[i] })
	}
	for n, i := range up {
		j := low[n]
		rowI, rowJ := s.features[d.points[i]], s.features[d.points[j]]

		// Earlier pairs have changed the gradient, so the weight may now have to move the other way.
		d.g[i] = d.p[i] - linalg.DotMixed(primal, rowI)
		d.g[j] = d.p[j] - linalg.DotMixed(primal, rowJ)
		if d.g[i] < d.g[j] {
			i, j = j, i
			rowI, rowJ = rowJ, rowI
		}
		if i == j || !d.canRise(i) || !d.canFall(j) {
			continue
		}
		curvature := linalg.Dot(rowI, rowI) + linalg.Dot(rowJ, rowJ) - 2*linalg.Dot(rowI, rowJ)
		step := d.updatePair(i, j, curvature)
		linalg.AddScaled(primal, step, rowI)
		linalg.AddScaled(primal, -step, rowJ)
	}
}

// selectWorkingSet fills half of the set with the worst violators. It then adds the free variables, which are
// strictly inside their bounds, and fills any room that is left with more violators.
func (d *dual) selectWorkingSet(up, low []int) []int {
	var workingSet []int
	selected := map[int]bool{}
	add := func(i int) {
		if !selected[i] && len(workingSet) < maxWorkingSet {
			selected[i] = true
			workingSet = append(workingSet, i)
		}
	}
	addWorstPairs := func(count int) {
		for n := range count {
			add(up[min(n, len(up)-1)])
			add(low[min(n, len(low)-1)])
		}
	}

	addWorstPairs(maxWorkingSet / 4)
	for _, i := range up {
		if d.canFall(i) {
			add(i)
		}
	}
	addWorstPairs(maxWorkingSet)
	return workingSet
}

// solveWorkingSet runs SMO on some variables, with the others fixed. It returns the number of updates, and leaves
// the gradient out of date.
func (d *dual) solveWorkingSet(ctx context.Context, s *store, workingSet []int, tolerance float64, limit int) int {
	if len(workingSet) < len(d.w) {
		limit = min(limit, 20*maxWorkingSet) // The other variables will move the optimum anyway.
	}
	sub := d.subproblem(workingSet)
	k := s.newSubmatrix(sub.points)
	defer k.release()
	iterations, _ := sub.smo(ctx, k, tolerance, limit)
	for at, i := range workingSet {
		d.w[i] = sub.w[at]
	}
	return iterations
}
