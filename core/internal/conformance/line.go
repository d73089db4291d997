package conformance

// This file has the small problem that solvers are checked on.

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// line is a set of points on a line, under a Gaussian kernel. The first trainingPoints of them are for training.
type line []float64

const (
	trainingPoints = 6
	// farPoint is the index in twoGroups of a point that is far from all the training points.
	farPoint = 6
)

var (
	// twoGroups has three training points near -1, three near +1, and the far point.
	twoGroups = line{-1.2, -1, -0.8, 0.8, 1, 1.2, 5}
	// otherSecondGroup has the same first three points as twoGroups, and then three others.
	otherSecondGroup = line{-1.2, -1, -0.8, 3, 4, 5}
)

func (l line) kernel(i, j int) float64 {
	distance := l[i] - l[j]
	return math.Exp(-distance * distance)
}

// row returns the kernel values of point i with the first n points.
func (l line) row(i, n int) []float64 {
	values := make([]float64, n)
	for j := range values {
		values[j] = l.kernel(i, j)
	}
	return values
}

// features returns a row for each training point, such that their dot products are the kernel's values. They are the
// rows of the Gram matrix's Cholesky factor.
func (l line) features() [][]float32 {
	var gram []float64
	for i := range trainingPoints {
		gram = append(gram, l.row(i, trainingPoints)...)
	}
	var cholesky mat.Cholesky
	cholesky.Factorize(mat.NewSymDense(trainingPoints, gram))
	var lower mat.TriDense
	cholesky.LTo(&lower)

	rows := make([][]float32, trainingPoints)
	for i := range rows {
		rows[i] = linalg.ToFloat32(mat.Row(nil, i, &lower))
	}
	return rows
}

// decision returns f at point i. Primal weights are taken to be those of a solver whose landmarks are the training
// points, so they too multiply kernel values.
func (l line) decision(solution contract.Solution, i int) float64 {
	weights := solution.Weights
	if len(solution.Primal) > 0 {
		weights = solution.Primal
	}
	var sum float64
	for j, weight := range weights {
		sum += weight * l.kernel(i, j)
	}

	if len(solution.Divisors) > 0 {
		var divisor float64
		for j := range weights {
			divisor += solution.Divisors[j] * l.kernel(i, j)
		}
		sum /= divisor
	}
	return sum + solution.Bias
}

// sameDecisions returns an error if two solutions give different values of f at a training point. The message ends
// with how, which says how the second solution was found.
func (l line) sameDecisions(want, got contract.Solution, how string) error {
	for i := range trainingPoints {
		wantF := l.decision(want, i)
		gotF := l.decision(got, i)
		if !near(wantF, gotF, 1e-2) {
			return fmt.Errorf("f is %v, and %v %s", wantF, gotF, how)
		}
	}
	return nil
}
