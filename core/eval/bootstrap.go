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
func (t Task) Mean(runs ...[]float64) Estimate { return t.Difference(runs, nil) }

// Difference returns a's mean score less b's. Both are scored on the same resampled rows.
func (t Task) Difference(a, b [][]float64) Estimate {
	mean := func(runs [][]float64) func(times []float64) float64 {
		var scorers []func([]float64) map[string]float64
		for _, predicted := range runs {
			scorers = append(scorers, t.scorer(predicted))
		}
		return func(times []float64) (total float64) {
			for _, scorer := range scorers {
				total += scorer(times)[t.Metric]
			}
			return ratio(total, float64(len(runs)))
		}
	}
	meanA, meanB := mean(a), mean(b)
	values := make([]float64, resamples)
	numeric.Parallel(resamples, func(r int) {
		rng, times := random.New(0, "bootstrap", r), make([]float64, len(t.Gold))
		for range times {
			times[rng.IntN(len(times))]++
		}
		values[r] = meanA(times) - meanB(times)
	})
	slices.Sort(values)
	return Estimate{
		Value: meanA(t.once()) - meanB(t.once()),
		Low:   stat.Quantile(0.025, stat.Empirical, values, nil),
		High:  stat.Quantile(0.975, stat.Empirical, values, nil),
	}
}
