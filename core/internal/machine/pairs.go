package machine

import (
	"slices"

	"github.com/langkern/langkern/internal/linalg"
)

// These are the ways to turn a pair of texts into one vector.
const (
	PairDifference = "difference"
	PairAbsolute   = "absolute"
	PairProduct    = "product"
	PairCosine     = "cosine"
	PairConcat     = "concat"
	// PairJoint is for an embedder that reads both texts at once, and so gives one vector itself.
	PairJoint = "joint"
)

// pairForms has the functions that combine u, the first text's vector, with v, the second's.
var pairForms = map[string]func(u, v []float32) []float32{
	PairDifference: elementwise(func(u, v float32) float32 { return v - u }), // This is the paper's Eq. 10.
	PairAbsolute:   elementwise(func(u, v float32) float32 { return max(v-u, u-v) }),
	PairProduct:    elementwise(func(u, v float32) float32 { return u * v }),
	PairConcat:     func(u, v []float32) []float32 { return slices.Concat(u, v) },
	PairCosine: func(u, v []float32) []float32 {
		u, v = slices.Clone(u), slices.Clone(v)
		linalg.Normalize(u)
		linalg.Normalize(v)
		return []float32{float32(linalg.Dot(u, v))}
	},
}

func elementwise(f func(u, v float32) float32) func(u, v []float32) []float32 {
	return func(u, v []float32) []float32 {
		out := make([]float32, len(u))
		for i := range out {
			out[i] = f(u[i], v[i])
		}
		return out
	}
}
