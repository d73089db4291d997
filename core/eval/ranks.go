package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// ranker returns the values' ranks as a function of how many times each counts. A rank is the
// count of smaller values, and half that of equal ones.
func ranker(values []float64) func(times []float64) []float64 {
	sorted, order := slices.Clone(values), make([]int, len(values))
	floats.Argsort(sorted, order)
	return func(times []float64) []float64 {
		ranks, below := make([]float64, len(values)), 0.0
		for first, end := 0, 0; first < len(order); first = end {
			var equal float64
			for ; end < len(order) && (end == first || sorted[end] == sorted[first]); end++ {
				equal += times[order[end]]
			}
			for _, i := range order[first:end] {
				ranks[i] = below + equal/2
			}
			below += equal
		}
		return ranks
	}
}

// correlation is 0 where either side is constant.
func correlation(x, y, times []float64) float64 {
	r := stat.Correlation(x, y, times)
	if math.IsNaN(r) || math.IsInf(r, 0) || slices.Min(x) == slices.Max(x) || slices.Min(y) == slices.Max(y) {
		return 0
	}
	return r
}

// auc is the chance that a member ranks above another row, or ½ if there is no such pair.
func auc(member, ranks, times []float64) float64 {
	members, sum := floats.Dot(member, times), 0.0
	for i, rank := range ranks {
		sum += member[i] * times[i] * rank
	}
	if others := floats.Sum(times) - members; members*others > 0 {
		return (sum - members*members/2) / (members * others)
	}
	return 0.5
}
