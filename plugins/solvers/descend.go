package solvers

import (
	"cmp"
	"context"
	"slices"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/internal/random"
)

const (
	// blockPoints is the most points whose Gram matrix is formed at once.
	blockPoints = 1024
	// sweepsPerBlock keeps the two kinds of step at about the same cost.
	sweepsPerBlock = 20
	maxPasses      = 2000
)

// descend solves the dual on rows of features, in memory and passes that are linear in the points.
//
// Each pass finds the whole gradient from the primal weights Σ wᵢφᵢ. While many points violate
// optimality it sweeps through them in pairs, which is cheap but slow to finish. When few do, and
// now and then before, it runs SMO on a block of the worst.
func (d *dual) descend(ctx context.Context, s *store, tolerance float64, limit int) (iterations int, gap float64) {
	for pass := 1; ; pass++ {
		primal := s.pass(d.points, func(i int, _ []float32) float64 { return d.w[i] })
		s.pass(d.points, func(i int, row []float32) float64 {
			d.g[i] = d.p[i] - numeric.DotWide(primal, row)
			return 0
		})
		ups, downs := d.movable()
		if gap = 0; len(ups) > 0 && len(downs) > 0 {
			gap = max(0, d.g[ups[0]]-d.g[downs[0]])
		}
		if gap < tolerance || iterations >= limit || pass == maxPasses || ctx.Err() != nil {
			return iterations, gap
		}
		pairs := 0
		for pairs < min(len(ups), len(downs)) && d.g[ups[pairs]]-d.g[downs[pairs]] >= tolerance {
			pairs++
		}
		if len(d.w) > blockPoints && pairs > blockPoints/2 && pass%sweepsPerBlock != 0 {
			pairs = min(pairs, limit-iterations)
			d.sweep(s, primal, ups[:pairs], downs[:pairs], pass)
			iterations += pairs
		} else {
			iterations += d.block(ctx, s, ups, downs, tolerance, limit-iterations)
		}
	}
}

// movable lists the points whose weights can rise and those whose weights can fall, keenest first.
func (d *dual) movable() (ups, downs []int) {
	order := make([]int, len(d.w))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(d.g[j], d.g[i]), i-j) })
	for _, i := range order {
		if d.w[i] < d.high[i] {
			ups = append(ups, i)
		}
		if d.w[i] > d.low[i] {
			downs = append(downs, i)
		}
	}
	slices.Reverse(downs)
	return ups, downs
}

// sweep updates random pairs of the given points. In order of gradient they would be alike, and
// each pair would undo the one before.
func (d *dual) sweep(s *store, primal []float64, ups, downs []int, pass int) {
	rng := random.New(0, "sweep", pass)
	for _, side := range [][]int{ups, downs} {
		rng.Shuffle(len(side), func(i, j int) { side[i], side[j] = side[j], side[i] })
	}
	for i, up := range ups {
		down := downs[i]
		a, b := s.features[d.points[up]], s.features[d.points[down]]
		d.g[up], d.g[down] = d.p[up]-numeric.DotWide(primal, a), d.p[down]-numeric.DotWide(primal, b)
		if d.g[up] < d.g[down] {
			up, down, a, b = down, up, b, a
		}
		if d.w[up] < d.high[up] && d.w[down] > d.low[down] && up != down {
			step := d.shift(up, down, numeric.Dot(a, a)+numeric.Dot(b, b)-2*numeric.Dot(a, b))
			numeric.AddWide(primal, step, a)
			numeric.AddWide(primal, -step, b)
		}
	}
}

// block optimises the keenest points and those inside their bounds, with the others held still.
func (d *dual) block(ctx context.Context, s *store, ups, downs []int, tolerance float64, limit int) (iterations int) {
	var members []int
	taken := map[int]bool{}
	take := func(i int) {
		if !taken[i] && len(members) < blockPoints {
			members, taken[i] = append(members, i), true
		}
	}
	keenest := func(n int) {
		for i := range n {
			take(ups[min(i, len(ups)-1)])
			take(downs[min(i, len(downs)-1)])
		}
	}
	keenest(blockPoints / 4)
	for _, i := range ups {
		if d.w[i] > d.low[i] {
			take(i)
		}
	}
	keenest(blockPoints)

	part := d.part(members)
	if len(members) < len(d.w) {
		limit = min(limit, 20*blockPoints) // the points outside will move the optimum anyway
	}
	within := s.view(part.points)
	defer within.release()
	iterations, _ = part.smo(ctx, within, tolerance/2, limit)
	for at, i := range members {
		d.w[i] = part.w[at]
	}
	return iterations
}
