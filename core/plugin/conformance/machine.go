package conformance

// The promises of kernels and solvers.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

func (s subject) gram() [][]float64 {
	return must(s.Gram(s.ctx, plugin.Block{Rows: s.points(), Columns: s.points()}))
}

var kernelPromises = []promise{
	{"it is symmetric and positive semi-definite", always, func(s subject) {
		k := s.gram()
		for i := range k {
			for j := range i {
				expect(near(k[i][j], k[j][i], 1e-9), "k(a, b) = %v, and k(b, a) = %v", k[i][j], k[j][i])
			}
		}
		var eigen mat.EigenSym
		expect(eigen.Factorize(mat.NewSymDense(len(k), slices.Concat(k...)), false), "its eigenvalues cannot be found")
		values := eigen.Values(nil)
		expect(values[0] >= -1e-6*math.Abs(values[len(values)-1]), "a Gram matrix has the eigenvalue %v", values[0])
	}},
	{"a value does not depend on its block", always, func(s subject) {
		k, points := s.gram(), s.points()
		for i, row := range must(s.Gram(s.ctx, plugin.Block{Rows: points[3:], Columns: points[:3], Triangle: true})) {
			for j, value := range row {
				expect(near(value, k[3+i][j], 1e-9), "a value is %v in a triangle, and %v in a square", value, k[3+i][j])
			}
		}
	}},
	{"its features' dot products are its values", func(t plugin.Traits) bool { return t.Maps }, func(s subject) {
		k, features := s.gram(), must(s.Map(s.ctx, s.points()))
		for i, f := range features {
			expect(near(numeric.Dot(features[1], f), k[1][i], 1e-4), "the features give %v, and the kernel %v", numeric.Dot(features[1], f), k[1][i])
		}
	}},
	{"its frequencies are its spectrum", func(t plugin.Traits) bool { return t.Stationary }, func(s subject) {
		k, points, frequencies := s.gram(), s.points(), must(s.Frequencies(s.ctx, 8000, 4, 1))
		for i, p := range points {
			var mean float64
			for _, w := range frequencies {
				mean += math.Cos(numeric.Dot(w, p.Vector)-numeric.Dot(w, points[1].Vector)) / float64(len(frequencies))
			}
			expect(math.Abs(mean*k[1][1]-k[1][i]) <= 0.05*k[1][1], "the frequencies give %v, and the kernel %v", mean*k[1][1], k[1][i])
		}
	}},
}

// line is points on a line, seen through a Gaussian kernel. The first six are the training points.
type line []float64

var (
	twoGroups = line{-1.2, -1, -0.8, 0.8, 1, 1.2, 5}
	detour    = line{-1.2, -1, -0.8, 3, 4, 5}
)

func (l line) kernel(i, j int) float64 { return math.Exp(-(l[i] - l[j]) * (l[i] - l[j])) }

// row returns point i's kernel values with the first n.
func (l line) row(i, n int) (out []float64) {
	for j := range n {
		out = append(out, l.kernel(i, j))
	}
	return out
}

// give makes a solver hold the training points, of which it has the first already. They are its landmarks too.
func (l line) give(s subject, solver Component, keep int) {
	var rows [][]float64
	for i := keep; i < 6; i++ {
		rows = append(rows, l.row(i, i+1))
	}
	must(0, solver.Extend(s.ctx, keep, rows))
	if s.Traits().Landmarks > 0 {
		for i := range 6 {
			must(0, solver.ExtendFeatures(s.ctx, i, [][]float32{numeric.Narrow(l.row(i, 6))}))
		}
	}
}

func (l line) decision(s plugin.Solution, i int) float64 {
	weights, sum, divisor := s.Weights, 0.0, 0.0
	if len(s.Primal) > 0 {
		weights = s.Primal
	}
	for j, w := range weights {
		if sum += w * l.kernel(i, j); len(s.Divisors) > 0 {
			divisor += s.Divisors[j] * l.kernel(i, j)
		}
	}
	if len(s.Divisors) > 0 {
		sum /= divisor
	}
	return sum + s.Bias
}

func (s subject) problem() plugin.Problem {
	p := plugin.Problem{Rows: []int{0, 1, 2, 3, 4, 5}, Targets: []float64{-1, -1, -1, 1, 1, 1}, Bounds: slices.Repeat([]float64{10}, 6)}
	if t := s.Traits(); !t.Serves(plugin.Classification) && !t.Serves(plugin.Regression) {
		p.Targets = slices.Repeat([]float64{1}, 6)
	}
	return p
}

func (s subject) solve(solver Component, problems ...plugin.Problem) plugin.Solution {
	return must(solver.Solve(s.ctx, problems))[len(problems)-1]
}

func (s subject) holding() Component {
	solver := must(s.open(s.ctx, nil))
	twoGroups.give(s, solver, 0)
	return solver
}

func same(a, b plugin.Solution, what string) {
	for i := range 6 {
		expect(near(twoGroups.decision(a, i), twoGroups.decision(b, i), 1e-2), "f is %v, and %v %s", twoGroups.decision(a, i), twoGroups.decision(b, i), what)
	}
}

var solverPromises = []promise{
	{"it fits an easy problem, and says why it stopped", always, func(s subject) {
		p := s.problem()
		got := s.solve(s.holding(), p)
		expect(got.Stop != "", "it gave no reason")
		for i, y := range p.Targets {
			if f := twoGroups.decision(got, i); p.Targets[0] < 0 {
				expect(y*f > 0, "f is %v where the target is %v", f, y)
			} else {
				expect(f > twoGroups.decision(got, 6), "f is no larger on an example than far from all")
			}
		}
	}},
	{"neither a start nor the batch changes the solution", always, func(s subject) {
		solver, p, other := s.holding(), s.problem(), s.problem()
		cold := s.solve(solver, p)
		p.Start, other.Bounds = []float64{-3, 0, 50, 1, 1, -1}, slices.Repeat([]float64{0.1}, 6)
		same(cold, s.solve(solver, p), "from another start")
		p.Start, p.Follows = nil, true
		same(cold, s.solve(solver, other, p), "after another problem")
	}},
	{"points that it was told to drop leave no trace", always, func(s subject) {
		solver := must(s.open(s.ctx, nil))
		detour.give(s, solver, 0)
		twoGroups.give(s, solver, 3)
		same(s.solve(s.holding(), s.problem()), s.solve(solver, s.problem()), "after dropping points")
	}},
	{"features give what their Gram matrix gives", func(t plugin.Traits) bool { return t.Features && t.Landmarks == 0 }, func(s subject) {
		var square []float64
		for i := range 6 {
			square = append(square, twoGroups.row(i, 6)...)
		}
		var factor mat.Cholesky
		var lower mat.TriDense
		factor.Factorize(mat.NewSymDense(6, square))
		factor.LTo(&lower)
		solver := must(s.open(s.ctx, nil))
		for i := range 6 {
			must(0, solver.ExtendFeatures(s.ctx, i, [][]float32{numeric.Narrow(mat.Row(nil, i, &lower))}))
		}
		got := s.solve(solver, s.problem())
		got.Primal = nil
		same(s.solve(s.holding(), s.problem()), got, "on features")
	}},
	{"it is less sure far from the examples", func(t plugin.Traits) bool { return t.Variance && t.Landmarks == 0 }, func(s subject) {
		v := must(s.holding().Variance(s.ctx, s.problem(), [][]float64{append(twoGroups.row(1, 6), 1), twoGroups.row(6, 7)}))
		expect(0 <= v[0] && v[0] < v[1], "the variance is %v on an example, and %v far away", v[0], v[1])
	}},
}
