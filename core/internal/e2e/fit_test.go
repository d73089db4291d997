package e2e

// These tests are of langkern fit, which fits a kernel machine to vectors in LIBSVM's format. The expected values
// come from scikit-learn, and tools/reference/machines.py records them.

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/internal/check"
)

// referenceCase is a problem in testdata/machines.json, with scikit-learn's solution. A field that does not apply to
// the solver is left empty.
type referenceCase struct {
	// Sets are overrides. The first chooses the kernel.
	Sets []string
	// Train and Test are the contents of files.
	Train string
	Test  string

	Objective      *float64
	SupportVectors int `json:"support_vectors"`
	Decisions      []float64
	Predictions    []float64
	Variances      []float64
}

// readCases returns the cases of a file that tools/reference wrote.
func readCases[T any](t *testing.T, path string) []T {
	t.Helper()
	var file struct{ Cases []T }
	check.OK(t, json.Unmarshal([]byte(readFile(t, path)), &file))
	if len(file.Cases) == 0 {
		t.Fatalf("got no cases in %s, want some", path)
	}
	return file.Cases
}

// runFit runs langkern fit, and returns its report with its predictions for the test file.
func runFit(t *testing.T, trainFile, testFile string, sets ...string) runner.Fitted {
	t.Helper()
	predictionsFile := filepath.Join(t.TempDir(), "predictions.jsonl")
	args := []string{"fit", trainFile, "--test", testFile, "--predictions", predictionsFile}
	cmd := langkern(t, withSets(args, sets...)...)
	cmd.Stderr = t.Output()
	output := check.Must(cmd.Output())(t)

	var fitted runner.Fitted
	check.OK(t, json.Unmarshal(output, &fitted))
	for line := range strings.Lines(readFile(t, predictionsFile)) {
		var prediction runner.VectorPrediction
		check.OK(t, json.Unmarshal([]byte(line), &prediction))
		fitted.Predictions = append(fitted.Predictions, prediction)
	}
	return fitted
}

func TestMachinesAgreeWithScikitLearn(t *testing.T) {
	t.Parallel()
	for _, reference := range readCases[referenceCase](t, "testdata/machines.json") {
		name := strings.Join(reference.Sets[2:], " ")
		t.Run("exact "+name, func(t *testing.T) {
			t.Parallel()
			wantReferenceSolution(t, reference)
		})

		// With every point as a landmark, nystrom is exact on the training points, and so in its objective and
		// its decision values. Only its variance differs, since that lacks what the landmarks cannot express.
		const nystrom = "kernel={plugin: nystrom, kernel: {plugin: rbf, gamma: 0.3}}"
		onFeatures := reference
		onFeatures.Sets = append([]string{nystrom}, reference.Sets[1:]...)
		onFeatures.Variances = nil
		t.Run("features "+name, func(t *testing.T) {
			t.Parallel()
			wantReferenceSolution(t, onFeatures)
		})
	}
}

// wantReferenceSolution fits a case's problem, and expects its solution.
func wantReferenceSolution(t *testing.T, want referenceCase) {
	t.Helper()
	dir := t.TempDir()
	got := runFit(t, check.File(t, dir, "train", want.Train), check.File(t, dir, "test", want.Test), want.Sets...)
	if rows := max(len(want.Decisions), len(want.Predictions)); len(got.Predictions) != rows {
		t.Fatalf("got %d predictions, want %d", len(got.Predictions), rows)
	}

	check.Equal(t, "why the solver stopped", got.Stop, "converged")
	if want.SupportVectors > 0 {
		check.Equal(t, "the support vectors", got.SupportVectors, want.SupportVectors)
	}
	if want.Objective != nil {
		check.Near(t, "the objective", got.Objective, *want.Objective, 1e-6*math.Abs(*want.Objective))
	}
	for i, row := range got.Predictions {
		if want.Decisions != nil {
			check.Near(t, fmt.Sprint("decision ", i), row.Decision, want.Decisions[i], 5e-4)
		}
		if want.Predictions != nil {
			check.Near(t, fmt.Sprint("prediction ", i), row.Prediction, want.Predictions[i], 0)
		}
		if want.Variances != nil {
			check.Near(t, fmt.Sprint("variance ", i), *row.Variance, want.Variances[i], 1e-9)
		}
	}
}

func TestTheSearchChoosesAmongKernelsAsSeparateSearchesWould(t *testing.T) {
	t.Parallel()
	const searchC = "search.c0=[100, 1000]"
	train := check.File(t, t.TempDir(), "train", readCases[referenceCase](t, "testdata/machines.json")[0].Train)
	gammas := []string{"30", "0.1", "3"}

	var best runner.Fitted
	var bestGamma string
	for i, gamma := range gammas {
		alone := runFit(t, train, train, "kernel.gamma="+gamma, searchC)
		if i == 0 || *alone.HeldOut > *best.HeldOut {
			best = alone
			bestGamma = gamma
		}
	}
	// Otherwise a search that always chose its first kernel would pass.
	wantNotEqual(t, "the best gamma of the separate searches", bestGamma, gammas[0])

	got := runFit(t, train, train, "search.kernel.gamma=["+strings.Join(gammas, ",")+"]", searchC)
	check.Equal(t, "the chosen gamma", fmt.Sprint(got.Kernel["gamma"]), bestGamma)
	check.Equal(t, "the objective", got.Objective, best.Objective)
	check.Equal(t, "the held-out score", *got.HeldOut, *best.HeldOut)
}

func TestLargeMethodsComeWithinAPointOfTheExactSVM(t *testing.T) {
	t.Parallel()
	// The data set's test file is the larger of its two, so that one is used for training.
	train := check.Data(t, "libsvm/a1a.t")
	test := check.Data(t, "libsvm/a1a")
	exact := readCases[struct{ Accuracy float64 }](t, "testdata/adult.json")[0].Accuracy
	for _, set := range []string{"solver.plugin=falkon", "kernel.plugin=nystrom"} {
		t.Run(set, func(t *testing.T) {
			got := runFit(t, train, test, set)
			t.Logf("accuracy %.4f, exact %.4f", *got.Accuracy, exact)
			check.Equal(t, "the training rows", got.Rows, 30956)
			wantAtLeast(t, "the accuracy", *got.Accuracy, exact-0.01)
			check.Equal(t, "why the solver stopped", got.Stop, "converged")
		})
	}
}
