package stats

// This file has the metrics for regression and one-class tasks: two correlations, and the area under the ROC curve.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// ordering is some values, sorted once so that they can be ranked under many sets of weights.
type ordering struct {
	sorted []float64
	// rows[k] is the row that sorted[k] came from.
	rows []int
}

func newOrdering(values []float64) ordering {
	o := ordering{sorted: slices.Clone(values), rows: make([]int, len(values))}
	floats.Argsort(o.sorted, o.rows)
	return o
}

// ranks returns each row's midrank: the weight of all smaller values, plus half that of the equal ones, itself
// included. With unit weights, the values 7, 3, 7 have the ranks 2, 0.5, 2.
func (o ordering) ranks(weights []float64) []float64 {
	ranks := make([]float64, len(o.rows))
	below := 0.0
	for first := 0; first < len(o.rows); {
		end := first + 1
		for end < len(o.rows) && o.sorted[end] == o.sorted[first] {
			end++
		}
		tied := o.rows[first:end]

		var equal float64
		for _, row := range tied {
			equal += weights[row]
		}
		for _, row := range tied {
			ranks[row] = below + equal/2
		}
		below += equal
		first = end
	}
	return ranks
}

// correlation is Pearson's r, or 0 if either side is constant. On ranks it is Spearman's ρ.
func correlation(x, y, weights []float64) float64 {
	r := stat.Correlation(x, y, weights)
	if math.IsNaN(r) || math.IsInf(r, 0) || isConstant(x) || isConstant(y) {
		return 0
	}
	return r
}

func isConstant(values []float64) bool { return slices.Min(values) == slices.Max(values) }

// auc is the area under the ROC curve, computed from the Mann-Whitney U statistic. It is the chance that a random
// member ranks above a random non-member, with a tie counted as half. It is ½ if either group is empty.
func auc(isMember, ranks, weights []float64) float64 {
	var rankSum float64
	for i, rank := range ranks {
		rankSum += isMember[i] * weights[i] * rank
	}
	members := floats.Dot(isMember, weights)
	others := floats.Sum(weights) - members
	if members*others > 0 {
		return (rankSum - members*members/2) / (members * others)
	}
	return 0.5
}
