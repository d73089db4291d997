package solvers

// This file has the data and the open solvers that the package's tests share.

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/plugins/kernels"
)

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// blobs draws two overlapping Gaussian classes. The targets alternate between −1 and +1.
func blobs(rng *rand.Rand, n, width int) (x [][]float32, y []float64) {
	x = make([][]float32, n)
	y = make([]float64, n)
	for i := range n {
		y[i] = float64(2*(i%2) - 1)
		for range width {
			x[i] = append(x[i], float32(rng.NormFloat64()+y[i]/2))
		}
	}
	return x, y
}

// gramOf returns the lower triangle of the Gram matrix of x, under a kernel that is fitted to x.
func gramOf(t *testing.T, kernel, options string, x [][]float32) [][]float64 {
	t.Helper()
	points := make([]plugin.Point, len(x))
	for i := range x {
		points[i].Vector = x[i]
	}
	fitted := plugintest.New(t, kernels.Components()...).FittedKernel(kernel, options, points)
	return check.Must(fitted.Gram(t.Context(), plugin.Block{Rows: points, Triangle: true}))(t)
}

// onGram opens a solver, and gives it a Gram matrix.
func onGram(t *testing.T, name, options string, gram [][]float64) plugin.RemoteSolver {
	t.Helper()
	s := plugintest.New(t, Components()...).Solver(name, options, plugin.Env{})
	check.OK(t, s.Extend(t.Context(), 0, gram))
	return s
}

// onFeatures opens a solver, and gives it x as rows of features.
func onFeatures(t *testing.T, name string, x [][]float32) plugin.RemoteSolver {
	t.Helper()
	s := plugintest.New(t, Components()...).Solver(name, "{}", plugin.Env{})
	check.OK(t, s.ExtendFeatures(t.Context(), 0, x))
	return s
}

// onLandmarks opens falkon with the first m points of a Gram matrix as landmarks. It also returns the points' rows.
func onLandmarks(t *testing.T, gram [][]float64, m int) (plugin.RemoteSolver, [][]float32) {
	t.Helper()
	rows := make([][]float32, len(gram))
	for i := range rows {
		for j := range m {
			rows[i] = append(rows[i], float32(gram[max(i, j)][min(i, j)]))
		}
	}
	s := onFeatures(t, "falkon", rows)
	check.OK(t, s.Extend(t.Context(), 0, gram[:m]))
	return s, rows
}

// newProblem returns the problem on the first len(y) points, with every bound equal to c.
func newProblem(y []float64, c float64) plugin.Problem {
	p := plugin.Problem{Targets: y, Bounds: slices.Repeat([]float64{c}, len(y))}
	for i := range y {
		p.Rows = append(p.Rows, i)
	}
	return p
}

// randomProblem draws bounds of about c, and turns the classes y into targets that the named solver takes.
func randomProblem(rng *rand.Rand, name string, y []float64, c float64) plugin.Problem {
	p := newProblem(slices.Clone(y), c)
	for i := range y {
		p.Bounds[i] *= 0.5 + rng.Float64()
		if name == "one-class" {
			p.Targets[i] = 1
		} else if name != "svm" {
			p.Targets[i] += rng.NormFloat64() / 2
		}
	}
	return p
}

func solve(t *testing.T, s plugin.Solver, p plugin.Problem) plugin.Solution {
	t.Helper()
	return check.Must(s.Solve(t.Context(), []plugin.Problem{p}))(t)[0]
}

// decision returns f at point i, given the lower triangle of the Gram matrix.
func decision(gram [][]float64, s plugin.Solution, i int) float64 {
	f := s.Bias
	for j, w := range s.Weights {
		f += w * gram[max(i, j)][min(i, j)]
	}
	return f
}

func wantStop(t *testing.T, what string, got plugin.Solution, want plugin.Stop) {
	t.Helper()
	if got.Stop != want {
		t.Errorf("%s stopped as %q, want %q", what, got.Stop, want)
	}
}
