package solvers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// atBound is how near its bound, as a share of the largest weight, a weight counts as on it.
const atBound = 1e-8

// dual is the problem
//
//	maximise Σ wᵢpᵢ − ½ ΣΣ wᵢwⱼKᵢⱼ   with Σ wᵢ fixed and lowᵢ ≤ wᵢ ≤ highᵢ,
//
// where one of each pair of bounds is 0.
type dual struct {
	points          []int
	p, w, low, high []float64
	// g is the gradient, p − K·w. At the optimum it equals the bias wherever w is inside its bounds.
	g []float64
}

func newDual(points []int, p, start []float64) *dual {
	n := len(points)
	return &dual{points: points, p: p, w: start, low: make([]float64, n), high: make([]float64, n), g: make([]float64, n)}
}

// solve finds the weights that sum to total, starting from any.
func (d *dual) solve(ctx context.Context, s *store, before *series, o stopping, total float64) plugin.Solution {
	limit := cmp.Or(o.MaxIterations, max(2_000_000, 100*len(d.w)))
	out := plugin.Solution{Weights: d.w, Stop: plugin.StopConverged}
	if d.makeFeasible(total); s.features != nil {
		out.Iterations, out.Gap = d.descend(ctx, s, o.Tolerance, limit)
	} else {
		k := d.follow(s, before)
		if total == 0 {
			d.stretch()
		}
		out.Iterations, out.Gap = d.smo(ctx, k, o.Tolerance, limit)
	}
	if out.Gap >= o.Tolerance {
		out.Stop = plugin.StopIterationLimit
	}
	for i, w := range d.w {
		out.Objective += w * (d.p[i] + d.g[i]) / 2
	}
	least, most := d.biases()
	out.Bias = (least + most) / 2
	return out
}

// follow sets the gradient, from that of the problem before if there is one, and returns the Gram matrix.
func (d *dual) follow(s *store, before *series) *view {
	from := before.dual
	before.dual = d
	if from == nil {
		from = &dual{w: make([]float64, len(d.w)), g: d.p}
	}
	k := before.viewOf(s, d.points)
	copy(d.g, from.g)
	for i, w := range d.w {
		if w != from.w[i] {
			k.addColumn(d.g, from.w[i]-w, i)
		}
	}
	return k
}

// makeFeasible clips the weights, and then mends their sum point by point, last points first.
// Scaling them all instead would lift every one off its bound.
func (d *dual) makeFeasible(total float64) {
	excess, size := -total, total
	for i, w := range d.w {
		if math.IsNaN(w) {
			w = 0
		}
		d.w[i] = min(max(w, d.low[i]), d.high[i])
		excess, size = excess+d.w[i], size+math.Abs(d.w[i])
	}
	for i := len(d.w) - 1; i >= 0 && math.Abs(excess) > 1e-14*size; i-- {
		// A sum of 0 can always be reached by shrinking weights, which keeps the start sparse.
		if old := d.w[i]; old*excess > 0 || total != 0 {
			d.w[i] = min(max(old-excess, d.low[i]), d.high[i])
			excess += d.w[i] - old
		}
	}
}

// stretch scales the weights up as far as that raises the objective and the bounds allow, which
// carries a solution most of the way to that of a larger C.
func (d *dual) stretch() {
	linear, quadratic, room := 0.0, 0.0, math.Inf(1)
	for i, w := range d.w {
		if w != 0 {
			linear, quadratic = linear+w*d.p[i], quadratic+w*(d.p[i]-d.g[i])
			room = min(room, (d.high[i]+d.low[i])/w)
		}
	}
	if factor := min(linear/quadratic, room); factor > 1.01 {
		for i := range d.w {
			d.w[i] = min(max(factor*d.w[i], d.low[i]), d.high[i])
			d.g[i] = d.p[i] - factor*(d.p[i]-d.g[i])
		}
	}
}

// shift moves weight from one point to another, as far as is best and allowed, and returns how much.
func (d *dual) shift(up, down int, curvature float64) float64 {
	rise, fall := d.high[up]-d.w[up], d.w[down]-d.low[down]
	step := min((d.g[up]-d.g[down])/max(numeric.Flat, curvature), rise, fall)
	if d.w[up] += step; step == rise {
		d.w[up] = d.high[up]
	}
	if d.w[down] -= step; step == fall {
		d.w[down] = d.low[down]
	}
	return step
}

// biases returns the interval of optimal biases. It is one value if any weight is inside its bounds.
func (d *dual) biases() (least, most float64) {
	var free mean
	least, most = math.Inf(-1), math.Inf(1)
	slack := atBound * max(slices.Max(d.w), -slices.Min(d.w))
	for i, g := range d.g {
		switch {
		case d.w[i] <= d.low[i]+slack:
			least = max(least, g)
		case d.w[i] >= d.high[i]-slack:
			most = min(most, g)
		default:
			free.add(g)
		}
	}
	switch {
	case free.n > 0:
		return free.value, free.value
	case math.IsInf(least, 0):
		return most, most
	case math.IsInf(most, 0):
		return least, least
	}
	return least, most
}

type mean struct{ n, value float64 }

func (m *mean) add(x float64) {
	m.n++
	m.value += (x - m.value) / m.n
}
