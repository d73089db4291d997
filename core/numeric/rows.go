package numeric

import "unsafe"

// Rows is a list of equally long vectors that lie anywhere in memory, such as the cached keys and
// values of the tokens that a position attends to.
type Rows struct {
	width  int
	starts []*float32
}

// NewRows refers to the given vectors without copying them. They must have one non-zero length.
func NewRows(vectors [][]float32) Rows {
	r := Rows{starts: make([]*float32, len(vectors))}
	for i, v := range vectors {
		if len(v) != len(vectors[0]) {
			panic("numeric: rows differ in length")
		}
		r.width, r.starts[i] = len(v), &v[0]
	}
	return r
}

// Len returns the number of vectors.
func (r Rows) Len() int { return len(r.starts) }

func (r Rows) row(i int) []float32 { return unsafe.Slice(r.starts[i], r.width) }

// Dots sets dst[i] to the dot product of q with the part of vector i that begins at offset.
func (r Rows) Dots(dst, q []float32, offset int) {
	r.check(len(dst), len(q), offset)
	active.dots(dst, q, r, offset)
}

// Mix sets dst to the weighted sum of the parts of the vectors that begin at offset.
func (r Rows) Mix(dst, weights []float32, offset int) {
	r.check(len(weights), len(dst), offset)
	active.mix(dst, weights, r, offset)
}

func (r Rows) check(count, length, offset int) {
	if count == 0 || count != len(r.starts) || length == 0 || offset < 0 || offset+length > r.width {
		panic("numeric: shape does not fit the rows")
	}
}
