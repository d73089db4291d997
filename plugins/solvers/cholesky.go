package solvers

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// identity returns an entry of the identity matrix.
func identity(i, j int) float64 {
	if i == j {
		return 1
	}
	return 0
}

// newSymmetric builds an n × n matrix from its entries with i ≤ j. It calls entry in parallel.
func newSymmetric(n int, entry func(i, j int) float64) blas64.Symmetric {
	a := blas64.Symmetric{N: n, Stride: n, Uplo: blas.Upper, Data: make([]float64, n*n)}
	linalg.Parallel(n, func(i int) {
		for j := i; j < n; j++ {
			a.Data[i*n+j] = entry(i, j)
		}
	})
	return a
}

// cholesky is the upper triangular factor T of a matrix TᵀT. A method that takes a vector overwrites it.
type cholesky struct {
	blas64.Triangular
	// jittered says that something had to be added to the matrix's diagonal.
	jittered bool
}

// factorise returns the Cholesky factor of a, and overwrites a. If a is singular to working precision, it adds
// a growing jitter to the diagonal until the factorisation succeeds.
func factorise(a blas64.Symmetric) (*cholesky, error) {
	// The factorisation leaves the lower triangle alone, so that can keep a copy for another try.
	n := a.N
	diagonal := make([]float64, n)
	for i := range n {
		diagonal[i] = a.Data[i*n+i]
		for j := range i {
			a.Data[i*n+j] = a.Data[j*n+i]
		}
	}
	restoreWithJitter := func(jitter float64) {
		for i := range n {
			a.Data[i*n+i] = diagonal[i] + jitter
			for j := range i {
				a.Data[j*n+i] = a.Data[i*n+j]
			}
		}
	}

	scale := max(math.Abs(slices.Max(diagonal)), 1e-100)
	jittered := false
	for jitter := 1e-14 * scale; jitter < 1e6*scale; jitter *= 100 {
		if t, ok := lapack64.Potrf(a); ok {
			return &cholesky{Triangular: t, jittered: jittered}, nil
		}
		restoreWithJitter(jitter)
		jittered = true
	}
	return nil, errors.New("the kernel is far from positive definite")
}

func (c *cholesky) stop() plugin.Stop {
	if c.jittered {
		return plugin.StopJittered
	}
	return plugin.StopConverged
}

// row returns row i of T. Its entries before i are not part of T, and must be ignored.
func (c *cholesky) row(i int) []float64 { return c.Data[i*c.Stride:][:c.N] }

func (c *cholesky) vector(x []float64) blas64.Vector { return blas64.Vector{N: c.N, Inc: 1, Data: x} }

// multiply replaces x with T·x.
func (c *cholesky) multiply(x []float64) { blas64.Trmv(blas.NoTrans, c.Triangular, c.vector(x)) }

// backSubstitute replaces x with T⁻¹x.
func (c *cholesky) backSubstitute(x []float64) { blas64.Trsv(blas.NoTrans, c.Triangular, c.vector(x)) }

// forwardSubstitute replaces x with T⁻ᵀx.
func (c *cholesky) forwardSubstitute(x []float64) { blas64.Trsv(blas.Trans, c.Triangular, c.vector(x)) }

// solve replaces x with (TᵀT)⁻¹x, and returns it.
func (c *cholesky) solve(x []float64) []float64 {
	c.forwardSubstitute(x)
	c.backSubstitute(x)
	return x
}

// inverseQuadraticForm returns xᵀ(TᵀT)⁻¹x.
func (c *cholesky) inverseQuadraticForm(x []float64) float64 {
	c.forwardSubstitute(x)
	return floats.Dot(x, x)
}
