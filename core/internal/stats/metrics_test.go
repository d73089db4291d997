package stats

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// fromConfusion returns a task and predictions with the confusion matrix counts[gold][predicted].
func fromConfusion(counts ...[]int) (task Task, predicted []float64) {
	task = Task{Type: contract.Classification, Classes: len(counts), Metric: "accuracy"}
	for gold, row := range counts {
		for label, n := range row {
			for range n {
				task.Gold = append(task.Gold, float64(gold))
				predicted = append(predicted, float64(label))
			}
		}
	}
	return task, predicted
}

// readReference reads answers that tools/reference/machines.py got from scikit-learn and SciPy.
func readReference(t *testing.T, path string, into any) {
	t.Helper()
	data := check.Must(os.ReadFile(path))(t)
	check.OK(t, json.Unmarshal(data, into))
}

func TestMetricsFollowTheirDefinitions(t *testing.T) {
	const tn, fp, fn, tp = 3.0, 1.0, 2.0, 6.0
	task, predicted := fromConfusion([]int{tn, fp}, []int{fn, tp})
	for name, want := range map[string]float64{
		"accuracy": 0.75,
		"f1":       2 * tp / (2*tp + fp + fn),
		"macro_f1": (2*tp/(2*tp+fp+fn) + 2*tn/(2*tn+fp+fn)) / 2,
		"mcc":      (tp*tn - fp*fn) / math.Sqrt((tp+fp)*(tp+fn)*(tn+fp)*(tn+fn)),
	} {
		check.Near(t, name, task.Metrics(predicted)[name], want, 1e-12)
	}
}

func TestMacroF1LeavesOutALabelThatNeverOccurs(t *testing.T) {
	task, predicted := fromConfusion([]int{2, 0, 0}, []int{0, 2, 0}, []int{0, 0, 0})
	check.Near(t, "macro F1", task.Metrics(predicted)["macro_f1"], 1, 0)
}

func TestMetricsAgreeWithScikitLearnAndCountRepeatedRows(t *testing.T) {
	var reference struct {
		Cases []struct {
			Type            contract.TaskType
			Gold, Predicted []float64
			Metrics         map[string]float64
		}
	}
	readReference(t, "testdata/metrics.json", &reference)
	if len(reference.Cases) != 3 {
		t.Errorf("got %d cases, want one for each of the 3 types of task", len(reference.Cases))
	}
	for _, c := range reference.Cases {
		task := Task{Type: c.Type, Gold: c.Gold, Classes: 3}

		// This resample drops the first 5 rows and has the last 10 twice. It must score as if it were written out.
		weights := task.unitWeights()
		clear(weights[:5])
		copy(weights[30:], slices.Repeat([]float64{2}, 10))
		writtenOut := task
		writtenOut.Gold = slices.Concat(c.Gold[5:], c.Gold[30:])
		wantResampled := writtenOut.Metrics(slices.Concat(c.Predicted[5:], c.Predicted[30:]))

		for _, name := range Metrics(c.Type) {
			check.Near(t, name, task.Metrics(c.Predicted)[name], c.Metrics[name], 1e-12)
			check.Near(t, name+" of a resample", task.scorer(name, c.Predicted)(weights), wantResampled[name], 1e-12)
		}
	}
}

func TestEachMetricKnowsItsTypeOfTask(t *testing.T) {
	for _, want := range []contract.TaskType{contract.Classification, contract.Regression, contract.OneClass} {
		for _, metric := range Metrics(want) {
			if got := TypeOf(metric); got != want {
				t.Errorf("%s is of %s, want %s", metric, got, want)
			}
		}
	}
}

func TestAnAnswerIsALabelOnlyInClassification(t *testing.T) {
	check.Near(t, "the answer in classification", Answer(contract.Classification, 2, 0.5), 2, 0)
	check.Near(t, "the answer in regression", Answer(contract.Regression, 2, 0.5), 0.5, 0)
	check.Near(t, "the answer with one class", Answer(contract.OneClass, 2, 0.5), 0.5, 0)
}

func TestTiedValuesShareAMidrank(t *testing.T) {
	got := newOrdering([]float64{7, 3, 7}).ranks([]float64{1, 1, 1})
	if want := []float64{2, 0.5, 2}; !slices.Equal(got, want) {
		t.Errorf("got the ranks %v, want %v", got, want)
	}
}

func TestAUCCountsATieAsHalf(t *testing.T) {
	// Of the four pairs of a member and another row, three are in order and one is tied.
	task := Task{Type: contract.OneClass, Gold: []float64{0, 0, 1, 1}, Metric: "auc"}
	check.Near(t, "the AUC", task.Score([]float64{1, 2, 2, 3}), 3.5/4, 1e-12)
}

func TestAnUndefinedMetricIsThatOfChance(t *testing.T) {
	regression := Task{Type: contract.Regression, Gold: []float64{1, 2, 3}}
	for name, got := range regression.Metrics([]float64{0.1, 0.1, 0.1}) {
		check.Near(t, name+" of a constant prediction", got, 0, 0)
	}
	onlyMembers := Task{Type: contract.OneClass, Gold: []float64{1, 1}, Metric: "auc"}
	check.Near(t, "the AUC without other rows", onlyMembers.Score([]float64{1, 2}), 0.5, 0)
}

func TestAgreementIsTheShareOfEqualLabels(t *testing.T) {
	got := Agreement([][]int{{0, 1, 2, 2}, {0, 1, 1, 2}, {1, 1, 0, 0}})
	want := [][]float64{{1, 0.75, 0.25}, {0.75, 1, 0.25}, {0.25, 0.25, 1}}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
