// Package stats has the statistics that results are reported with: metrics, baselines, confidence intervals and paired
// tests. It works on slices of numbers, and knows nothing of files or runs.
//
// Read metrics.go first, for how predictions are scored. bootstrap.go puts an interval on a score, and paired.go tests
// whether two scores differ.
package stats

import (
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

// Metrics lists the metrics of a type of task. The first is the default.
func Metrics(task contract.TaskType) []string {
	switch task {
	case contract.Regression:
		return []string{"pearson", "spearman"}
	case contract.OneClass:
		return []string{"auc"}
	}
	return []string{"accuracy", "f1", "macro_f1", "mcc"}
}

// TypeOf returns the type of task that a metric belongs to.
func TypeOf(metric string) contract.TaskType {
	for _, task := range []contract.TaskType{contract.Regression, contract.OneClass} {
		if slices.Contains(Metrics(task), metric) {
			return task
		}
	}
	return contract.Classification
}

// Task has the true answers for some evaluation rows, and the metric by which predictions for them are scored.
// Answers of every type are float64:
//
//	type            Gold                          a prediction
//	classification  the true label's index        a label's index
//	regression      the true value                a value
//	one-class       1 for a member, otherwise 0   any number that is larger for members
type Task struct {
	Type contract.TaskType
	Gold []float64
	// Classes is the number of labels.
	Classes int
	Metric  string
}

// Answer returns the part of a prediction that a [Task] scores: the label in classification, and otherwise the
// decision value.
func Answer(task contract.TaskType, label int, decision float64) float64 {
	if task == contract.Classification {
		return float64(label)
	}
	return decision
}

// Score returns the task's metric for some predictions, one for each row.
func (t Task) Score(predicted []float64) float64 {
	score := t.scorer(t.Metric, predicted)
	return score(t.unitWeights())
}

// Metrics returns every metric of the task's type for some predictions, by name.
func (t Task) Metrics(predicted []float64) map[string]float64 {
	scores := map[string]float64{}
	for _, metric := range Metrics(t.Type) {
		score := t.scorer(metric, predicted)
		scores[metric] = score(t.unitWeights())
	}
	return scores
}

// A scorer computes a metric of fixed predictions, with row i counted weights[i] times. A bootstrap resample is just
// another set of weights, so no row is ever copied or sorted again.
type scorer func(weights []float64) float64

// unitWeights counts each row once.
func (t Task) unitWeights() []float64 { return slices.Repeat([]float64{1}, len(t.Gold)) }

func (t Task) scorer(metric string, predicted []float64) scorer {
	if t.Type == contract.Classification {
		return func(weights []float64) float64 {
			return newConfusion(t.Classes, t.Gold, predicted, weights).metric(metric)
		}
	}
	goldOrder := newOrdering(t.Gold)
	predictedOrder := newOrdering(predicted)
	return func(weights []float64) float64 {
		switch metric {
		case "auc":
			return auc(t.Gold, predictedOrder.ranks(weights), weights)
		case "spearman":
			return correlation(goldOrder.ranks(weights), predictedOrder.ranks(weights), weights)
		}
		return correlation(t.Gold, predicted, weights)
	}
}
