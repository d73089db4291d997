package eval

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/internal/random"
)

const resamples = 2000

// Estimate is a value with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Mean returns the mean score of some runs' predictions. The interval is a percentile bootstrap
// over the evaluation rows, so it says how much the choice of rows matters, not the choice of seed.
func (t Task) Mean(runs ...[]int) Estimate { return t.Difference(runs, nil) }

// Difference returns a's mean score less b's. Both are scored on the same resampled rows.
func (t Task) Difference(a, b [][]int) Estimate {
	mean := func(runs [][]int, times []float64) (total float64) {
		for _, predicted := range runs {
			total += t.weighted(predicted, times)[t.Metric]
		}
		return ratio(total, float64(len(runs)))
	}
	values := make([]float64, resamples)
	numeric.Parallel(resamples, func(r int) {
		rng, times := random.New(0, "bootstrap", r), make([]float64, len(t.Gold))
		for range times {
			times[rng.IntN(len(times))]++
		}
		values[r] = mean(a, times) - mean(b, times)
	})
	slices.Sort(values)
	return Estimate{
		Value: mean(a, nil) - mean(b, nil),
		Low:   stat.Quantile(0.025, stat.Empirical, values, nil),
		High:  stat.Quantile(0.975, stat.Empirical, values, nil),
	}
}
