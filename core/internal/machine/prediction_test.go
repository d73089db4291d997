package machine

import (
	"fmt"
	"math"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestOneVsRestNormalisesItsSigmoids(t *testing.T) {
	scheme := Scheme{Type: contract.Classification, Classes: 3}
	got := scheme.predict([]float64{-2, math.Log(3), 0}, Sigmoid{Slope: 1})
	check.Equal(t, "the label", got.Label, 1)
	wantSlice(t, "the margins", got.Margins, -2, 0, -math.Log(3))
	check.Near(t, "the second probability", math.Exp(got.LogProbs[1]), 0.75/(0.75+0.5+1/(1+math.Exp(2))), 1e-12)
}

func TestCouplingRecoversProbabilitiesThatThePairsAgreeOn(t *testing.T) {
	scheme := Scheme{Type: contract.Classification, Classes: 4, OneVsOne: true}
	want := []float64{0.1, 0.05, 0.6, 0.25}
	var decisions []float64
	for _, problem := range scheme.binaryProblems() {
		decisions = append(decisions, math.Log(want[problem.positive]/want[problem.negative]))
	}
	got := scheme.predict(decisions, Sigmoid{Slope: 1})
	for class := range want {
		check.Near(t, "a probability", math.Exp(got.LogProbs[class]), want[class], 1e-9)
	}
	check.Near(t, "the winner's margin", got.Decision, math.Log(0.6/0.25), 1e-12)
}

func TestProbabilitiesBreakATieOfVotes(t *testing.T) {
	// 1 beats 0, 0 beats 2 and 2 beats 1. The class that wins clearly is the likeliest.
	scheme := Scheme{Type: contract.Classification, Classes: 3, OneVsOne: true}
	for want, decisions := range [][]float64{{0.1, -3, 0.1}, {3, -0.1, 0.1}, {0.1, -0.1, 3}} {
		got := scheme.predict(decisions, Sigmoid{Slope: 1})
		check.Equal(t, fmt.Sprint("the label for ", decisions), got.Label, want)
	}
}
