package solvers

import (
	"context"
	"math"

	"github.com/langkern/langkern/core/numeric"
)

// smo is sequential minimal optimisation. It returns the number of updates, and the largest violation
// of optimality that is left.
//
// Between rounds on all points, it shrinks: it goes on with those alone that are not held firmly against
// a bound, and brings the others' gradient up to date afterwards.
func (d *dual) smo(ctx context.Context, k *view, tolerance float64, limit int) (iterations int, gap float64) {
	for round := max(len(d.w), 200); ; {
		done, top, gap := d.update(k, tolerance, min(round, limit-iterations))
		if iterations += done; gap < tolerance || iterations >= limit || ctx.Err() != nil {
			return iterations, gap
		}
		var loose []int
		for i, g := range d.g {
			if (d.w[i] > d.low[i] || g >= top-gap) && (d.w[i] < d.high[i] || g <= top) {
				loose = append(loose, i)
			}
		}
		if 2*len(loose) > len(d.w) {
			continue
		}
		// The others may come loose meanwhile, so a rough answer will do, until the gap is small.
		part := d.part(loose)
		within := k.view(part.points)
		done, _ = part.smo(ctx, within, max(tolerance, gap/100), min(100*round, limit-iterations))
		iterations += done
		within.release()
		for at, i := range loose {
			if part.w[at] != d.w[i] {
				k.addColumn(d.g, d.w[i]-part.w[at], i)
				d.w[i] = part.w[at]
			}
		}
	}
}

// part returns the problem of moving weight among some of the points.
func (d *dual) part(members []int) *dual {
	part := &dual{}
	for _, i := range members {
		part.points, part.w, part.g = append(part.points, d.points[i]), append(part.w, d.w[i]), append(part.g, d.g[i])
		part.low, part.high = append(part.low, d.low[i]), append(part.high, d.high[i])
	}
	return part
}

// update moves weight, at most limit times, to the point that most wants it from the one whose fall then
// gains most: the second-order rule of Fan, Chen and Lin (JMLR 6, 2005). Among the points that can rise,
// the largest gradient is then top; among those that can fall, the smallest is top − gap.
func (d *dual) update(k *view, tolerance float64, limit int) (iterations int, top, gap float64) {
	full, empty := make([]float64, len(d.w)), make([]float64, len(d.w))
	mark := func(i int) {
		if full[i], empty[i] = 0, 0; d.w[i] >= d.high[i] {
			full[i] = math.Inf(-1)
		}
		if d.w[i] <= d.low[i] {
			empty[i] = math.Inf(-1)
		}
	}
	for i := range d.w {
		mark(i)
	}
	for up, top := numeric.Rise(d.g, k.diagonal, k.diagonal, full, 0); ; iterations++ {
		a := k.column(up)
		down, gap := numeric.Fall(d.g, a, k.diagonal, empty, top, k.diagonal[up])
		if gap < tolerance || iterations >= limit {
			return iterations, top, gap
		}
		b := k.column(down)
		step := d.shift(up, down, a[up]+b[down]-2*a[down])
		mark(up)
		mark(down)
		up, top = numeric.Rise(d.g, a, b, full, step)
	}
}
