package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/internal/check"
)

func cases[T any](t *testing.T, path string) []T {
	t.Helper()
	var file struct{ Cases []T }
	check.OK(t, json.Unmarshal(check.Must(os.ReadFile(path))(t), &file))
	if len(file.Cases) == 0 {
		t.Fatal(path + " has no cases")
	}
	return file.Cases
}

func fit(t *testing.T, train, test string, sets ...string) (f runner.Fitted) {
	t.Helper()
	predictions := filepath.Join(t.TempDir(), "predictions.jsonl")
	cmd := langkern(t, "fit", train, "--test", test, "--predictions", predictions)
	for _, set := range sets {
		cmd.Args = append(cmd.Args, "--set", set)
	}
	cmd.Stderr = t.Output()
	check.OK(t, json.Unmarshal(check.Must(cmd.Output())(t), &f))
	for line := range strings.Lines(string(check.Must(os.ReadFile(predictions))(t))) {
		var p runner.VectorPrediction
		check.OK(t, json.Unmarshal([]byte(line), &p))
		f.Predictions = append(f.Predictions, p)
	}
	return f
}

type machineCase struct {
	Sets                              []string
	Train, Test                       string
	Objective                         *float64
	SupportVectors                    int `json:"support_vectors"`
	Decisions, Predictions, Variances []float64
}

func TestMachinesAgreeWithScikitLearn(t *testing.T) {
	for _, c := range cases[machineCase](t, "testdata/machines.json") {
		// With every point as a landmark, nystrom is exact on the training points, and so in its
		// objective and in f; only its variance lacks what the landmarks cannot express.
		onFeatures := append([]string{"kernel={plugin: nystrom, kernel: {plugin: rbf, gamma: 0.3}}"}, c.Sets[1:]...)
		for form, sets := range map[string][]string{"exact": c.Sets, "features": onFeatures} {
			t.Run(form+" "+strings.Join(c.Sets[2:], " "), func(t *testing.T) {
				t.Parallel()
				got := fit(t, check.File(t, t.TempDir(), "train", c.Train), check.File(t, t.TempDir(), "test", c.Test), sets...)
				if len(got.Predictions) != max(len(c.Decisions), len(c.Predictions)) || got.Stop != "converged" || (c.SupportVectors > 0 && got.SupportVectors != c.SupportVectors) {
					t.Fatalf("got %+v", got)
				}
				if c.Objective != nil {
					check.Near(t, "the objective", got.Objective, *c.Objective, 1e-6*max(*c.Objective, -*c.Objective))
				}
				for i, p := range got.Predictions {
					if c.Decisions != nil {
						check.Near(t, fmt.Sprint("decision ", i), p.Decision, c.Decisions[i], 5e-4)
					}
					if c.Predictions != nil {
						check.Near(t, fmt.Sprint("prediction ", i), p.Prediction, c.Predictions[i], 0)
					}
					if c.Variances != nil && form == "exact" {
						check.Near(t, fmt.Sprint("variance ", i), *p.Variance, c.Variances[i], 1e-9)
					}
				}
			})
		}
	}
}

func TestTheSearchChoosesAmongKernelsAsSeparateSearchesWould(t *testing.T) {
	train := check.File(t, t.TempDir(), "train", cases[machineCase](t, "testdata/machines.json")[0].Train)
	var alone []runner.Fitted
	gammas := []string{"30", "0.1", "3"}
	for _, gamma := range gammas {
		alone = append(alone, fit(t, train, train, "kernel.gamma="+gamma, "search.c0=[100, 1000]"))
	}
	best := slices.IndexFunc(alone, func(f runner.Fitted) bool {
		return !slices.ContainsFunc(alone, func(other runner.Fitted) bool { return *other.HeldOut > *f.HeldOut })
	})
	got := fit(t, train, train, "search.kernel.gamma=["+strings.Join(gammas, ",")+"]", "search.c0=[100, 1000]")
	if best == 0 || fmt.Sprint(got.Kernel["gamma"]) != gammas[best] || got.Objective != alone[best].Objective || *got.HeldOut != *alone[best].HeldOut {
		t.Errorf("chose %+v, and the best alone was number %d", got.Kernel, best)
	}
}

func TestLargeMethodsComeWithinAPointOfTheExactSVM(t *testing.T) {
	train, test := check.Data(t, "libsvm/a1a.t"), check.Data(t, "libsvm/a1a")
	exact := cases[struct{ Accuracy float64 }](t, "testdata/adult.json")[0].Accuracy
	for _, set := range []string{"solver.plugin=falkon", "kernel.plugin=nystrom"} {
		got := fit(t, train, test, set)
		if t.Logf("%s: accuracy %.4f, exact %.4f", set, *got.Accuracy, exact); got.Rows != 30956 || *got.Accuracy < exact-0.01 || got.Stop != "converged" {
			t.Errorf("%d rows, %s", got.Rows, got.Stop)
		}
	}
}
