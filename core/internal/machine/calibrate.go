package machine

// This file turns decision values into probabilities, by Platt scaling and pairwise coupling.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/langkern/langkern/internal/contract"
)

// Sigmoid is Platt's map from a decision value f to a probability, p = σ(Slope·f + Offset).
//
// All of a task's problems share one sigmoid, and its slope is positive, so it never reorders their decision
// values. Only one-vs-rest has an offset, which allows for the rest outnumbering the one. In any other scheme, an
// offset would only learn how many texts of each class were written.
type Sigmoid struct {
	Slope  float64 `json:"slope"`
	Offset float64 `json:"offset"`
}

// logProb returns log p for the decision value f.
func (s Sigmoid) logProb(f float64) float64 { return logSigmoid(s.Slope*f + s.Offset) }

// logSigmoid returns log σ(x), in a form that cannot overflow.
func logSigmoid(x float64) float64 { return min(x, 0) - math.Log1p(math.Exp(-math.Abs(x))) }

const (
	// defaultSlope is used where no sigmoid can be fitted. It gives a probability of 88% at the margin, f = 1.
	defaultSlope = 2
	// minCalibrationSize is the number of examples that every class needs for a sigmoid to be fitted.
	minCalibrationSize = 3
)

// calibrate fits the sigmoid to held-out decision values, which are indexed by example and then by problem.
func (s Scheme) calibrate(examples []Example, decisions [][]float64) Sigmoid {
	fallback := Sigmoid{Slope: defaultSlope}
	if s.Type != contract.Classification || decisions == nil {
		return fallback
	}
	if slices.Min(classSizes(examples, s.Classes)) < minCalibrationSize {
		return fallback
	}

	problems := s.binaryProblems()
	values := make([]float64, 0, len(examples)*min(len(problems), s.Classes))
	signs := make([]float64, 0, cap(values))
	for i, e := range examples {
		for j, problem := range problems {
			if y := problem.sign(e.Label); y != 0 {
				values = append(values, decisions[i][j])
				signs = append(signs, y)
			}
		}
	}

	// The values are scaled to a mean size of 1, so that the bounds on the slope hold for any C.
	scale := floats.Norm(values, 1) / float64(len(values))
	if scale == 0 {
		return fallback
	}
	for i := range values {
		values[i] /= scale
	}
	targets := signsToPlattTargets(signs)
	sigmoid := fitSigmoid(values, targets, s.oneVsRest())
	sigmoid.Slope /= scale
	return sigmoid
}

// signsToPlattTargets overwrites each +1 with (n₊ + 1)/(n₊ + 2) and each −1 with 1/(n₋ + 2), and returns the
// slice. Targets of 1 and 0 would give separable data an infinite slope.
func signsToPlattTargets(signs []float64) []float64 {
	positives := float64(floats.Count(func(y float64) bool { return y > 0 }, signs))
	negatives := float64(len(signs)) - positives
	for i, y := range signs {
		count := negatives
		if y > 0 {
			count = positives
		}
		signs[i] = 0.5 + y*(0.5-1/(count+2))
	}
	return signs
}

// fitSigmoid is a logistic regression on one variable. The log-likelihood is concave, so it is maximised by
// Newton's method with a backtracking line search.
func fitSigmoid(values, targets []float64, withOffset bool) Sigmoid {
	const maxIterations = 100
	s := Sigmoid{Slope: 1}
	for range maxIterations {
		step := s.newtonStep(values, targets, withOffset)
		next, improved := s.lineSearch(step, values, targets)
		if !improved {
			break
		}
		s = next
	}
	return s
}

// newtonStep returns the change to s that Newton's method makes, with the slope kept within its bounds.
func (s Sigmoid) newtonStep(values, targets []float64, withOffset bool) Sigmoid {
	const minSlope, maxSlope = 1e-3, 1e3

	// As in LIBSVM's sigmoid_train, g is the gradient and h is minus the Hessian. 1 is the slope, and 2 the offset.
	var g1, g2, h11, h12, h22 float64
	for i, f := range values {
		p := math.Exp(s.logProb(f))
		residual := targets[i] - p
		curvature := p*(1-p) + 1e-12
		g1 += residual * f
		g2 += residual
		h11 += curvature * f * f
		h12 += curvature * f
		h22 += curvature
	}

	slopeChange := g1 / h11
	if withOffset {
		slopeChange = (g1*h22 - g2*h12) / (h11*h22 - h12*h12 + 1e-12*h11*h22)
	}
	// The slope is clipped first. The offset then takes the best step for that slope.
	step := Sigmoid{Slope: min(max(s.Slope+slopeChange, minSlope), maxSlope) - s.Slope}
	if withOffset {
		step.Offset = (g2 - h12*step.Slope) / h22
	}
	return step
}

// lineSearch halves a step until it raises the likelihood. It gives up once the step is tiny.
func (s Sigmoid) lineSearch(step Sigmoid, values, targets []float64) (next Sigmoid, improved bool) {
	const minStep = 1e-7
	current := s.logLikelihood(values, targets)
	for math.Abs(step.Slope)+math.Abs(step.Offset) > minStep {
		next = Sigmoid{Slope: s.Slope + step.Slope, Offset: s.Offset + step.Offset}
		if next.logLikelihood(values, targets) > current {
			return next, true
		}
		step.Slope /= 2
		step.Offset /= 2
	}
	return s, false
}

// logLikelihood returns Σ t·log p + (1 − t)·log(1 − p). It uses log(1 − p) = log p − (Slope·f + Offset).
func (s Sigmoid) logLikelihood(values, targets []float64) float64 {
	var total float64
	for i, f := range values {
		total += s.logProb(f) - (1-targets[i])*(s.Slope*f+s.Offset)
	}
	return total
}

// couplePairwise returns the class probabilities p that best explain pairwise ones, r[i][j] ≈ pᵢ/(pᵢ + pⱼ).
//
// It is the second method of Wu, Lin and Weng (JMLR 5, 2004), which LIBSVM also uses:
//
//	minimise ΣΣ (r[j][i]·pᵢ − r[i][j]·pⱼ)²  such that  Σp = 1
//
// The objective has the form pᵀQp. Adding 1 to every entry of Q makes it positive definite, and does not move the
// minimum. So p is the solution of Qp = 1, divided by its sum.
func couplePairwise(r [][]float64) []float64 {
	const epsilon = 1e-12
	n := len(r)
	q := mat.NewSymDense(n, nil)
	for i := range n {
		diagonal := 1 + epsilon
		for j := range n {
			q.SetSym(i, j, 1-r[j][i]*r[i][j])
			diagonal += r[j][i] * r[j][i]
		}
		q.SetSym(i, i, diagonal)
	}

	p := slices.Repeat([]float64{1}, n)
	var cholesky mat.Cholesky
	if cholesky.Factorize(q) {
		x := mat.NewVecDense(n, p)
		_ = cholesky.SolveVecTo(x, x) // Its only error is a warning that Q is ill-conditioned.
	}
	for i := range p {
		p[i] = max(p[i], epsilon)
	}
	floats.Scale(1/floats.Sum(p), p)
	return p
}
