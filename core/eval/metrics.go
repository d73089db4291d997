// Package eval owns metrics, baselines and intervals.
package eval

import (
	"math"
	"slices"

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

// Metrics lists those of a type of task, the default first.
func Metrics(task plugin.TaskType) []string {
	switch task {
	case plugin.Regression:
		return []string{"pearson", "spearman"}
	case plugin.OneClass:
		return []string{"auc"}
	}
	return []string{"accuracy", "f1", "macro_f1", "mcc"}
}

// Task is evaluation data's true answers, and the metric that counts.
//
// In classification an answer is a label's index, and in regression a value. With one class the
// truth is 1 for a member and 0 for any other, and a prediction is a number that is larger for members.
type Task struct {
	Type    plugin.TaskType
	Gold    []float64
	Classes int
	Metric  string
}

// Metrics returns every metric of the predictions, by name.
func (t Task) Metrics(predicted []float64) map[string]float64 { return t.scorer(predicted)(t.once()) }

func (t Task) once() []float64 { return slices.Repeat([]float64{1}, len(t.Gold)) }

// scorer returns the metrics as a function of how many times each row counts.
func (t Task) scorer(predicted []float64) func(times []float64) map[string]float64 {
	if t.Type == plugin.Classification {
		return func(times []float64) map[string]float64 {
			c := newConfusion(t.Classes)
			for i, gold := range t.Gold {
				c.add(int(gold), int(predicted[i]), times[i])
			}
			return c.metrics()
		}
	}
	goldRanks, predictedRanks := ranker(t.Gold), ranker(predicted)
	return func(times []float64) map[string]float64 {
		if t.Type == plugin.OneClass {
			return map[string]float64{"auc": auc(t.Gold, predictedRanks(times), times)}
		}
		return map[string]float64{"pearson": correlation(t.Gold, predicted, times), "spearman": correlation(goldRanks(times), predictedRanks(times), times)}
	}
}

// Score returns the task's metric.
func (t Task) Score(predicted []float64) float64 { return t.Metrics(predicted)[t.Metric] }

// Constant returns the score of the best answer that ignores the text.
func (t Task) Constant() float64 {
	best := math.Inf(-1)
	for label := range t.Classes {
		best = max(best, t.Score(slices.Repeat([]float64{float64(label)}, len(t.Gold))))
	}
	return best
}

// Nearest is label similarity: it returns the label whose text has the largest cosine with the
// point, and that cosine.
func Nearest(p plugin.Point, labels []plugin.Point) (nearest int, cosine float64) {
	cosine, length := math.Inf(-1), numeric.Dot(p.Vector, p.Vector)
	for i, l := range labels {
		if c := ratio(numeric.Dot(p.Vector, l.Vector), math.Sqrt(length*numeric.Dot(l.Vector, l.Vector))); c > cosine {
			nearest, cosine = i, c
		}
	}
	return nearest, cosine
}
