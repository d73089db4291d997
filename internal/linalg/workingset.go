package linalg

// This file has the two passes over all points with which SMO selects its working set, the pair of points whose
// weights it changes next. They are the two loops of select_working_set in LIBSVM, which follows the second-order rule
// of Fan, Chen and Lin (JMLR 6, 2005).
//
// In both, g is the gradient of the dual objective, which is being maximised. mask is 0 for a point that may be
// selected and −Inf for any other, so that adding it needs no branch. A tie goes to the earlier point.

import "math"

// MinCurvature replaces a curvature that is not positive, as between duplicate points. LIBSVM calls it TAU.
const MinCurvature = 1e-12

// UpdateAndSelectFirst updates the gradient after a step of SMO, and selects the first point of the next working set.
//
// It subtracts step·(a − b) from g, where a and b are the kernel columns of the pair that has just moved. It returns
// the point with the largest gradient, and that gradient. gMax is −Inf if the mask excludes every point.
func UpdateAndSelectFirst(g, a, b, mask []float64, step float64) (index int, gMax float64) {
	n := len(g)
	return active.selectFirst(g, a[:n], b[:n], mask[:n], step)
}

// SelectSecond selects the second point of the working set: the one that gains most when it is paired with the first.
//
// The first point has the gradient gMax and the kernel column given, and kFirst is its kernel value with itself.
// The gain of a point j whose slope is positive is slope²/curvature, where
//
//	slope     = gMax − g[j]
//	curvature = kFirst + diagonal[j] − 2·column[j]
//
// gap is the largest slope, or 0 if none is positive. SMO stops when it is below the tolerance.
func SelectSecond(g, column, diagonal, mask []float64, gMax, kFirst float64) (index int, gap float64) {
	n := len(g)
	index, _, gap = active.selectSecond(g, column[:n], diagonal[:n], mask[:n], gMax, kFirst)
	return index, gap
}

func selectFirstGo(g, a, b, mask []float64, step float64) (index int, gMax float64) {
	// Equal lengths let the compiler drop the bounds checks from the loop.
	a = a[:len(g)]
	b = b[:len(g)]
	mask = mask[:len(g)]

	gMax = math.Inf(-1)
	for i := range g {
		g[i] += (b[i] - a[i]) * step
		if g[i]+mask[i] > gMax {
			index, gMax = i, g[i]
		}
	}
	return index, gMax
}

func selectSecondGo(g, column, diagonal, mask []float64, gMax, kFirst float64) (index int, maxGain, gap float64) {
	column = column[:len(g)]
	diagonal = diagonal[:len(g)]
	mask = mask[:len(g)]

	for j := range g {
		slope := gMax - g[j] + mask[j]
		if slope > 0 {
			curvature := max(MinCurvature, kFirst+diagonal[j]-2*column[j])
			if gain := slope * slope / curvature; gain > maxGain {
				index, maxGain = j, gain
			}
			gap = max(gap, slope)
		}
	}
	return index, maxGain, gap
}
