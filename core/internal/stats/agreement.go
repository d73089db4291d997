package stats

import "gonum.org/v1/gonum/stat"

// Agreement takes the labels that several classifiers gave to the same rows. Entry [a][b] of its result is the share
// of rows on which classifiers a and b agree. It is not corrected for chance.
func Agreement(labels [][]int) [][]float64 {
	shares := make([][]float64, len(labels))
	for a := range labels {
		for b := range labels {
			same := 0.0
			for row, label := range labels[a] {
				if label == labels[b][row] {
					same++
				}
			}
			shares[a] = append(shares[a], same/float64(len(labels[a])))
		}
	}
	return shares
}

// MeanAgreement returns the mean of an [Agreement] over all pairs of different classifiers. It needs at least two.
func MeanAgreement(shares [][]float64) float64 {
	var pairs []float64
	for a, row := range shares {
		pairs = append(pairs, row[:a]...)
	}
	return stat.Mean(pairs, nil)
}
