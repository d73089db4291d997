package solvers

import (
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// tau replaces a curvature that is not positive, as between duplicate points. It is LIBSVM's TAU.
const tau = linalg.MinCurvature

// dual is the quadratic programme
//
//	maximise   Σ wᵢpᵢ − ½ ΣΣ wᵢwⱼKᵢⱼ
//	such that  Σ wᵢ is fixed  and  lowᵢ ≤ wᵢ ≤ highᵢ
//
// where one of each pair of bounds is 0. It is LIBSVM's problem, written in wᵢ = αᵢyᵢ so that no formula needs y.
//
// In LIBSVM's terms, I_up is the set of points whose weight can rise, and I_low of those whose weight can fall.
// Gmax is the largest gradient in I_up, and Gmin the smallest in I_low. The weights are optimal once the gap,
// Gmax − Gmin, is not positive.
type dual struct {
	// points has the store's index of each variable's point.
	points          []int
	p, w, low, high []float64
	// g is the gradient, p − K·w. At the optimum it equals the bias wherever w is strictly inside its bounds.
	g []float64
}

// newDual returns a problem whose bounds are all 0, for the caller to set. It takes over start as its weights.
func newDual(points []int, p, start []float64) *dual {
	n := len(points)
	return &dual{
		points: points,
		p:      p,
		w:      start,
		low:    make([]float64, n),
		high:   make([]float64, n),
		g:      make([]float64, n),
	}
}

// canRise reports whether i is in I_up.
func (d *dual) canRise(i int) bool { return d.w[i] < d.high[i] }

// canFall reports whether i is in I_low.
func (d *dual) canFall(i int) bool { return d.w[i] > d.low[i] }

// clip returns the value within the bounds of variable i that is nearest to w.
func (d *dual) clip(i int, w float64) float64 { return min(max(w, d.low[i]), d.high[i]) }

// solve finds the best weights whose sum is total. The weights that it starts from need not be feasible.
func (d *dual) solve(ctx context.Context, s *store, warm *warmStart, stop stopping, total float64) plugin.Solution {
	limit := stop.iterationLimit(len(d.w))
	solution := plugin.Solution{Weights: d.w, Stop: plugin.StopConverged}
	d.makeFeasible(total)
	if s.features != nil {
		solution.Iterations, solution.Gap = d.decompose(ctx, s, stop.Tolerance, limit)
	} else {
		k := warm.submatrixOf(s, d.points)
		d.initGradient(k, warm.dual)
		warm.dual = d
		if total == 0 {
			d.scaleUp() // Scaling would change any other sum.
		}
		solution.Iterations, solution.Gap = d.smo(ctx, k, stop.Tolerance, limit)
	}
	if solution.Gap >= stop.Tolerance {
		solution.Stop = plugin.StopIterationLimit
	}

	for i, w := range d.w {
		solution.Objective += w * (d.p[i] + d.g[i]) / 2
	}
	lowest, highest := d.biasInterval()
	solution.Bias = (lowest + highest) / 2
	return solution
}

// initGradient computes the gradient. Given the previous problem of a series, it reads only the columns whose
// weights differ from that one's.
func (d *dual) initGradient(k *submatrix, previous *dual) {
	if previous == nil {
		previous = &dual{w: make([]float64, len(d.w)), g: d.p} // At w = 0, the gradient is p.
	}
	copy(d.g, previous.g)
	for i, w := range d.w {
		if w != previous.w[i] {
			k.addColumn(d.g, previous.w[i]-w, i)
		}
	}
}

// makeFeasible clips the weights to their bounds. It then corrects their sum one point at a time, from the last
// point backwards. Scaling them all instead would move every one off its bound.
func (d *dual) makeFeasible(total float64) {
	excess := -total
	magnitude := total
	for i, w := range d.w {
		if math.IsNaN(w) {
			w = 0
		}
		d.w[i] = d.clip(i, w)
		excess += d.w[i]
		magnitude += math.Abs(d.w[i])
	}
	for i := len(d.w) - 1; i >= 0 && math.Abs(excess) > 1e-14*magnitude; i-- {
		// A sum of 0 can always be reached by moving weights toward 0 alone, which keeps the start sparse.
		old := d.w[i]
		movesTowardZero := old*excess > 0
		if movesTowardZero || total != 0 {
			d.w[i] = d.clip(i, old-excess)
			excess += d.w[i] - old
		}
	}
}

// scaleUp multiplies all the weights by one factor, as far as that raises the objective and the bounds allow.
// This carries a solution most of the way to the solution for a larger C.
func (d *dual) scaleUp() {
	// As a function of the factor t, the objective is linear·t − ½·quadratic·t².
	var linear, quadratic float64
	maxFactor := math.Inf(1)
	for i, w := range d.w {
		if w != 0 {
			linear += w * d.p[i]
			quadratic += w * (d.p[i] - d.g[i])
			nonzeroBound := d.high[i] + d.low[i]
			maxFactor = min(maxFactor, nonzeroBound/w)
		}
	}
	if factor := min(linear/quadratic, maxFactor); factor > 1.01 {
		for i := range d.w {
			d.w[i] = d.clip(i, factor*d.w[i])
			d.g[i] = d.p[i] - factor*(d.p[i]-d.g[i])
		}
	}
}

// updatePair solves the problem in two variables, by moving weight from j to i. It returns how much it moved, and
// leaves the gradient for the caller to update. The curvature is Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ.
func (d *dual) updatePair(i, j int, curvature float64) float64 {
	maxRise := d.high[i] - d.w[i]
	maxFall := d.w[j] - d.low[j]
	step := min((d.g[i]-d.g[j])/max(tau, curvature), maxRise, maxFall)

	// A weight that reaches its bound is set to it exactly, with no rounding error.
	d.w[i] += step
	if step == maxRise {
		d.w[i] = d.high[i]
	}
	d.w[j] -= step
	if step == maxFall {
		d.w[j] = d.low[j]
	}
	return step
}

// subproblem returns the problem of moving weight among some of the variables, with the others fixed. It has no p,
// since SMO needs only the gradient.
func (d *dual) subproblem(variables []int) *dual {
	sub := &dual{}
	for _, i := range variables {
		sub.points = append(sub.points, d.points[i])
		sub.w = append(sub.w, d.w[i])
		sub.low = append(sub.low, d.low[i])
		sub.high = append(sub.high, d.high[i])
		sub.g = append(sub.g, d.g[i])
	}
	return sub
}

// boundTolerance is how near a weight must be to its bound to count as at it, as a fraction of the largest weight.
const boundTolerance = 1e-8

// biasInterval returns the interval of optimal biases, as in LIBSVM's calculate_rho. If any weight is free, that
// is, strictly inside its bounds, then the interval is one value: the mean gradient of the free weights.
func (d *dual) biasInterval() (lowest, highest float64) {
	var free runningMean
	lowest, highest = math.Inf(-1), math.Inf(1)
	slack := boundTolerance * max(slices.Max(d.w), -slices.Min(d.w))
	for i, g := range d.g {
		switch {
		case d.w[i] <= d.low[i]+slack:
			lowest = max(lowest, g)
		case d.w[i] >= d.high[i]-slack:
			highest = min(highest, g)
		default:
			free.add(g)
		}
	}
	switch {
	case free.count > 0:
		return free.mean, free.mean
	case math.IsInf(lowest, 0):
		return highest, highest
	case math.IsInf(highest, 0):
		return lowest, lowest
	}
	return lowest, highest
}

type runningMean struct{ count, mean float64 }

func (m *runningMean) add(x float64) {
	m.count++
	m.mean += (x - m.mean) / m.count
}
