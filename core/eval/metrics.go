// Package eval owns metrics, baselines, intervals and paired tests.
package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// confusion has what the metrics need of a confusion matrix: its diagonal and its margins.
type confusion struct {
	right, gold, predicted []float64
}

func newConfusion(classes int, gold, predicted, times []float64) confusion {
	cells := make([]float64, 3*classes)
	c := confusion{cells[:classes], cells[classes : 2*classes], cells[2*classes:]}
	for i, weight := range times {
		c.gold[int(gold[i])] += weight
		if c.predicted[int(predicted[i])] += weight; gold[i] == predicted[i] {
			c.right[int(gold[i])] += weight
		}
	}
	return c
}

// ratio is 0 where it is undefined, as in scikit-learn.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

func (c confusion) f1(k int) float64 { return ratio(2*c.right[k], c.gold[k]+c.predicted[k]) }

// metric returns one by name. f1 is that of the last label.
func (c confusion) metric(name string) float64 {
	n, right := floats.Sum(c.gold), floats.Sum(c.right)
	switch name {
	case "f1":
		return c.f1(len(c.right) - 1)
	case "macro_f1":
		var sum, present float64
		for k := range c.right {
			if sum += c.f1(k); c.gold[k]+c.predicted[k] > 0 {
				present++
			}
		}
		return ratio(sum, present)
	case "mcc":
		return ratio(right*n-floats.Dot(c.gold, c.predicted), math.Sqrt((n*n-floats.Dot(c.gold, c.gold))*(n*n-floats.Dot(c.predicted, c.predicted))))
	}
	return ratio(right, n)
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

// TypeOf returns the type of task that a metric belongs to.
func TypeOf(metric string) plugin.TaskType {
	for _, task := range []plugin.TaskType{plugin.Regression, plugin.OneClass} {
		if slices.Contains(Metrics(task), metric) {
			return task
		}
	}
	return plugin.Classification
}

// Answer is what a metric takes of a prediction.
func Answer(task plugin.TaskType, label int, decision float64) float64 {
	if task == plugin.Classification {
		return float64(label)
	}
	return decision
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
func (t Task) Metrics(predicted []float64) map[string]float64 {
	out := map[string]float64{}
	for _, metric := range Metrics(t.Type) {
		out[metric] = t.scorer(metric, predicted)(t.once())
	}
	return out
}

func (t Task) once() []float64 { return slices.Repeat([]float64{1}, len(t.Gold)) }

// scorer returns a metric as a function of how many times each row counts.
func (t Task) scorer(metric string, predicted []float64) func(times []float64) float64 {
	if t.Type == plugin.Classification {
		return func(times []float64) float64 { return newConfusion(t.Classes, t.Gold, predicted, times).metric(metric) }
	}
	goldRanks, predictedRanks := ranker(t.Gold), ranker(predicted)
	return func(times []float64) float64 {
		switch metric {
		case "auc":
			return auc(t.Gold, predictedRanks(times), times)
		case "spearman":
			return correlation(goldRanks(times), predictedRanks(times), times)
		}
		return correlation(t.Gold, predicted, times)
	}
}

// Score returns the task's metric.
func (t Task) Score(predicted []float64) float64 { return t.scorer(t.Metric, predicted)(t.once()) }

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

// Agreement returns, for each two classifiers, the share of rows that they give the same label.
func Agreement(labels [][]int) [][]float64 {
	out := make([][]float64, len(labels))
	for a := range labels {
		for b := range labels {
			same := 0.0
			for i, label := range labels[a] {
				if label == labels[b][i] {
					same++
				}
			}
			out[a] = append(out[a], same/float64(len(labels[a])))
		}
	}
	return out
}
