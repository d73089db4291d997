package stats

import (
	"math"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestTheConstantBaselineTakesTheBestLabel(t *testing.T) {
	task, _ := fromConfusion([]int{3, 1}, []int{2, 6})
	scores := map[string]float64{"accuracy": 8.0 / 12, "f1": 16.0 / 20, "macro_f1": 8.0 / 20, "mcc": 0}
	for metric, want := range scores {
		task.Metric = metric
		check.Near(t, "the constant answer's "+metric, task.Constant(), want, 1e-12)
	}
}

func TestNearestGoesByCosine(t *testing.T) {
	labels := []contract.Point{{Vector: []float32{50, 0}}, {Vector: []float32{0, 0.1}}}
	got, cosine := Nearest(contract.Point{Vector: []float32{1, 2}}, labels)
	if got != 1 {
		t.Errorf("got label %d, want 1", got)
	}
	check.Near(t, "the cosine", cosine, 2/math.Sqrt(5), 1e-6)
}

func TestAZeroVectorIsNearestToTheFirstLabel(t *testing.T) {
	labels := []contract.Point{{Vector: []float32{1, 0}}, {Vector: []float32{0, 1}}}
	got, cosine := Nearest(contract.Point{Vector: []float32{0, 0}}, labels)
	if got != 0 {
		t.Errorf("got label %d, want 0", got)
	}
	check.Near(t, "the cosine", cosine, 0, 0)
}
