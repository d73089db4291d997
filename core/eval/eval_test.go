package eval

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

// table returns the rows of a confusion matrix, given as counts[gold][predicted].
func table(counts ...[]int) (task Task, predicted []float64) {
	for gold, row := range counts {
		for label, n := range row {
			task.Gold, predicted = append(task.Gold, slices.Repeat([]float64{float64(gold)}, n)...), append(predicted, slices.Repeat([]float64{float64(label)}, n)...)
		}
	}
	task.Type, task.Classes, task.Metric = plugin.Classification, len(counts), "accuracy"
	return task, predicted
}

func TestMetricsFollowTheirDefinitions(t *testing.T) {
	const tn, fp, fn, tp = 3.0, 1.0, 2.0, 6.0
	task, predicted := table([]int{tn, fp}, []int{fn, tp})
	for name, want := range map[string]float64{
		"accuracy": 0.75,
		"f1":       2 * tp / (2*tp + fp + fn),
		"macro_f1": (2*tp/(2*tp+fp+fn) + 2*tn/(2*tn+fp+fn)) / 2,
		"mcc":      (tp*tn - fp*fn) / math.Sqrt((tp+fp)*(tp+fn)*(tn+fp)*(tn+fn)),
	} {
		check.Near(t, name, task.Metrics(predicted)[name], want, 1e-12)
	}
	for task.Metric = range task.Metrics(predicted) {
		want := map[string]float64{"accuracy": 8.0 / 12, "f1": 16.0 / 20, "macro_f1": 8.0 / 20, "mcc": 0}[task.Metric]
		check.Near(t, "the constant answer's "+task.Metric, task.Constant(), want, 1e-12)
	}
}

func TestIntervalOfAnAccuracyIsTheBinomialOne(t *testing.T) {
	task, predicted := table([]int{400, 100}, []int{100, 400})
	got, half := task.Sample(predicted).Mean(), 1.96*math.Sqrt(0.8*0.2/1000)
	check.Near(t, "the value", got.Value, 0.8, 1e-12)
	check.Near(t, "the low end", got.Low, 0.8-half, 0.003)
	check.Near(t, "the high end", got.High, 0.8+half, 0.003)
}

func TestDifferencesArePaired(t *testing.T) {
	// Ten more rows right is far inside either score's own interval, and yet clearly a gain.
	task, worse := table([]int{400, 100}, []int{100, 400})
	better := slices.Clone(worse)
	copy(better[400:410], task.Gold[400:])
	got := task.Sample(better).Less(task.Sample(worse))
	if math.Abs(got.Value-0.01) > 1e-12 || got.Low <= 0.003 || got.High >= 0.018 {
		t.Errorf("got %+v", got)
	}
}

func TestNearestGoesByCosine(t *testing.T) {
	if got, _ := Nearest(plugin.Point{Vector: []float32{1, 2}}, []plugin.Point{{Vector: []float32{50, 0}}, {Vector: []float32{0, 0.1}}}); got != 1 {
		t.Errorf("got label %d", got)
	}
}

func TestMetricsAgreeWithScikitLearnAndCountRepeatedRows(t *testing.T) {
	var reference struct {
		Cases []struct {
			Type            plugin.TaskType
			Gold, Predicted []float64
			Metrics         map[string]float64
		}
	}
	check.OK(t, json.Unmarshal(check.Must(os.ReadFile("testdata/metrics.json"))(t), &reference))
	for _, c := range reference.Cases {
		task := Task{Type: c.Type, Gold: c.Gold, Classes: 3}
		// A resample must score as if its rows had been written out.
		times, repeated, predicted := task.once(), task, slices.Concat(c.Predicted[5:], c.Predicted[30:])
		repeated.Gold = slices.Concat(c.Gold[5:], c.Gold[30:])
		clear(times[:5])
		copy(times[30:], slices.Repeat([]float64{2}, 10))
		for _, name := range Metrics(c.Type) {
			check.Near(t, name, task.Metrics(c.Predicted)[name], c.Metrics[name], 1e-12)
			check.Near(t, name+" of a resample", task.scorer(name, c.Predicted)(times), repeated.Metrics(predicted)[name], 1e-12)
		}
	}
	if len(reference.Cases) != 3 {
		t.Error("a type of task has no case")
	}
}
