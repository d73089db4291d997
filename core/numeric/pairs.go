package numeric

// This file has the two passes over all points with which SMO chooses a pair. In both, barred is 0
// for a point that may be chosen and −Inf for any other, and a tie goes to the earlier point.

import "math"

// Flat stands in for a curvature that is not positive, as between duplicate points.
const Flat = 1e-12

// Rise takes step·(a − b) from g, and returns the place and value of its largest. That is −Inf if all are barred.
func Rise(g, a, b, barred []float64, step float64) (at int, top float64) {
	return active.rise(g, a[:len(g)], b[:len(g)], barred[:len(g)], step)
}

// Fall returns the place j with the largest slope²/(own + diagonal[j] − 2·column[j]), among those where
// slope = top − g[j] is positive; and the largest slope, or 0.
func Fall(g, column, diagonal, barred []float64, top, own float64) (at int, gap float64) {
	at, _, gap = active.fall(g, column[:len(g)], diagonal[:len(g)], barred[:len(g)], top, own)
	return at, gap
}

func riseGo(g, a, b, barred []float64, step float64) (at int, top float64) {
	top, a, b, barred = math.Inf(-1), a[:len(g)], b[:len(g)], barred[:len(g)]
	for i := range g {
		if g[i] += (b[i] - a[i]) * step; g[i]+barred[i] > top {
			at, top = i, g[i]
		}
	}
	return at, top
}

func fallGo(g, column, diagonal, barred []float64, top, own float64) (at int, gain, gap float64) {
	column, diagonal, barred = column[:len(g)], diagonal[:len(g)], barred[:len(g)]
	for j := range g {
		if slope := top - g[j] + barred[j]; slope > 0 {
			if value := slope * slope / max(Flat, own+diagonal[j]-2*column[j]); value > gain {
				at, gain = j, value
			}
			gap = max(gap, slope)
		}
	}
	return at, gain, gap
}
