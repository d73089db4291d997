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
	scratch, scale := context.Scratch(), float32(1/math.Sqrt(float64(h.size)))
	for head := range h.count {
		key := keys + head/(h.count/h.shared)*h.size
		context.Attend(out[head*h.size:][:h.size], queries[head*h.size:][:h.size], key, key+h.shared*h.size, scale, scratch)
	}
}
