package head

// This file chooses the widths of a layer's two kernels. The usual ones suit the embeddings of single texts, where
// two unrelated texts have a cosine near 0. Other features need narrower ones, or 20 corrections would move every text.
//
// The texts that a model will be used on are not known. So its examples and the user's own texts stand in for them.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	usualBroadGamma = 2
	usualSharpGamma = 4
	// mostNarrowing keeps γ small enough for cosines in float32.
	mostNarrowing = 5000
)

func (h *Head) gammasFor(labelled []Labelled, directions [][]float32) (broad, sharp float64) {
	var own, mistakes [][]float32
	for i, l := range labelled {
		if !l.hasNewLabel() { // The texts of a new label are meant to be alike.
			own = append(own, directions[i])
		}
		if l.isMistake() {
			mistakes = append(mistakes, directions[i])
		}
	}
	own = Sample(own)
	examples := vectorsOf(Sample(h.examples))

	crowding := max(crowdingOf(own, own), crowdingOf(own, examples), crowdingOf(examples, examples))
	reach := reachOf(mistakes, slices.Concat(own, examples))
	return usualBroadGamma * min(crowding, mostNarrowing), usualSharpGamma * min(max(crowding, reach), mostNarrowing)
}

// crowdingOf returns a factor for γ, which is above 1 if many pairs of texts have nearly the same direction. They do
// when there are only a few features, such as a model's surprisal.
func crowdingOf(rows, columns [][]float32) float64 {
	const share, usualGap = 0.005, 0.12
	all := slices.DeleteFunc(slices.Concat(cosines(rows, columns)...), func(c float64) bool { return c > nearlySame })
	if len(all) == 0 {
		return 1
	}
	slices.Sort(all)
	gap := 1 - all[len(all)-1-int(share*float64(len(all)))]
	return math.Pow(max(1, usualGap/gap), 2)
}

// reachOf returns a factor for γ, which is above 1 if some text is near many mistakes at once. Their corrections would
// add up there. That happens with the features of pairs, where all pairs of similar texts look much alike.
func reachOf(mistakes, texts [][]float32) float64 {
	if len(mistakes) == 0 {
		return 1
	}
	// A few mistakes cannot add up to much, so they are averaged as if there were more, and further away.
	const fewest = 12
	sample := Sample(mistakes)
	means := make([]float64, len(texts))
	for _, row := range cosines(sample, texts) {
		for i, cosine := range row {
			if cosine <= nearlySame {
				means[i] += kernel(cosine, usualSharpGamma) / float64(max(len(sample), fewest))
			}
		}
	}

	// The limit is for up to 20 mistakes. More of them add up to more, but partly cancel.
	const usualMean, usualCount = 0.06, 20
	growth := math.Sqrt(max(1, float64(len(mistakes))/usualCount))
	return math.Pow(max(1, growth*floats.Max(means)/usualMean), 3)
}
