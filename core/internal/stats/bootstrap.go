package stats

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/random"
)

// resamples is the number of bootstrap resamples.
const resamples = 2000

// Estimate is a value with its 95% confidence interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Sample has the scores of one classifier's repeats, on the evaluation rows and on bootstrap resamples of them.
// The resamples depend only on the number of rows, so any two samples of one task are paired.
type Sample struct {
	// Scores has each repeat's score on the rows as they are.
	Scores []float64

	rows int
	// resampled has the mean score over the repeats, for each resample.
	resampled []float64
	// correct has, for each row, the share of repeats that predicted its label. It is nil outside classification.
	correct []float64
}

// Sample scores some repeats, each of which has a prediction for every row.
func (t Task) Sample(repeats ...[]float64) Sample {
	s := Sample{rows: len(t.Gold), resampled: t.resampledScores(repeats)}
	for _, predicted := range repeats {
		s.Scores = append(s.Scores, t.Score(predicted))
	}
	if t.Type == contract.Classification {
		s.correct = t.shareCorrect(repeats)
	}
	return s
}

func (t Task) resampledScores(repeats [][]float64) []float64 {
	var scorers []scorer
	for _, predicted := range repeats {
		scorers = append(scorers, t.scorer(t.Metric, predicted))
	}

	const batchSize = 250
	means := make([]float64, resamples)
	linalg.Parallel(resamples/batchSize, func(batch int) {
		weights := make([]float64, len(t.Gold))
		for i := batch * batchSize; i < (batch+1)*batchSize; i++ {
			drawResample(weights, i)
			for _, score := range scorers {
				means[i] += score(weights)
			}
			means[i] /= float64(len(repeats))
		}
	})
	return means
}

// drawResample draws as many rows as there are, with replacement, and sets each row's weight to the number of times
// that it was drawn. The same index always gives the same resample.
func drawResample(weights []float64, index int) {
	rng := random.New(0, "bootstrap", index)
	clear(weights)
	for range weights {
		weights[rng.IntN(len(weights))]++
	}
}

func (t Task) shareCorrect(repeats [][]float64) []float64 {
	shares := make([]float64, len(t.Gold))
	for row, gold := range t.Gold {
		for _, predicted := range repeats {
			if predicted[row] == gold {
				shares[row]++
			}
		}
		shares[row] /= float64(len(repeats))
	}
	return shares
}

// Mean returns the mean score over the repeats, with a percentile bootstrap interval. The interval assumes that the
// rows are independent draws from the data of interest. It shows how much the choice of rows matters, and not how
// much the random seed does.
func (s Sample) Mean() Estimate {
	return withPercentileInterval(s.meanScore(), slices.Clone(s.resampled))
}

// Minus returns the difference between two mean scores on the same rows, with a paired percentile bootstrap interval.
// Like that of [Sample.Mean], the interval ignores the random seed. The one from [BootstrapTest] does not.
func (s Sample) Minus(other Sample) Estimate {
	return withPercentileInterval(s.meanScore()-other.meanScore(), subtract(s.resampled, other.resampled))
}

// WithoutRows drops what only [McNemar] needs. What is left takes the same memory for any number of rows.
func (s Sample) WithoutRows() Sample {
	s.correct = nil
	return s
}

func (s Sample) meanScore() float64 { return stat.Mean(s.Scores, nil) }

// subtract returns a − b as a new slice.
func subtract(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }

// withPercentileInterval sorts resampled in place.
func withPercentileInterval(value float64, resampled []float64) Estimate {
	slices.Sort(resampled)
	return Estimate{
		Value: value,
		Low:   stat.Quantile(0.025, stat.Empirical, resampled, nil),
		High:  stat.Quantile(0.975, stat.Empirical, resampled, nil),
	}
}
