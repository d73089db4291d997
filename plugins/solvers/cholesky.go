package solvers

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

func identity(i, j int) float64 {
	if i == j {
		return 1
	}
	return 0
}

// symmetric builds a matrix from its entries with i ≤ j.
func symmetric(n int, at func(i, j int) float64) blas64.Symmetric {
	a := blas64.Symmetric{N: n, Stride: n, Uplo: blas.Upper, Data: make([]float64, n*n)}
	numeric.Parallel(n, func(i int) {
		for j := i; j < n; j++ {
			a.Data[i*n+j] = at(i, j)
		}
	})
	return a
}

// cholesky is the upper triangle T of a matrix TᵀT. Its methods overwrite their vectors, and return them.
type cholesky struct {
	blas64.Triangular
	jittered bool
}

// factorise overwrites a. Where a is singular to working precision, it adds to the diagonal until it is not.
func factorise(a blas64.Symmetric) (*cholesky, error) {
	// The factorisation leaves the lower triangle alone, so that can keep a copy.
	n, diagonal := a.N, make([]float64, a.N)
	for i := range n {
		diagonal[i] = a.Data[i*n+i]
		for j := range i {
			a.Data[i*n+j] = a.Data[j*n+i]
		}
	}
	scale := max(math.Abs(slices.Max(diagonal)), 1e-100)
	for jitter := 1e-14 * scale; jitter < 1e6*scale; jitter *= 100 {
		if t, ok := lapack64.Potrf(a); ok {
			return &cholesky{t, jitter > 1e-14*scale}, nil
		}
		for i := range n {
			a.Data[i*n+i] = diagonal[i] + jitter
			for j := range i {
				a.Data[j*n+i] = a.Data[i*n+j]
			}
		}
	}
	return nil, errors.New("the kernel is far from positive definite")
}

func (c *cholesky) stop() plugin.Stop {
	if c.jittered {
		return plugin.StopJittered
	}
	return plugin.StopConverged
}

// row returns row i of T, of which the entries before i mean nothing.
func (c *cholesky) row(i int) []float64 { return c.Data[i*c.Stride:][:c.N] }

// multiply returns T·x.
func (c *cholesky) multiply(x []float64) []float64 {
	blas64.Trmv(blas.NoTrans, c.Triangular, blas64.Vector{N: c.N, Inc: 1, Data: x})
	return x
}

// divide returns T⁻¹x or T⁻ᵀx.
func (c *cholesky) divide(transpose blas.Transpose, x []float64) []float64 {
	blas64.Trsv(transpose, c.Triangular, blas64.Vector{N: c.N, Inc: 1, Data: x})
	return x
}

// solve returns (TᵀT)⁻¹x.
func (c *cholesky) solve(x []float64) []float64 {
	return c.divide(blas.NoTrans, c.divide(blas.Trans, x))
}

// quadratic returns xᵀ(TᵀT)⁻¹x.
func (c *cholesky) quadratic(x []float64) float64 {
	c.divide(blas.Trans, x)
	return floats.Dot(x, x)
}
