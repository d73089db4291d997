package engine

import (
	"math"

	"github.com/langkern/langkern/internal/linalg"
)

// attentionShape describes multi-head attention. If kvHeads is less than heads, it is grouped-query attention: each
// run of heads/kvHeads query heads shares one head of keys and values.
type attentionShape struct {
	heads, kvHeads, headDim int
}

// qDim is the length of one token's queries, for all heads.
func (s attentionShape) qDim() int { return s.heads * s.headDim }

// kvDim is the length of one token's keys, for all heads. Its values have the same length.
func (s attentionShape) kvDim() int { return s.kvHeads * s.headDim }

// attend computes softmax(q·Kᵀ/√headDim)·V for one head of one token. queries and out have the length qDim, and only
// that head's part of each is used.
//
// kv has a row for each token that is attended to. In each row, the keys begin at kvOffset and the values follow them.
func (s attentionShape) attend(head int, out, queries []float32, kv linalg.Rows, kvOffset int, scratch []float32) {
	kvHead := head / (s.heads / s.kvHeads)
	keyOffset := kvOffset + kvHead*s.headDim
	valueOffset := keyOffset + s.kvDim()
	scale := float32(1 / math.Sqrt(float64(s.headDim)))

	start, end := head*s.headDim, (head+1)*s.headDim
	kv.Attend(out[start:end], queries[start:end], keyOffset, valueOffset, scale, scratch)
}
