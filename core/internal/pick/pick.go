// Package pick chooses the texts that are most worth labelling. A run uses it to pick the judge's questions, and
// langkern review to pick a person's.
//
// The most doubtful texts are often alike, or are outliers, so an answer about one says little about any other. This
// package therefore prefers a doubtful text that is near many other doubtful ones, and far from those that have been
// asked about. It treats the classifier's errors as a Gaussian process, and greedily takes the text whose answer would
// remove the most variance.
package pick

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// shortlistSize is how many of the most doubtful candidates are weighed against each other.
	shortlistSize = 200
	// roundSize is how many are taken from one shortlist.
	roundSize = 20
	// mostAsked is how many of the latest texts that were asked about are allowed for. It bounds the time.
	mostAsked = 200
	// noise is the variance of one answer, where that of the process is 1.
	noise = 0.5
)

// Pool is a list of texts, which are known by their indices.
type Pool struct {
	// Margin returns the lead of a text's likeliest label over the next, which is from 0 to about 1.
	Margin func(i int) float64
	// Cosine compares two texts' centred vectors.
	Cosine func(i, j int) float64
}

// Best returns count of the candidates, with the best first. It returns them all if there are fewer. asked has the
// texts that have been asked about, with the latest last.
func (p Pool) Best(candidates, asked []int, count int) []int {
	margins := make(map[int]float64, len(candidates))
	for _, i := range candidates {
		margins[i] = p.Margin(i)
	}
	left := slices.Clone(candidates)
	slices.SortStableFunc(left, func(a, b int) int { return cmp.Compare(margins[a], margins[b]) })

	var picked []int
	for len(picked) < min(count, len(candidates)) {
		known := slices.Concat(asked, picked)
		known = known[max(0, len(known)-mostAsked):]
		shortlist := left[:min(len(left), shortlistSize)]
		round := p.pickRound(shortlist, known, min(roundSize, count-len(picked), len(shortlist)))

		picked = append(picked, round...)
		left = slices.DeleteFunc(left, func(i int) bool { return slices.Contains(round, i) })
	}
	return picked
}

func (p Pool) pickRound(shortlist, known []int, count int) []int {
	process := p.newProcess(slices.Concat(shortlist, known))
	for j := range known {
		process.observe(len(shortlist) + j)
	}
	doubts := make([]float64, len(shortlist))
	for j, i := range shortlist {
		doubts[j] = math.Exp(-2 * p.Margin(i))
	}

	var picked []int
	gains := make([]float64, len(shortlist))
	for range count {
		for j, i := range shortlist {
			gains[j] = doubts[j] * process.varianceRemoved(j, doubts)
			if slices.Contains(picked, i) {
				gains[j] = -1
			}
		}
		best := floats.MaxIdx(gains)
		process.observe(best)
		picked = append(picked, shortlist[best])
	}
	return picked
}

// process is the covariance matrix of the classifier's errors on some texts.
type process [][]float64

func (p Pool) newProcess(texts []int) process {
	covariance := make(process, len(texts))
	for a, i := range texts {
		covariance[a] = make([]float64, len(texts))
		for b, j := range texts[:a+1] {
			covariance[a][b] = math.Exp(2 * (p.Cosine(i, j) - 1))
			covariance[b][a] = covariance[a][b]
		}
	}
	return covariance
}

// observe conditions the process on an answer about text j.
func (covariance process) observe(j int) {
	column := slices.Clone(covariance[j])
	for a, row := range covariance {
		floats.AddScaled(row, -column[a]/(column[j]+noise), column)
	}
}

// varianceRemoved returns how much an answer about text j would lower a weighted sum of the first texts' variances.
func (covariance process) varianceRemoved(j int, weights []float64) float64 {
	var sum float64
	for a, weight := range weights {
		sum += weight * covariance[j][a] * covariance[j][a]
	}
	return sum / (covariance[j][j] + noise)
}
