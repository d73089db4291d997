package solvers

import (
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// smo solves the SVM's dual in the signed weights w = α·y:
//
//	maximise Σ wᵢyᵢ − ½ ΣΣ wᵢwⱼKᵢⱼ   with Σ wᵢ = 0 and lowᵢ ≤ wᵢ ≤ highᵢ,
//
// where [low, high] is [0, C] for y = +1 and [−C, 0] for y = −1. Each update moves weight from one
// point to another, chosen by the second-order rule of Fan, Chen and Lin (JMLR 6, 2005).
type smo struct {
	k               *view
	y, w, low, high []float64
	// g is the gradient, y − K·w. At the optimum it equals the bias wherever w is inside its bounds.
	g []float64
}

const (
	// flat stands in for a curvature that is not positive, as between duplicate points.
	flat = 1e-12
	// atBound is how near its bound, as a share of the largest weight, a weight counts as on it.
	atBound = 1e-8
)

func newSMO(k *view, p plugin.Problem, start []float64) *smo {
	n := len(p.Rows)
	s := &smo{k: k, y: p.Targets, w: make([]float64, n), low: make([]float64, n), high: make([]float64, n), g: make([]float64, n)}
	var positive, negative float64
	for i, y := range s.y {
		s.low[i], s.high[i] = min(0, y*p.Bounds[i]), max(0, y*p.Bounds[i])
		if len(start) > 0 && !math.IsNaN(start[i]) {
			s.w[i] = min(max(start[i], s.low[i]), s.high[i])
		}
		positive, negative = positive+max(s.w[i], 0), negative-min(s.w[i], 0)
	}
	// The start becomes feasible by taking the excess from the heavier class, last points first.
	// Scaling that class instead would lift all its points off their bounds.
	excess := positive - negative
	for i := n - 1; i >= 0 && math.Abs(excess) > 1e-14*positive; i-- {
		if s.w[i]*excess > 0 {
			taken := math.Copysign(min(math.Abs(s.w[i]), math.Abs(excess)), excess)
			s.w[i], excess = s.w[i]-taken, excess-taken
		}
	}
	copy(s.g, s.y)
	for i, w := range s.w {
		if w != 0 {
			for j, kij := range k.column(i) {
				s.g[j] -= w * kij
			}
		}
	}
	s.stretch()
	return s
}

// stretch scales the start up as far as that raises the objective and the bounds allow, which
// carries a solution most of the way to that of a larger C.
func (s *smo) stretch() {
	linear, quadratic, room := 0.0, 0.0, math.Inf(1)
	for i, w := range s.w {
		if w != 0 {
			linear, quadratic = linear+w*s.y[i], quadratic+w*(s.y[i]-s.g[i])
			room = min(room, (s.high[i]+s.low[i])/w)
		}
	}
	if factor := min(linear/quadratic, room); factor > 1.01 {
		for i := range s.w {
			s.w[i] = min(max(factor*s.w[i], s.low[i]), s.high[i])
			s.g[i] = s.y[i] - factor*(s.y[i]-s.g[i])
		}
	}
}

func (s *smo) solve(ctx context.Context, o svmOptions) plugin.Solution {
	out := plugin.Solution{Weights: s.w, Stop: plugin.StopConverged}
	for ; out.Iterations%1024 != 0 || ctx.Err() == nil; out.Iterations++ {
		var up, down int
		if up, down, out.Gap = s.choose(); out.Gap < o.Tolerance {
			break
		}
		if out.Iterations == o.MaxIterations {
			out.Stop = plugin.StopIterationLimit
			break
		}
		s.move(up, down)
	}
	for i, w := range s.w {
		out.Objective += w * (s.y[i] + s.g[i]) / 2
	}
	out.Bias = s.bias()
	return out
}

// choose returns the point whose weight most wants to rise, the one whose fall then gains most,
// and the largest violation of optimality.
func (s *smo) choose() (up, down int, gap float64) {
	w, low, high, diagonal := s.w[:len(s.g)], s.low[:len(s.g)], s.high[:len(s.g)], s.k.diagonal[:len(s.g)]
	top := math.Inf(-1)
	for i, g := range s.g {
		if g > top && w[i] < high[i] {
			up, top = i, g
		}
	}
	column, best := s.k.column(up)[:len(s.g)], -1.0
	for j, g := range s.g {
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

func (s *smo) move(up, down int) {
	a, b := s.k.column(up)[:len(s.g)], s.k.column(down)[:len(s.g)]
	rise, fall := s.high[up]-s.w[up], s.w[down]-s.low[down]
	step := min((s.g[up]-s.g[down])/max(flat, a[up]+b[down]-2*a[down]), rise, fall)
	if s.w[up] += step; step == rise {
		s.w[up] = s.high[up]
	}
	if s.w[down] -= step; step == fall {
		s.w[down] = s.low[down]
	}
	for i := range s.g {
		s.g[i] -= step * (a[i] - b[i])
	}
}

// bias is fixed by the points inside their bounds. At small C there may be none, and any bias in
// an interval is optimal. The interval's middle depends on two extreme points, so we take the value
// in it that comes nearest to putting the boundary half-way between the classes' means.
func (s *smo) bias() float64 {
	var free, positive, negative mean
	least, most := math.Inf(-1), math.Inf(1)
	slack := atBound * max(slices.Max(s.w), -slices.Min(s.w))
	for i, g := range s.g {
		switch {
		case s.w[i] <= s.low[i]+slack:
			least = max(least, g)
		case s.w[i] >= s.high[i]-slack:
			most = min(most, g)
		default:
			free.add(g)
		}
		if s.y[i] > 0 {
			positive.add(g)
		} else {
			negative.add(g)
		}
	}
	if free.n > 0 {
		return free.value
	}
	return min(max((positive.value+negative.value)/2, least), most)
}

type mean struct{ n, value float64 }

func (m *mean) add(x float64) {
	m.n++
	m.value += (x - m.value) / m.n
}
