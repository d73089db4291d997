package solvers

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// falkon is ridge with f = Σ βⱼk(x, zⱼ) over landmarks z (Rudi, Carratino and Rosasco 2017). With R
// the points' rows, U = diag(2Cᵢ) and TᵀT the landmarks' Gram matrix, it solves
//
//	(RᵀUR + TᵀT)·β = RᵀUy
//
// for γ = A·T·β, where AᵀA = TTᵀ·ΣU/m + I is what the system would be if the m landmarks stood for all points.
type falkon struct {
	centring
	Landmarks     int     `json:"landmarks" jsonschema:"minimum=1,maximum=16384" jsonschema_description:"How many training points f is made of"`
	Tolerance     float64 `json:"tolerance" jsonschema:"exclusiveMinimum=0" jsonschema_description:"Stop when the residual has shrunk to this share"`
	MaxIterations int     `json:"max_iterations" jsonschema:"minimum=1" jsonschema_description:"Stop after this many passes, and say so"`
}

func (o falkon) Traits() plugin.Traits {
	t := anyTargets()
	t.Landmarks = o.Landmarks
	return t
}

// rowNoise is added to the landmarks' diagonal, as a share of it: the rows are only float32.
const rowNoise = 1e-6

func (o falkon) solve(ctx context.Context, s *store, p plugin.Problem, before *series) (plugin.Solution, error) {
	m := len(s.gram)
	if s.features == nil || len(s.features[0]) != m {
		return plugin.Solution{}, errors.New("falkon needs the landmarks' Gram matrix, and each point's kernel values with them")
	}
	t, err := factorise(symmetric(m, func(i, j int) float64 { return s.gram[i][j] * (1 + rowNoise*identity(i, j)) }))
	if err != nil {
		return plugin.Solution{}, err
	}
	share := 2 * floats.Sum(p.Bounds) / float64(m)
	a, err := factorise(symmetric(m, func(i, j int) float64 { return share*floats.Dot(t.row(i)[j:], t.row(j)[j:]) + identity(i, j) }))
	if err != nil {
		return plugin.Solution{}, err
	}
	times := func(gamma []float64) []float64 {
		v := a.divide(blas.NoTrans, slices.Clone(gamma))
		beta := t.divide(blas.NoTrans, slices.Clone(v))
		out := t.divide(blas.Trans, s.pass(p.Rows, func(i int, row []float32) float64 { return 2 * p.Bounds[i] * numeric.DotWide(beta, row) }))
		floats.Add(out, v)
		return a.divide(blas.Trans, out)
	}

	y, bias := o.centred(p)
	right := a.divide(blas.Trans, t.divide(blas.Trans, s.pass(p.Rows, func(i int, _ []float32) float64 { return 2 * p.Bounds[i] * y[i] })))
	gamma := make([]float64, m)
	if before.solution != nil {
		a.multiply(t.multiply(append(gamma[:0], before.solution.Primal...)))
	}
	out := plugin.Solution{Bias: bias, Stop: plugin.StopConverged}
	if out.Iterations, out.Gap = conjugateGradients(ctx, times, right, gamma, o.Tolerance, o.MaxIterations); out.Gap >= o.Tolerance {
		out.Stop = plugin.StopIterationLimit
	}
	v := a.divide(blas.NoTrans, gamma)
	out.Objective = floats.Dot(v, v) / 2
	out.Primal = t.divide(blas.NoTrans, v)
	out.Weights = residualWeights(s, p, y, out.Primal)
	for i, w := range out.Weights {
		out.Objective += w * w / (4 * p.Bounds[i])
	}
	return out, nil
}

// conjugateGradients improves x until times(x) is near b, and returns the residual as a share of b.
func conjugateGradients(ctx context.Context, times func([]float64) []float64, b, x []float64, tolerance float64, limit int) (iterations int, gap float64) {
	residual := floats.SubTo(make([]float64, len(b)), b, times(x))
	direction, squared := slices.Clone(residual), floats.Dot(residual, residual)
	for size := max(floats.Norm(b, 2), 1e-150); ; iterations++ {
		if gap = math.Sqrt(squared) / size; gap < tolerance || iterations == limit || ctx.Err() != nil {
			return iterations, gap
		}
		image := times(direction)
		step := squared / floats.Dot(direction, image)
		floats.AddScaled(x, step, direction)
		floats.AddScaled(residual, -step, image)
		next := floats.Dot(residual, residual)
		floats.AddScaledTo(direction, residual, next/squared, direction)
		squared = next
	}
}
