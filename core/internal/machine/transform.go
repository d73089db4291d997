package machine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/internal/contract"
)

// FeatureTransform turns an embedder's output into features. It first combines a pair's two vectors into one,
// and then maps x to Weight·Scale·(x − Mean), coordinate by coordinate.
type FeatureTransform struct {
	// Pair is one of the Pair constants, or empty for single texts.
	Pair   string  `json:"pair,omitempty"`
	Weight float64 `json:"weight"`
	// Mean and Scale are nil if the block is not standardised.
	Mean  []float64 `json:"mean,omitempty"`
	Scale []float64 `json:"scale,omitempty"`
}

// Standardize says how a block is scaled once it has been centred. Either way, the mean square length of its
// training vectors becomes 1.
type Standardize string

const (
	// StandardizeBlock scales all coordinates by one factor. Use it for an embedding: a coordinate that hardly
	// varies among the seeds would otherwise become huge on a text that is unlike them.
	StandardizeBlock Standardize = "block"
	// StandardizeCoordinates gives every coordinate the same variance. Use it for measures in different units.
	// A coordinate that never varies is scaled as under [StandardizeBlock].
	StandardizeCoordinates Standardize = "coordinates"
)

// splitsPairs reports whether a pair's two texts are embedded separately.
func (t FeatureTransform) splitsPairs() bool { return pairForms[t.Pair] != nil }

// embedderInputs returns the items as the embedder gets them. If pairs are split, there are two for each.
func (t FeatureTransform) embedderInputs(items []contract.Item) []contract.Item {
	if !t.splitsPairs() {
		return items
	}
	var inputs []contract.Item
	for _, item := range items {
		inputs = append(inputs, contract.Item{Text: item.Text}, contract.Item{Text: item.Text2})
	}
	return inputs
}

// itemEmbedding returns item i's vector and flags, given the embeddings of the embedderInputs.
func (t FeatureTransform) itemEmbedding(embeddings []contract.Embedding, i int) ([]float32, Flags) {
	if !t.splitsPairs() {
		e := embeddings[i]
		return e.Vector, Flags{Truncated: e.Truncated, Unreadable: e.Unreadable}
	}
	first, second := embeddings[2*i], embeddings[2*i+1]
	flags := Flags{
		Truncated:  first.Truncated || second.Truncated,
		Unreadable: first.Unreadable || second.Unreadable,
	}
	return pairForms[t.Pair](first.Vector, second.Vector), flags
}

// standardize sets Mean and Scale from the training vectors.
func (t *FeatureTransform) standardize(how Standardize, vectors [][]float32) {
	width := len(vectors[0])
	t.Mean = make([]float64, width)
	variances := make([]float64, width)
	varying := 0.0
	column := make([]float64, len(vectors))
	for j := range width {
		for i, vector := range vectors {
			column[i] = float64(vector[j])
		}
		if slices.Min(column) == slices.Max(column) {
			t.Mean[j] = column[0] // A computed mean could be rounded, and leave a tiny variance.
			continue
		}
		t.Mean[j], variances[j] = stat.PopMeanVariance(column, nil)
		varying++
	}

	total := floats.Sum(variances)
	if total == 0 {
		total = 1
	}
	t.Scale = make([]float64, width)
	for j, variance := range variances {
		if how == StandardizeCoordinates && variance > 0 {
			t.Scale[j] = 1 / math.Sqrt(variance*varying)
		} else {
			t.Scale[j] = 1 / math.Sqrt(total)
		}
	}
}

// appendTransformed appends Weight·Scale·(vector − Mean) to dst.
func (t FeatureTransform) appendTransformed(dst, vector []float32) []float32 {
	for j, x := range vector {
		value := float64(x)
		if t.Mean != nil {
			value = (value - t.Mean[j]) * t.Scale[j]
		}
		dst = append(dst, float32(t.Weight*value))
	}
	return dst
}
