package engine

import (
	"math"

	"github.com/langkern/langkern/core/numeric"
)

// heads describes multi-head attention. Each group of count/shared query heads reads one key head.
type heads struct {
	count, shared, size int
}

// attend sets one head's part of out to softmax(q·Kᵀ/√size)·V. Each row of the context holds one
// position's keys from index keys on, followed by its values.
func (h heads) attend(head int, out, queries []float32, context numeric.Rows, keys int, scratch []float32) {
	key, scale := keys+head/(h.count/h.shared)*h.size, float32(1/math.Sqrt(float64(h.size)))
	context.Attend(out[head*h.size:][:h.size], queries[head*h.size:][:h.size], key, key+h.shared*h.size, scale, scratch)
}
