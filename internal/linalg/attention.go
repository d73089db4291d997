package linalg

import (
	"math"
	"unsafe"
)

// Rows is a list of vectors of one length, which may lie anywhere in memory. For attention, each vector holds the keys
// and values of one token.
type Rows struct {
	width, count int
	// starts points to each vector. It is padded to a multiple of lanes with other valid pointers, so that the
	// kernels need no special case for the last few.
	starts []*float32
}

// NewRows refers to the given vectors without copying them. They must all have the same length, which must not be 0.
func NewRows(vectors [][]float32) Rows {
	// The spare capacity is the padding of any [Rows.Slice].
	r := Rows{count: len(vectors), starts: make([]*float32, roundUp(len(vectors), lanes)+lanes)}
	for i, v := range vectors {
		if len(v) != len(vectors[0]) {
			panic("linalg: rows differ in length")
		}
		r.width = len(v)
		r.starts[i] = &v[0]
	}
	for i := r.count; i < len(r.starts); i++ {
		r.starts[i] = r.starts[0]
	}
	r.starts = r.starts[:len(r.starts)-lanes]
	return r
}

// Slice returns the vectors from first up to end.
func (r Rows) Slice(first, end int) Rows {
	count := end - first
	return Rows{width: r.width, count: count, starts: r.starts[first : first+roundUp(count, lanes)]}
}

func (r Rows) row(i int) []float32 { return unsafe.Slice(r.starts[i], r.width) }

// NewScratch returns the working memory that [Rows.Attend] needs. One goroutine may use it for any number of calls.
func (r Rows) NewScratch() []float32 { return make([]float32, len(r.starts)) }

// Attend sets dst to softmax(scale·q·Kᵀ)·V, for one query of one head. Row i of K begins at keyOffset in vector i, and
// row i of V at valueOffset.
func (r Rows) Attend(dst, q []float32, keyOffset, valueOffset int, scale float32, scratch []float32) {
	r.AttendWithBias(dst, q, keyOffset, valueOffset, scale, nil, scratch)
}

// AttendWithBias is like [Rows.Attend], with softmax(scale·q·Kᵀ + bias). The bias is nil, or has a value for each row.
func (r Rows) AttendWithBias(dst, q []float32, keyOffset, valueOffset int, scale float32, bias, scratch []float32) {
	empty := len(r.starts) == 0 || len(q) == 0
	keysFit := keyOffset >= 0 && keyOffset+len(q) <= r.width
	valuesFit := valueOffset >= 0 && valueOffset+len(dst) <= r.width
	if empty || !keysFit || !valuesFit {
		panic("linalg: shape does not fit the rows")
	}

	scores := scratch[:len(r.starts)]
	active.dotRows(scores[:roundUp(r.count, 4)], q, r, keyOffset)
	for i, b := range bias {
		scores[i] += b / scale
	}
	exclude(scores[r.count:])

	// The softmax's division by the total comes last, where it applies to dst and not to every weight.
	weights := scores
	active.exp(weights, scores, scores, scale, -active.max(scores))
	active.weightedSum(dst, weights[:r.count], r, valueOffset)
	active.affine(dst, dst, dst, 1/active.sum(weights), 0)
}

// exclude gives some keys, or padding, the score −Inf, and so the weight 0.
func exclude(scores []float32) {
	for i := range scores {
		scores[i] = float32(math.Inf(-1))
	}
}
