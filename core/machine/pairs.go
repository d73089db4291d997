package machine

import (
	"slices"

	"github.com/langkern/langkern/core/numeric"
)

// The ways to make one vector of a pair.
const (
	PairDifference = "difference"
	PairAbsolute   = "absolute"
	PairProduct    = "product"
	PairCosine     = "cosine"
	PairConcat     = "concat"
	// PairJoint leaves it to an embedder that reads both texts at once.
	PairJoint = "joint"
)

// pairForms make one vector of the first text's u and the second's v.
var pairForms = map[string]func(u, v []float32) []float32{
	PairDifference: eachCoordinate(func(u, v float32) float32 { return v - u }), // Eq. 10
	PairAbsolute:   eachCoordinate(func(u, v float32) float32 { return max(v-u, u-v) }),
	PairProduct:    eachCoordinate(func(u, v float32) float32 { return u * v }),
	PairConcat:     func(u, v []float32) []float32 { return slices.Concat(u, v) },
	PairCosine: func(u, v []float32) []float32 {
		u, v = slices.Clone(u), slices.Clone(v)
		numeric.Normalize(u)
		numeric.Normalize(v)
		return []float32{float32(numeric.Dot(u, v))}
	},
}

func eachCoordinate(f func(u, v float32) float32) func(u, v []float32) []float32 {
	return func(u, v []float32) []float32 {
		out := make([]float32, len(u))
		for i := range out {
			out[i] = f(u[i], v[i])
		}
		return out
	}
}
