package solvers

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// falkon is FALKON (Rudi, Carratino and Rosasco 2017). It solves ridge's problem among the functions
// f(x) = Σ βⱼk(x, zⱼ), where the zⱼ are m landmarks. That gives the linear system
//
//	(RᵀUR + TᵀT)·β = RᵀUy
//
// where R has the points' kernel values with the landmarks, U = diag(2Cᵢ), and TᵀT is the landmarks' Gram matrix.
// It solves that by preconditioned conjugate gradients, with one pass over the points in each iteration.
type falkon struct {
	centring
	Landmarks     int     `json:"landmarks" jsonschema:"minimum=1,maximum=16384" jsonschema_description:"How many training points f is made of"`
	Tolerance     float64 `json:"tolerance" jsonschema:"exclusiveMinimum=0" jsonschema_description:"Stop when the residual has shrunk to this share"`
	MaxIterations int     `json:"max_iterations" jsonschema:"minimum=1" jsonschema_description:"Stop after this many passes, and say so"`
}

func (o falkon) Traits() plugin.SolverTraits {
	traits := leastSquaresTraits()
	traits.Landmarks = o.Landmarks
	return traits
}

func (o falkon) solve(ctx context.Context, s *store, p plugin.Problem, warm *warmStart) (plugin.Solution, error) {
	system, err := newFalkonSystem(s, p)
	if err != nil {
		return plugin.Solution{}, err
	}
	y, bias := o.centredTargets(p)
	rightSide := primalRightSide(s, p, y)
	system.t.forwardSubstitute(rightSide)
	system.a.forwardSubstitute(rightSide)

	gamma := make([]float64, len(s.gram))
	if warm.solution != nil {
		copy(gamma, warm.solution.Primal)
		system.t.multiply(gamma)
		system.a.multiply(gamma)
	}
	iterations, gap := conjugateGradients(ctx, system.multiply, rightSide, gamma, o.Tolerance, o.MaxIterations)
	solution := plugin.Solution{Bias: bias, Iterations: iterations, Gap: gap, Stop: plugin.StopConverged}
	if gap >= o.Tolerance {
		solution.Stop = plugin.StopIterationLimit
	}

	// γ becomes β in place. Half-way it is T·β, whose squared length is ‖f‖².
	system.a.backSubstitute(gamma)
	solution.Objective = floats.Dot(gamma, gamma) / 2
	system.t.backSubstitute(gamma)
	solution.Primal = gamma

	solution.Weights = dualWeights(s, p, y, solution.Primal)
	for i, w := range solution.Weights {
		solution.Objective += w * w / (4 * p.Bounds[i]) // This is Cᵢ(yᵢ − f(xᵢ))².
	}
	return solution, nil
}

// falkonSystem is FALKON's preconditioned system, whose unknown is γ = A·T·β:
//
//	A⁻ᵀ(T⁻ᵀRᵀURT⁻¹ + I)A⁻¹·γ = A⁻ᵀT⁻ᵀRᵀUy
//
// AᵀA = TTᵀ·ΣU/m + I is what the bracket would be if the m landmarks stood for all the points. So the whole matrix
// is near the identity, and few iterations are needed.
type falkonSystem struct {
	store   *store
	problem plugin.Problem
	t, a    *cholesky
}

// landmarkJitter is added to the landmarks' diagonal, as a fraction of it, because the rows of R are only float32.
const landmarkJitter = 1e-6

func newFalkonSystem(s *store, p plugin.Problem) (*falkonSystem, error) {
	m := len(s.gram)
	if s.features == nil || len(s.features[0]) != m {
		return nil, errors.New("falkon needs the landmarks' Gram matrix, and each point's kernel values with them")
	}
	t, err := factorise(newSymmetric(m, func(i, j int) float64 {
		return s.gram[i][j] * (1 + landmarkJitter*identity(i, j))
	}))
	if err != nil {
		return nil, err
	}
	weightPerLandmark := 2 * floats.Sum(p.Bounds) / float64(m)
	a, err := factorise(newSymmetric(m, func(i, j int) float64 {
		return weightPerLandmark*floats.Dot(t.row(i)[j:], t.row(j)[j:]) + identity(i, j)
	}))
	if err != nil {
		return nil, err
	}
	return &falkonSystem{store: s, problem: p, t: t, a: a}, nil
}

// multiply returns the system's matrix times γ.
func (f *falkonSystem) multiply(gamma []float64) []float64 {
	tBeta := slices.Clone(gamma)
	f.a.backSubstitute(tBeta)
	beta := slices.Clone(tBeta)
	f.t.backSubstitute(beta)

	bounds := f.problem.Bounds
	product := f.store.weightedSum(f.problem.Rows, func(i int, row []float32) float64 {
		return 2 * bounds[i] * linalg.DotMixed(beta, row)
	})
	f.t.forwardSubstitute(product)
	floats.Add(product, tBeta)
	f.a.forwardSubstitute(product)
	return product
}

// conjugateGradients improves x in place, until multiply(x) is near b. The gap is the length of the residual, as a
// fraction of the length of b.
func conjugateGradients(
	ctx context.Context, multiply func([]float64) []float64, b, x []float64, tolerance float64, limit int,
) (iterations int, gap float64) {
	residual := make([]float64, len(b))
	floats.SubTo(residual, b, multiply(x))
	direction := slices.Clone(residual)
	residualSquared := floats.Dot(residual, residual)
	bLength := max(floats.Norm(b, 2), 1e-150)

	for {
		gap = math.Sqrt(residualSquared) / bLength
		if gap < tolerance || iterations == limit || ctx.Err() != nil {
			return iterations, gap
		}
		product := multiply(direction)
		step := residualSquared / floats.Dot(direction, product)
		floats.AddScaled(x, step, direction)
		floats.AddScaled(residual, -step, product)

		nextSquared := floats.Dot(residual, residual)
		floats.AddScaledTo(direction, residual, nextSquared/residualSquared, direction)
		residualSquared = nextSquared
		iterations++
	}
}
