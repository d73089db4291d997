package engine

import (
	"math"

	"github.com/langkern/langkern/core/numeric"
)

// heads describes multi-head attention. Each group of count/shared query heads reads one key head.
type heads struct {
	count, shared, size int
}

// attend sets out to softmax(q·Kᵀ/√size)·V for each head. Each row of the context holds one
// position's keys from index keys on, followed by its values.
func (h heads) attend(out, queries []float32, context numeric.Rows, keys int) {
	weights := make([]float32, context.Len())
	scale := float32(1 / math.Sqrt(float64(h.size)))
	for head := range h.count {
		key := keys + head/(h.count/h.shared)*h.size
		context.Dots(weights, queries[head*h.size:][:h.size], key)
		numeric.Softmax(weights, scale)
		context.Mix(out[head*h.size:][:h.size], weights, key+h.shared*h.size)
	}
}
