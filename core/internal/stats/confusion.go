package stats

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// confusion has the parts of a confusion matrix that the metrics need: its diagonal and its marginal totals.
// Each slice has a count for each label.
type confusion struct {
	correct, gold, predicted []float64
}

func newConfusion(classes int, gold, predicted, weights []float64) confusion {
	counts := make([]float64, 3*classes) // This runs for every resample, so it allocates only once.
	c := confusion{
		correct:   counts[:classes],
		gold:      counts[classes : 2*classes],
		predicted: counts[2*classes:],
	}
	for i, weight := range weights {
		c.gold[int(gold[i])] += weight
		c.predicted[int(predicted[i])] += weight
		if gold[i] == predicted[i] {
			c.correct[int(gold[i])] += weight
		}
	}
	return c
}

// metric returns a metric by name. For "f1", the last label is the positive one.
func (c confusion) metric(name string) float64 {
	switch name {
	case "f1":
		return c.f1(len(c.correct) - 1)
	case "macro_f1":
		return c.macroF1()
	case "mcc":
		return c.matthews()
	}
	return ratio(floats.Sum(c.correct), floats.Sum(c.gold))
}

// f1 is the harmonic mean of one label's precision and recall.
func (c confusion) f1(label int) float64 {
	return ratio(2*c.correct[label], c.gold[label]+c.predicted[label])
}

// macroF1 is the mean F1 of the labels that occur, either as the truth or as a prediction.
func (c confusion) macroF1() float64 {
	var sum, occurring float64
	for label := range c.correct {
		sum += c.f1(label)
		if c.gold[label]+c.predicted[label] > 0 {
			occurring++
		}
	}
	return ratio(sum, occurring)
}

// matthews is the Matthews correlation coefficient, in its form for any number of labels.
func (c confusion) matthews() float64 {
	n := floats.Sum(c.gold)
	correct := floats.Sum(c.correct)
	covariance := correct*n - floats.Dot(c.gold, c.predicted)
	goldVariance := n*n - floats.Dot(c.gold, c.gold)
	predictedVariance := n*n - floats.Dot(c.predicted, c.predicted)
	return ratio(covariance, math.Sqrt(goldVariance*predictedVariance))
}

// ratio is a/b, or 0 if b is 0. scikit-learn does the same for an undefined metric.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

// ClassScore says how well one label is predicted.
type ClassScore struct {
	// Rows counts those that truly have the label.
	Rows      int     `json:"rows"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
}

// ByClass returns a score for each label of a classification.
func (t Task) ByClass(predicted []float64) []ClassScore {
	c := newConfusion(t.Classes, t.Gold, predicted, t.unitWeights())
	scores := make([]ClassScore, t.Classes)
	for label := range scores {
		scores[label] = ClassScore{
			Rows:      int(c.gold[label]),
			Precision: ratio(c.correct[label], c.predicted[label]),
			Recall:    ratio(c.correct[label], c.gold[label]),
			F1:        c.f1(label),
		}
	}
	return scores
}
