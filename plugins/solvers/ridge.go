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

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// centring is the option that ridge, gp and falkon share. Like scikit-learn's they have no bias.
type centring struct {
	Center bool `json:"center" jsonschema_description:"Fit the targets less their mean, which becomes the bias"`
}

func (o centring) centred(p plugin.Problem) (y []float64, bias float64) {
	if y = slices.Clone(p.Targets); o.Center {
		bias = stat.Mean(y, p.Bounds)
		floats.AddConst(-bias, y)
	}
	return y, bias
}

// ridge minimises ½‖f‖² + Σ Cᵢ(yᵢ − f(xᵢ))², so that w = (K + Λ)⁻¹y with λᵢ = 1/(2Cᵢ).
type ridge struct{ centring }

func (ridge) Traits() plugin.Traits { return anyTargets() }

func (o ridge) solve(ctx context.Context, s *store, p plugin.Problem, _ *series) (plugin.Solution, error) {
	y, bias := o.centred(p)
	system, err := ridgeSystem(ctx, s, p)
	if err != nil {
		return plugin.Solution{}, err
	}
	out := plugin.Solution{Weights: slices.Clone(y), Bias: bias, Iterations: 1, Stop: system.stop()}
	if primalIsSmaller(s, p) {
		out.Primal = system.solve(s.pass(p.Rows, func(i int, _ []float32) float64 { return 2 * p.Bounds[i] * y[i] }))
		out.Weights = residualWeights(s, p, y, out.Primal)
	} else {
		system.solve(out.Weights)
	}
	out.Objective = floats.Dot(y, out.Weights) / 2
	return out, nil
}

func primalIsSmaller(s *store, p plugin.Problem) bool {
	return s.features != nil && len(s.features[0]) <= len(p.Rows)
}

// residualWeights returns wᵢ = 2Cᵢ(yᵢ − f(xᵢ)), which holds at the optimum.
func residualWeights(s *store, p plugin.Problem, y, primal []float64) []float64 {
	w := make([]float64, len(y))
	s.pass(p.Rows, func(i int, row []float32) float64 {
		w[i] = 2 * p.Bounds[i] * (y[i] - numeric.DotWide(primal, row))
		return 0
	})
	return w
}

// ridgeSystem factorises K + Λ or, if that is the smaller, I + Σ 2Cᵢφᵢφᵢᵀ.
func ridgeSystem(ctx context.Context, s *store, p plugin.Problem) (*cholesky, error) {
	if !primalIsSmaller(s, p) {
		return factorise(symmetric(len(p.Rows), func(i, j int) float64 {
			if i == j {
				return s.between(p.Rows[i], p.Rows[i]) + 1/(2*p.Bounds[i])
			}
			return s.between(p.Rows[i], p.Rows[j])
		}))
	}
	const together = 256
	width := len(s.features[0])
	a := symmetric(width, identity)
	columns := blas64.General{Rows: width, Stride: together, Data: make([]float64, width*together)}
	for first := 0; first < len(p.Rows); first += together {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		columns.Cols = min(together, len(p.Rows)-first)
		for i := range columns.Cols {
			scale := math.Sqrt(2 * p.Bounds[first+i])
			for j, x := range s.features[p.Rows[first+i]] {
				columns.Data[j*together+i] = scale * float64(x)
			}
		}
		blas64.Syrk(blas.NoTrans, 1, columns, 1, a)
	}
	return factorise(a)
}

// gp has ridge's f as its mean.
type gp struct{ ridge }

func (gp) Traits() plugin.Traits {
	t := anyTargets()
	t.Variance = true
	return t
}

// variance is k(x, x) − kᵀ(K + Λ)⁻¹k, or on features φᵀ(I + Σ 2Cᵢφᵢφᵢᵀ)⁻¹φ. It leaves out the noise.
func (gp) variance(ctx context.Context, s *store, p plugin.Problem, queries [][]float64) ([]float64, error) {
	width := len(s.gram) + 1
	if s.features != nil {
		width = len(s.features[0])
	}
	if slices.ContainsFunc(queries, func(q []float64) bool { return len(q) != width }) {
		return nil, fmt.Errorf("a query must have %d values", width)
	}
	system, err := ridgeSystem(ctx, s, p)
	if err != nil {
		return nil, err
	}
	out := make([]float64, len(queries))
	numeric.Parallel(len(queries), func(i int) {
		q := queries[i]
		if primalIsSmaller(s, p) {
			out[i] = system.quadratic(slices.Clone(q))
			return
		}
		own, k := q[width-1], make([]float64, len(p.Rows))
		for j, row := range p.Rows {
			if s.features == nil {
				k[j] = q[row]
			} else {
				k[j] = numeric.DotWide(q, s.features[row])
			}
		}
		if s.features != nil {
			own = floats.Dot(q, q)
		}
		out[i] = max(0, own-system.quadratic(k))
	})
	return out, nil
}
