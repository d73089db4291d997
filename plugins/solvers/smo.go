package solvers

import (
	"context"
	"math"

	"github.com/langkern/langkern/internal/linalg"
)

// smo solves the dual by sequential minimal optimisation, with shrinking. The gradient must be up to date.
// It returns the number of pairs that it updated, and the gap that is left.
//
// It alternates between a round of updates on all the variables, and solving the smaller problem on the active set.
func (d *dual) smo(ctx context.Context, k *submatrix, tolerance float64, limit int) (int, float64) {
	roundLength := max(len(d.w), 200)
	iterations := 0
	for {
		done, gMax, gap := d.updatePairs(k, tolerance, min(roundLength, limit-iterations))
		iterations += done
		if gap < tolerance || iterations >= limit || ctx.Err() != nil {
			return iterations, gap
		}

		active := d.activeSet(gMax, gMax-gap)
		if 2*len(active) > len(d.w) {
			continue // Shrinking would save too little.
		}
		// A shrunk variable may become active again, so a rough answer will do until the gap is small.
		roughTolerance := max(tolerance, gap/100)
		iterations += d.solveActive(ctx, k, active, roughTolerance, min(100*roundLength, limit-iterations))
	}
}

// activeSet returns the variables that shrinking keeps. As in LIBSVM's be_shrunk, it leaves out one that is at a
// bound and cannot be part of a violating pair.
func (d *dual) activeSet(gMax, gMin float64) []int {
	var active []int
	for i, g := range d.g {
		stuckAtLow := !d.canFall(i) && g < gMin
		stuckAtHigh := !d.canRise(i) && g > gMax
		if !stuckAtLow && !stuckAtHigh {
			active = append(active, i)
		}
	}
	return active
}

// solveActive runs SMO on the active variables alone, and then brings the whole gradient up to date.
// It returns the number of updates.
func (d *dual) solveActive(ctx context.Context, k *submatrix, active []int, tolerance float64, limit int) int {
	sub := d.subproblem(active)
	subK := k.newSubmatrix(sub.points)
	iterations, _ := sub.smo(ctx, subK, tolerance, limit)
	subK.release()

	for at, i := range active {
		if sub.w[at] != d.w[i] {
			k.addColumn(d.g, d.w[i]-sub.w[at], i)
			d.w[i] = sub.w[at]
		}
	}
	return iterations
}

// updatePairs is SMO's inner loop. It updates at most limit pairs, and stops sooner if the gap falls below tolerance.
//
// It selects each working set {i, j} by the second-order rule of Fan, Chen and Lin (JMLR 6, 2005), as LIBSVM does.
// Here i is the variable with the gradient Gmax, and j is the one in I_low that gains most together with i.
func (d *dual) updatePairs(k *submatrix, tolerance float64, limit int) (iterations int, gMax, gap float64) {
	// A mask has 0 for a member of its set and −Inf for any other, so that selection needs no branch.
	upMask := make([]float64, len(d.w))
	lowMask := make([]float64, len(d.w))
	setMasks := func(i int) {
		upMask[i] = 0
		if d.w[i] >= d.high[i] {
			upMask[i] = math.Inf(-1)
		}
		lowMask[i] = 0
		if d.w[i] <= d.low[i] {
			lowMask[i] = math.Inf(-1)
		}
	}
	for i := range d.w {
		setMasks(i)
	}

	// One pass both updates the gradient and selects the next i. With a step of 0, it only selects.
	i, gMax := linalg.UpdateAndSelectFirst(d.g, k.diagonal, k.diagonal, upMask, 0)
	for {
		columnI := k.column(i)
		j, gap := linalg.SelectSecond(d.g, columnI, k.diagonal, lowMask, gMax, k.diagonal[i])
		if gap < tolerance || iterations >= limit {
			return iterations, gMax, gap
		}
		columnJ := k.column(j)
		step := d.updatePair(i, j, columnI[i]+columnJ[j]-2*columnI[j])
		setMasks(i)
		setMasks(j)
		i, gMax = linalg.UpdateAndSelectFirst(d.g, columnI, columnJ, upMask, step)
		iterations++
	}
}
