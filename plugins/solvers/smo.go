package solvers

import (
	"context"
	"math"
)

// flat stands in for a curvature that is not positive, as between duplicate points.
const flat = 1e-12

// smo is sequential minimal optimisation. Each update moves weight from one point to another,
// chosen by the second-order rule of Fan, Chen and Lin (JMLR 6, 2005). It returns the number of
// updates, and the largest violation of optimality that is left.
func (d *dual) smo(ctx context.Context, k *view, tolerance float64, limit int) (iterations int, gap float64) {
	for ; ; iterations++ {
		up, down, gap := d.choose(k)
		if gap < tolerance || iterations >= limit || (iterations%1024 == 0 && ctx.Err() != nil) {
			return iterations, gap
		}
		a, b := k.column(up)[:len(d.g)], k.column(down)[:len(d.g)]
		step := d.shift(up, down, a[up]+b[down]-2*a[down])
		for i := range d.g {
			d.g[i] -= step * (a[i] - b[i])
		}
	}
}

// choose returns the point whose weight most wants to rise, the one whose fall then gains most,
// and the largest violation of optimality.
func (d *dual) choose(k *view) (up, down int, gap float64) {
	w, low, high, diagonal := d.w[:len(d.g)], d.low[:len(d.g)], d.high[:len(d.g)], k.diagonal[:len(d.g)]
	top := math.Inf(-1)
	for i, g := range d.g {
		if g > top && w[i] < high[i] {
			up, top = i, g
		}
	}
	column, best := k.column(up)[:len(d.g)], -1.0
	for j, g := range d.g {
		if slope := top - g; slope > 0 && w[j] > low[j] {
			curvature := diagonal[up] + diagonal[j] - 2*column[j]
			if curvature < flat {
				curvature = flat
			}
			if slope*slope > best*curvature {
				down, best = j, slope*slope/curvature
			}
			if slope > gap {
				gap = slope
			}
		}
	}
	return up, down, gap
}
