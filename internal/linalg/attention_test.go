package linalg

import (
	"math/rand/v2"
	"testing"
)

func TestDotRowsAndWeightedSumMatchTheDefinition(t *testing.T) {
	const offset = 5
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for _, n := range []int{1, 16, 32, 48, 64, 128} {
			vectors := randomVectors(rng, 1+rng.IntN(20), offset+n)
			q := randomVector(rng, n)

			dots := make([]float32, roundUp(len(vectors), 4))
			k.dotRows(dots, q, NewRows(vectors), offset)
			for i, v := range vectors {
				if want := Dot(q, v[offset:]); !within(dots[i], want, 1e-4) {
					t.Fatalf("n=%d: dot product %d is %v, want %v", n, i, dots[i], want)
				}
			}

			weights := dots[:len(vectors)]
			sum := randomVector(rng, n) // the kernel must overwrite this
			k.weightedSum(sum, weights, NewRows(vectors), offset)
			for j, got := range sum {
				want := 0.0
				for i, v := range vectors {
					want += float64(weights[i]) * float64(v[offset+j])
				}
				if !within(got, want, 1e-3) {
					t.Fatalf("n=%d: value %d of the weighted sum is %v, want %v", n, j, got, want)
				}
			}
		}
	})
}
