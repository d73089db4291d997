package eval

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

const resamples = 2000

// Estimate is a value with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Sample is how some repeats score on the evaluation rows, and on resamples of them. All samples of
// one task use the same resamples, so any two are paired.
type Sample struct {
	// Scores has one for each repeat.
	Scores []float64
	rows   int
	// resampled has the mean over repeats on each resample.
	resampled []float64
	// right has, in classification, the share of repeats that got each row right.
	right []float64
}

// Sample scores the predictions of some repeats.
func (t Task) Sample(runs ...[]float64) Sample {
	s := Sample{rows: len(t.Gold), resampled: make([]float64, resamples)}
	var scorers []func([]float64) float64
	for _, predicted := range runs {
		scorers, s.Scores = append(scorers, t.scorer(t.Metric, predicted)), append(s.Scores, t.Score(predicted))
	}
	const batch = 250
	numeric.Parallel(resamples/batch, func(b int) {
		times := make([]float64, s.rows)
		for r := b * batch; r < (b+1)*batch; r++ {
			rng := random.New(0, "bootstrap", r)
			clear(times)
			for range times {
				times[rng.IntN(len(times))]++
			}
			for _, scorer := range scorers {
				s.resampled[r] += scorer(times)
			}
			s.resampled[r] /= float64(len(runs))
		}
	})
	for i := 0; i < s.rows && t.Type == plugin.Classification; i++ {
		right := 0.0
		for _, predicted := range runs {
			if predicted[i] == t.Gold[i] {
				right++
			}
		}
		s.right = append(s.right, right/float64(len(runs)))
	}
	return s
}

// Mean returns the mean score. The interval is a percentile bootstrap over the evaluation rows, so
// it says how much the choice of rows matters, not the choice of seed.
func (s Sample) Mean() Estimate {
	return percentiles(stat.Mean(s.Scores, nil), slices.Clone(s.resampled))
}

// Less returns the mean score less another's, with the same kind of interval as [Sample.Mean].
func (s Sample) Less(other Sample) Estimate {
	return percentiles(stat.Mean(s.Scores, nil)-stat.Mean(other.Scores, nil), s.differences(other))
}

func (s Sample) differences(other Sample) []float64 {
	return floats.SubTo(make([]float64, resamples), s.resampled, other.resampled)
}

func percentiles(value float64, resampled []float64) Estimate {
	slices.Sort(resampled)
	return Estimate{value, stat.Quantile(0.025, stat.Empirical, resampled, nil), stat.Quantile(0.975, stat.Empirical, resampled, nil)}
}
