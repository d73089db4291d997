package machine

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestCouplingMinimisesItsObjectiveWhenThePairsDisagree(t *testing.T) {
	r := [][]float64{{0, 0.9, 0.3}, {0.1, 0, 0.8}, {0.7, 0.2, 0}}
	objective := func(p []float64) (total float64) {
		for i := range p {
			for j := range p {
				residual := r[j][i]*p[i] - r[i][j]*p[j]
				total += residual * residual
			}
		}
		return total
	}
	got := couplePairwise(r)
	for a := 0.0; a <= 1; a += 0.005 {
		for b := 0.0; a+b <= 1; b += 0.005 {
			other := []float64{a, b, 1 - a - b}
			if objective(other) < objective(got) {
				t.Fatalf("got %v, want the minimum, and %v is lower", got, other)
			}
		}
	}
	check.Near(t, "the sum", floats.Sum(got), 1, 1e-12)
}

func TestCalibrationFindsTheTrueSigmoidAndNeverReversesIt(t *testing.T) {
	const n = 20000
	rng := rand.New(rand.NewPCG(1, 2))
	for _, truth := range []Sigmoid{{0.3, 0}, {4, 0}, {-2, 0}, {2, -3}} {
		examples := make([]Example, n)
		values := make([]float64, n)
		targets := make([]float64, n)
		decisions := make([][]float64, n)
		for i := range examples {
			values[i] = 3 * rng.NormFloat64()
			decisions[i] = values[i : i+1]
			if rng.Float64() < math.Exp(truth.logProb(values[i])) {
				examples[i].Label = 1
				targets[i] = 1
			}
		}

		got := Scheme{Type: contract.Classification, Classes: 2}.calibrate(examples, decisions)
		if truth.Offset != 0 {
			got = fitSigmoid(values, targets, true) // Two classes are calibrated with no offset.
		}
		check.Near(t, "the offset", got.Offset, truth.Offset, 0.15)
		check.Near(t, "the slope", got.Slope, max(truth.Slope, 0), 0.05*math.Abs(truth.Slope))
		if got.Slope <= 0 {
			t.Errorf("got the slope %g, want a positive one", got.Slope)
		}
	}
}
