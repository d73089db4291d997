package solvers

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// centring is the option that ridge, gp and falkon share. Without it they have no bias, as in scikit-learn.
type centring struct {
	Center bool `json:"center" jsonschema_description:"Fit the targets less their mean, which becomes the bias"`
}

// centredTargets returns a copy of the targets minus the bias, which is their weighted mean or 0.
func (o centring) centredTargets(p plugin.Problem) (y []float64, bias float64) {
	y = slices.Clone(p.Targets)
	if o.Center {
		bias = stat.Mean(y, p.Bounds)
		floats.AddConst(-bias, y)
	}
	return y, bias
}

// ridge is kernel ridge regression. It solves
//
//	minimise  ½‖f‖² + Σ Cᵢ(yᵢ − f(xᵢ))²
//
// The dual solution is w = (K + Λ)⁻¹y, where Λ is diagonal with λᵢ = 1/(2Cᵢ). If there are fewer features than
// points, the primal system is smaller: (I + Σ 2Cᵢφᵢφᵢᵀ)·β = Σ 2Cᵢyᵢφᵢ, where f(x) = β·φ(x).
type ridge struct{ centring }

func (ridge) Traits() plugin.SolverTraits { return leastSquaresTraits() }

func (o ridge) solve(ctx context.Context, s *store, p plugin.Problem, _ *warmStart) (plugin.Solution, error) {
	y, bias := o.centredTargets(p)
	system, err := factoriseRidge(ctx, s, p)
	if err != nil {
		return plugin.Solution{}, err
	}
	solution := plugin.Solution{Bias: bias, Iterations: 1, Stop: system.stop()}
	if usesPrimal(s, p) {
		solution.Primal = system.solve(primalRightSide(s, p, y))
		solution.Weights = dualWeights(s, p, y, solution.Primal)
	} else {
		solution.Weights = system.solve(slices.Clone(y))
	}
	solution.Objective = floats.Dot(y, solution.Weights) / 2
	return solution, nil
}

func usesPrimal(s *store, p plugin.Problem) bool {
	return s.features != nil && len(s.features[0]) <= len(p.Rows)
}

// primalRightSide returns Σ 2Cᵢyᵢφᵢ.
func primalRightSide(s *store, p plugin.Problem, y []float64) []float64 {
	return s.weightedSum(p.Rows, func(i int, _ []float32) float64 { return 2 * p.Bounds[i] * y[i] })
}

// dualWeights recovers the weights from a primal solution. At the optimum, wᵢ = 2Cᵢ(yᵢ − f(xᵢ)).
func dualWeights(s *store, p plugin.Problem, y, primal []float64) []float64 {
	weights := make([]float64, len(y))
	s.forEachRow(p.Rows, func(i int, row []float32) {
		weights[i] = 2 * p.Bounds[i] * (y[i] - linalg.DotMixed(primal, row))
	})
	return weights
}

// factoriseRidge factorises the primal matrix or the dual one, as usesPrimal says.
func factoriseRidge(ctx context.Context, s *store, p plugin.Problem) (*cholesky, error) {
	if !usesPrimal(s, p) {
		return factorise(dualMatrix(s, p))
	}
	matrix, err := primalMatrix(ctx, s, p)
	if err != nil {
		return nil, err
	}
	return factorise(matrix)
}

// dualMatrix returns K + Λ.
func dualMatrix(s *store, p plugin.Problem) blas64.Symmetric {
	return newSymmetric(len(p.Rows), func(i, j int) float64 {
		k := s.kernel(p.Rows[i], p.Rows[j])
		if i == j {
			return k + 1/(2*p.Bounds[i])
		}
		return k
	})
}

// primalMatrix returns I + Σ 2Cᵢφᵢφᵢᵀ. It adds a batch of points at a time, as one matrix product.
func primalMatrix(ctx context.Context, s *store, p plugin.Problem) (blas64.Symmetric, error) {
	const batchSize = 256
	width := len(s.features[0])
	matrix := newSymmetric(width, identity)
	// Each column of batch is √(2Cᵢ)·φᵢ for one point.
	batch := blas64.General{Rows: width, Stride: batchSize, Data: make([]float64, width*batchSize)}
	for first := 0; first < len(p.Rows); first += batchSize {
		if err := ctx.Err(); err != nil {
			return blas64.Symmetric{}, err
		}
		batch.Cols = min(batchSize, len(p.Rows)-first)
		for i := range batch.Cols {
			scale := math.Sqrt(2 * p.Bounds[first+i])
			for j, x := range s.features[p.Rows[first+i]] {
				batch.Data[j*batchSize+i] = scale * float64(x)
			}
		}
		blas64.Syrk(blas.NoTrans, 1, batch, 1, matrix)
	}
	return matrix, nil
}

// gp is Gaussian process regression, with the kernel as its prior covariance and noise of variance 1/(2Cᵢ).
// Its posterior mean is ridge's f. It adds the posterior variance.
type gp struct{ ridge }

func (gp) Traits() plugin.SolverTraits {
	traits := leastSquaresTraits()
	traits.Variance = true
	return traits
}

// posteriorVariances returns the variance of f at each query x, without the noise. That is
//
//	k(x, x) − kᵀ(K + Λ)⁻¹k    in the dual, where k has the kernel's values between x and the problem's points
//	φᵀ(I + Σ 2Cᵢφᵢφᵢᵀ)⁻¹φ     in the primal, where φ is the features of x
func posteriorVariances(ctx context.Context, s *store, p plugin.Problem, queries [][]float64) ([]float64, error) {
	width := len(s.gram) + 1
	if s.features != nil {
		width = len(s.features[0])
	}
	for _, query := range queries {
		if len(query) != width {
			return nil, fmt.Errorf("a query must have %d values", width)
		}
	}
	system, err := factoriseRidge(ctx, s, p)
	if err != nil {
		return nil, err
	}

	variances := make([]float64, len(queries))
	linalg.Parallel(len(queries), func(i int) {
		if usesPrimal(s, p) {
			variances[i] = system.inverseQuadraticForm(slices.Clone(queries[i]))
			return
		}
		k, prior := queryKernelValues(s, p.Rows, queries[i])
		variances[i] = max(0, prior-system.inverseQuadraticForm(k))
	})
	return variances, nil
}

// queryKernelValues returns a query's kernel values with some of the points, and with itself. A query is a row of
// features, or else a row of the Gram matrix that ends with k(x, x).
func queryKernelValues(s *store, points []int, query []float64) (withPoints []float64, withItself float64) {
	withPoints = make([]float64, len(points))
	if s.features == nil {
		for j, point := range points {
			withPoints[j] = query[point]
		}
		return withPoints, query[len(query)-1]
	}
	for j, point := range points {
		withPoints[j] = linalg.DotMixed(query, s.features[point])
	}
	return withPoints, floats.Dot(query, query)
}
