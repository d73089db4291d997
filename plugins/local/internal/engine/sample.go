package engine

import (
	"slices"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/random"
)

// Sampling is greedy below this temperature, where nearly all the probability is on the likeliest token anyway.
const minTemperature = 1e-6

// validTemperature is false for a negative number, and for NaN.
func validTemperature(temperature float64) bool { return temperature >= 0 }

// sample returns the token that a uniform number u in [0, 1) selects. It applies the temperature, then top-k, and then
// top-p, in the order of transformers.
func sample(logits []float32, s plugin.Sampling, u float64) int32 {
	if s.Temperature < minTemperature {
		return topK(logits, 1)[0]
	}
	scale := float32(1 / s.Temperature)
	if !s.Truncated() {
		probs := slices.Clone(logits)
		linalg.Softmax(probs, scale)
		return int32(choose(probs, u))
	}

	k := len(logits)
	if s.TopK > 0 {
		k = min(k, s.TopK)
	}
	ids := topK(logits, k)
	probs := make([]float32, k)
	for i, id := range ids {
		probs[i] = logits[id]
	}
	linalg.Softmax(probs, scale)
	if s.TopP > 0 && s.TopP < 1 {
		probs = topP(probs, s.TopP)
	}
	return ids[choose(probs, u)]
}

// choose returns the index that u selects. It is 0 if no probability is positive, as when the logits are NaN.
func choose(probs []float32, u float64) int { return max(0, random.Choose(probs, u)) }

// topP returns the shortest prefix of probs whose sum is at least p. They must be sorted, largest first.
func topP(probs []float32, p float64) []float32 {
	n, total := 0, 0.0
	for n < len(probs) && total < p {
		total += float64(probs[n])
		n++
	}
	return probs[:n]
}

// topK returns the IDs of the k largest logits, largest first. A tie goes to the lower ID.
//
// It does not sort the whole vocabulary. It collects candidates until it has 2k, and then keeps the better half. From
// then on, a token is a candidate only if it beats the worst of those that were kept.
func topK(logits []float32, k int) []int32 {
	largestFirst := func(a, b int32) int {
		switch {
		case logits[a] > logits[b]:
			return -1
		case logits[a] < logits[b]:
			return 1
		}
		return int(a - b)
	}

	candidates := make([]int32, 0, 2*k)
	pruned := false
	var worstKept float32
	for id, logit := range logits {
		if pruned && logit <= worstKept {
			continue
		}
		candidates = append(candidates, int32(id))
		if len(candidates) == 2*k {
			slices.SortFunc(candidates, largestFirst)
			candidates = candidates[:k]
			worstKept = logits[candidates[k-1]]
			pruned = true
		}
	}
	slices.SortFunc(candidates, largestFirst)
	return candidates[:k]
}
