package stats

import (
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestIntervalOfAnAccuracyIsTheBinomialOne(t *testing.T) {
	task, predicted := fromConfusion([]int{400, 100}, []int{100, 400})
	got := task.Sample(predicted).Mean()
	halfWidth := 1.96 * math.Sqrt(0.8*0.2/1000)
	check.Near(t, "the value", got.Value, 0.8, 1e-12)
	check.Near(t, "the low end", got.Low, 0.8-halfWidth, 0.003)
	check.Near(t, "the high end", got.High, 0.8+halfWidth, 0.003)
}

func TestDifferencesArePaired(t *testing.T) {
	// Ten more rows right is far inside either score's own interval, and yet clearly a gain.
	task, worse := fromConfusion([]int{400, 100}, []int{100, 400})
	better := slices.Clone(worse)
	copy(better[400:410], task.Gold[400:])

	got := task.Sample(better).Minus(task.Sample(worse))
	check.Near(t, "the difference", got.Value, 0.01, 1e-12)
	if got.Low <= 0.003 {
		t.Errorf("the low end is %g, want more than 0.003", got.Low)
	}
	if got.High >= 0.018 {
		t.Errorf("the high end is %g, want less than 0.018", got.High)
	}
}

func TestTakingTheMeanLeavesASamplePaired(t *testing.T) {
	task, predicted := fromConfusion([]int{8, 2}, []int{3, 7})
	a, b := task.Sample(predicted), task.Sample(predicted)
	a.Mean() // This must sort a copy of the resampled scores.
	if got := a.Minus(b); got != (Estimate{}) {
		t.Errorf("a classifier minus itself is %+v, want exactly 0", got)
	}
}
