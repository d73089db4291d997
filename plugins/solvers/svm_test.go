package solvers

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/dataset"
)

// libsvmSet is a data set of testdata/libsvm.json, with the objectives that LIBSVM reached on it.
type libsvmSet struct {
	Name string
	// X and Y are the data. If they are missing, that is the first Rows of a real data set.
	Rows  int
	X     [][]float32
	Y     []float64
	Cases []struct {
		Kernel              string
		C, Gamma, Objective float64
	}
}

func (set libsvmSet) load(t *testing.T) (x [][]float32, y []float64) {
	t.Helper()
	if set.X != nil {
		return set.X, set.Y
	}
	file := check.Must(os.Open(check.Data(t, "libsvm/"+set.Name)))(t)
	defer func() { _ = file.Close() }()
	vectors := check.Must(dataset.ReadVectors(file, 0))(t)

	targets := vectors.Targets[:set.Rows]
	positiveClass := slices.Max(targets)
	for _, target := range targets {
		y = append(y, math.Copysign(1, target-positiveClass))
	}
	return vectors.Rows[:set.Rows], y
}

func TestSVMReachesLIBSVMsObjective(t *testing.T) {
	var reference struct{ Sets []libsvmSet }
	check.OK(t, json.Unmarshal(check.Must(os.ReadFile("testdata/libsvm.json"))(t), &reference))
	for _, set := range reference.Sets {
		t.Run(set.Name, func(t *testing.T) {
			t.Parallel()
			compareWithLIBSVM(t, set)
		})
	}
}

func compareWithLIBSVM(t *testing.T, set libsvmSet) {
	x, y := set.load(t)
	var s plugin.RemoteSolver
	var cold plugin.Solution
	worst := 0.0
	for i, c := range set.Cases {
		if i == 0 || c.Kernel != set.Cases[i-1].Kernel {
			options := "{}"
			if c.Kernel == "rbf" {
				options = fmt.Sprintf(`{"gamma": %g}`, c.Gamma)
			}
			s = onGram(t, "svm", "{}", gramOf(t, c.Kernel, options, x))
		}
		solveFrom := func(name string, start []float64) plugin.Solution {
			p := newProblem(y, c.C)
			p.Start = start
			got := solve(t, s, p)
			what := fmt.Sprintf("%s, C = %g, %s: objective", c.Kernel, c.C, name)
			check.Near(t, what, got.Objective, c.Objective, 1e-4*c.Objective)
			worst = max(worst, math.Abs(got.Objective/c.Objective-1))
			return got
		}

		// A search starts from the solution for another C.
		if i > 0 {
			solveFrom("from another C", cold.Weights)
		}
		cold = solveFrom("cold", nil)

		// A chain starts from a solution that lacks the last points.
		fewer := newProblem(y[:len(y)-5], c.C)
		fewer.Start = cold.Weights[:len(y)-5]
		solveFrom("from fewer points", append(solve(t, s, fewer).Weights, 0, 0, 0, 0, 0))
	}
	t.Logf("largest relative difference %.1e", worst)
}

func TestSVMSaysWhenItStopsEarly(t *testing.T) {
	x, y := blobs(newRand(1), 50, 3)
	s := onGram(t, "svm", `{"max_iterations": 3}`, gramOf(t, "rbf", "{}", x))
	got := solve(t, s, newProblem(y, 10))
	wantStop(t, "the SVM", got, plugin.StopIterationLimit)
	if got.Iterations != 3 {
		t.Errorf("got %d iterations, want 3", got.Iterations)
	}
	if got.Gap < 0.1 {
		t.Errorf("got the gap %g, want at least 0.1", got.Gap)
	}
}

func TestSVMHasASoundBiasWhenEveryAlphaIsAtItsBound(t *testing.T) {
	// Any bias near ±1 is optimal here, and the outlier would pull the interval's middle past 1.
	x := [][]float32{{-1}, {-2}, {-1.5}, {1}, {2}, {6}}
	y := []float64{-1, -1, -1, 1, 1, 1}
	gram := gramOf(t, "linear", "{}", x)
	got := solve(t, onGram(t, "svm", "{}", gram), newProblem(y, 1e-6))
	for i := range x {
		if margin := y[i] * decision(gram, got, i); margin <= 0 {
			t.Errorf("point %d has the margin %g, want a positive one", i, margin)
		}
	}
}

func TestTruncatedGramMatrixEqualsAFreshOne(t *testing.T) {
	x, y := blobs(newRand(2), 30, 3)
	gram := gramOf(t, "linear", "{}", x)
	want := solve(t, onGram(t, "svm", "{}", gram), newProblem(y, 1))

	dropped, _ := blobs(newRand(3), 12, 3)
	reused := onGram(t, "svm", "{}", gramOf(t, "linear", "{}", slices.Concat(x[:20], dropped)))
	check.OK(t, reused.Extend(t.Context(), 20, gram[20:]))
	got := solve(t, reused, newProblem(y, 1))
	if !slices.Equal(got.Weights, want.Weights) {
		t.Errorf("got the weights %v, want %v", got.Weights, want.Weights)
	}
}

func TestSVMRefusesMalformedProblems(t *testing.T) {
	s := onGram(t, "svm", "{}", gramOf(t, "linear", "{}", [][]float32{{1}, {2}}))
	for want, p := range map[string]plugin.Problem{
		"both classes":     newProblem([]float64{1, 1}, 1),
		"neither +1 nor":   newProblem([]float64{1, 0.5}, 1),
		"positive number":  newProblem([]float64{1, -1}, math.NaN()),
		"not among the 2":  newProblem([]float64{1, -1, 1}, 1),
		"differ in length": {Rows: []int{0, 1}},
	} {
		_, err := s.Solve(t.Context(), []plugin.Problem{p})
		check.Fails(t, err, want)
	}
	check.Fails(t, s.Extend(t.Context(), 3, nil), "cannot keep 3 of 2")
}
