package machine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

func TestOneVsRestNormalisesItsSigmoids(t *testing.T) {
	v := Scheme{Type: plugin.Classification, Classes: 3}.verdict([]float64{-2, math.Log(3), 0}, Sigmoid{Slope: 1})
	if v.Label != 1 || !slices.Equal(v.Margins, []float64{-2, 0, -math.Log(3)}) {
		t.Errorf("got %+v", v)
	}
	check.Near(t, "the second probability", math.Exp(v.LogProbs[1]), 0.75/(0.75+0.5+1/(1+math.Exp(2))), 1e-12)
}

func TestCouplingRecoversProbabilitiesThatThePairsAgreeOn(t *testing.T) {
	s, p := Scheme{Type: plugin.Classification, Classes: 4, OneVsOne: true}, []float64{0.1, 0.05, 0.6, 0.25}
	var decisions []float64
	for _, c := range s.contests() {
		decisions = append(decisions, math.Log(p[c.plus]/p[c.minus]))
	}
	v := s.verdict(decisions, Sigmoid{Slope: 1})
	for class := range p {
		check.Near(t, "a probability", math.Exp(v.LogProbs[class]), p[class], 1e-9)
	}
	check.Near(t, "the winner's margin", v.Decision, math.Log(0.6/0.25), 1e-12)
}

func TestCouplingMinimisesItsObjectiveWhenThePairsDisagree(t *testing.T) {
	beats := [][]float64{{0, 0.9, 0.3}, {0.1, 0, 0.8}, {0.7, 0.2, 0}}
	objective := func(p []float64) (total float64) {
		for i := range p {
			for j := range p {
				miss := beats[j][i]*p[i] - beats[i][j]*p[j]
				total += miss * miss
			}
		}
		return total
	}
	got := couple(beats)
	for a := 0.0; a <= 1; a += 0.005 {
		for b := 0.0; a+b <= 1; b += 0.005 {
			if other := []float64{a, b, 1 - a - b}; objective(other) < objective(got) {
				t.Fatalf("%v is better than %v", other, got)
			}
		}
	}
	check.Near(t, "the sum", floats.Sum(got), 1, 1e-12)
}

func TestProbabilitiesBreakATieOfVotes(t *testing.T) {
	// 1 beats 0, 0 beats 2 and 2 beats 1. Whoever wins clearly is the likeliest.
	s := Scheme{Type: plugin.Classification, Classes: 3, OneVsOne: true}
	for want, decisions := range [][]float64{{0.1, -3, 0.1}, {3, -0.1, 0.1}, {0.1, -0.1, 3}} {
		if got := s.verdict(decisions, Sigmoid{Slope: 1}).Label; got != want {
			t.Errorf("%v: got %d", decisions, got)
		}
	}
}

func TestCalibrationFindsTheTrueSigmoidAndNeverReversesIt(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, truth := range []Sigmoid{{0.3, 0}, {4, 0}, {-2, 0}, {2, -3}} {
		examples, decisions := make([]Example, 20000), make([][]float64, 20000)
		values, targets := make([]float64, len(examples)), make([]float64, len(examples))
		for i := range examples {
			if values[i] = 3 * rng.NormFloat64(); rng.Float64() < math.Exp(truth.logProb(values[i])) {
				examples[i].Label, targets[i] = 1, 1
			}
			decisions[i] = values[i : i+1]
		}
		got := Scheme{Type: plugin.Classification, Classes: 2}.calibrate(examples, decisions)
		if truth.Offset != 0 {
			got = logistic(values, targets, true)
		}
		check.Near(t, "the offset", got.Offset, truth.Offset, 0.15)
		if check.Near(t, "the slope", got.Slope, max(truth.Slope, 0), 0.05*math.Abs(truth.Slope)); got.Slope <= 0 {
			t.Errorf("the slope is %g", got.Slope)
		}
	}
}
