package nn

import (
	"cmp"
	"errors"
	"math"

	"github.com/langkern/langkern/internal/linalg"
)

// Attention describes multi-head attention. If KVHeads is less than Heads, it is grouped-query attention: each run of
// Heads/KVHeads query heads shares one head of keys and values.
type Attention struct {
	Heads, KVHeads, HeadDim int
}

// NewAttention checks the shape. Where kvHeads or headDim is 0, it takes the usual value.
func NewAttention(s Sizes, kvHeads, headDim int) (Attention, error) {
	a := Attention{Heads: s.Heads, KVHeads: cmp.Or(kvHeads, s.Heads), HeadDim: cmp.Or(headDim, s.HiddenSize/s.Heads)}
	validGroups := a.KVHeads >= 1 && a.Heads%a.KVHeads == 0
	validHeadDim := a.HeadDim >= 1 && a.HeadDim <= maxHeadDim && (headDim != 0 || s.HiddenSize%s.Heads == 0)
	if !validGroups || !validHeadDim {
		return a, errors.New("config.json has attention heads that do not fit together")
	}
	return a, nil
}

// QDim is the length of one token's queries, for all heads.
func (a Attention) QDim() int { return a.Heads * a.HeadDim }

// KVDim is the length of one token's keys, for all heads. Its values have the same length.
func (a Attention) KVDim() int { return a.KVHeads * a.HeadDim }

// scale is what a query's dot product with a key is multiplied by.
func (a Attention) scale() float32 { return float32(1 / math.Sqrt(float64(a.HeadDim))) }

// attended is what one token attends to.
type attended struct {
	// rows has a row for each token. In each, the keys begin at offset and the values follow them.
	rows   linalg.Rows
	offset int
	// bias is nil, or is added to the score of each row.
	bias []float32
}

// attend computes softmax(q·Kᵀ/√HeadDim + bias)·V for one head of one token. queries and out have the length QDim, and
// only that head's part of each is used.
func (a Attention) attend(head int, out, queries []float32, to attended, scratch []float32) {
	kvHead := head / (a.Heads / a.KVHeads)
	keyOffset := to.offset + kvHead*a.HeadDim
	valueOffset := keyOffset + a.KVDim()

	start, end := head*a.HeadDim, (head+1)*a.HeadDim
	to.rows.AttendWithBias(out[start:end], queries[start:end], keyOffset, valueOffset, a.scale(), to.bias, scratch)
}
