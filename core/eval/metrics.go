// Package eval owns metrics, baselines and intervals.
package eval

import (
	"math"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// confusion has what the metrics need of a confusion matrix: its diagonal and its margins.
type confusion struct {
	n                      float64
	right, gold, predicted []float64
}

func newConfusion(classes int) *confusion {
	return &confusion{right: make([]float64, classes), gold: make([]float64, classes), predicted: make([]float64, classes)}
}

func (c *confusion) add(gold, predicted int, weight float64) {
	c.n += weight
	c.gold[gold] += weight
	if c.predicted[predicted] += weight; gold == predicted {
		c.right[gold] += weight
	}
}

// ratio is 0 where it is undefined, as in scikit-learn.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

// metrics returns every metric by name. f1 is that of the last label.
func (c *confusion) metrics() map[string]float64 {
	var right, f1, f1Sum, present, chance, goldSquares, predictedSquares float64
	for k := range c.right {
		right += c.right[k]
		f1 = ratio(2*c.right[k], c.gold[k]+c.predicted[k])
		if f1Sum += f1; c.gold[k]+c.predicted[k] > 0 {
			present++
		}
		chance += c.gold[k] * c.predicted[k]
		goldSquares += c.gold[k] * c.gold[k]
		predictedSquares += c.predicted[k] * c.predicted[k]
	}
	return map[string]float64{
		"accuracy": ratio(right, c.n),
		"f1":       f1,
		"macro_f1": ratio(f1Sum, present),
		"mcc":      ratio(right*c.n-chance, math.Sqrt((c.n*c.n-goldSquares)*(c.n*c.n-predictedSquares))),
	}
}

// Task is evaluation data's true labels, and the metric that counts.
type Task struct {
	Gold    []int
	Classes int
	Metric  string
}

// Metrics returns every metric of the predictions, by name.
func (t Task) Metrics(predicted []int) map[string]float64 { return t.weighted(predicted, nil) }

// weighted counts each row as often as times says, or once if that is nil.
func (t Task) weighted(predicted []int, times []float64) map[string]float64 {
	c := newConfusion(t.Classes)
	for i, gold := range t.Gold {
		if times == nil {
			c.add(gold, predicted[i], 1)
		} else {
			c.add(gold, predicted[i], times[i])
		}
	}
	return c.metrics()
}

// Score returns the task's metric.
func (t Task) Score(predicted []int) float64 { return t.Metrics(predicted)[t.Metric] }

// Constant returns the score of the best answer that ignores the text.
func (t Task) Constant() float64 {
	best, predicted := math.Inf(-1), make([]int, len(t.Gold))
	for label := range t.Classes {
		for i := range predicted {
			predicted[i] = label
		}
		best = max(best, t.Score(predicted))
	}
	return best
}

// Nearest returns the label whose text has the largest cosine with the point: label similarity.
func Nearest(p plugin.Point, labels []plugin.Point) int {
	nearest, best := 0, math.Inf(-1)
	for i, l := range labels {
		if c := ratio(numeric.Dot(p.Vector, l.Vector), math.Sqrt(numeric.Dot(l.Vector, l.Vector))); c > best {
			nearest, best = i, c
		}
	}
	return nearest
}
