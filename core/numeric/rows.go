package numeric

import (
	"math"
	"unsafe"
)

// Rows is a list of equally long vectors that lie anywhere in memory, such as the cached keys and
// values of the tokens that a position attends to.
type Rows struct {
	width, count int
	// starts repeats the first vector after the last, up to a multiple of lanes.
	starts []*float32
}

// NewRows refers to the given vectors without copying them. They must have one non-zero length.
func NewRows(vectors [][]float32) Rows {
	r := Rows{count: len(vectors), starts: make([]*float32, (len(vectors)+lanes-1)&^(lanes-1))}
	for i, v := range vectors {
		if len(v) != len(vectors[0]) {
			panic("numeric: rows differ in length")
		}
		r.width, r.starts[i] = len(v), &v[0]
	}
	for i := r.count; i < len(r.starts); i++ {
		r.starts[i] = r.starts[0]
	}
	return r
}

func (r Rows) row(i int) []float32 { return unsafe.Slice(r.starts[i], r.width) }

// Scratch returns the room that [Rows.Attend] needs.
func (r Rows) Scratch() []float32 { return make([]float32, len(r.starts)) }

// Attend sets dst to softmax(scale·q·Kᵀ)·V. In each vector, K's row begins at the index key, and V's at value.
func (r Rows) Attend(dst, q []float32, key, value int, scale float32, scratch []float32) {
	if len(r.starts) == 0 || len(q) == 0 || min(key, value) < 0 || key+len(q) > r.width || value+len(dst) > r.width {
		panic("numeric: shape does not fit the rows")
	}
	scratch = scratch[:len(r.starts)]
	weights := scratch[:r.count]
	active.dots(scratch[:(r.count+3)&^3], q, r, key)
	for i := len(weights); i < len(scratch); i++ {
		scratch[i] = float32(math.Inf(-1))
	}
	active.exp(scratch, scratch, scratch, scale, -active.largest(scratch))
	active.mix(dst, weights, r, value)
	active.affine(dst, dst, dst, 1/active.sum(scratch), 0)
}
