package linalg

import (
	"math"
	"math/rand/v2"
	"testing"
)

// untouched fills memory that a kernel must not write to.
const untouched = 42

// eachImplementation runs a test on every set of kernels that this CPU supports.
func eachImplementation(t *testing.T, test func(t *testing.T, k *kernels, rng *rand.Rand)) {
	for _, k := range supported() {
		name := k.name
		if k.byteDotProducts {
			name += " with dot products"
		}
		t.Run(name, func(t *testing.T) { test(t, &k, newRand()) })
	}
}

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func fillRandom(rng *rand.Rand, x []float32) {
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
}

func randomVector(rng *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	fillRandom(rng, x)
	return x
}

func randomVectors(rng *rand.Rand, count, n int) [][]float32 {
	vectors := make([][]float32, count)
	for i := range vectors {
		vectors[i] = randomVector(rng, n)
	}
	return vectors
}

// within reports whether got is less than tolerance away from want. It is false if either is NaN.
func within(got float32, want, tolerance float64) bool {
	return math.Abs(float64(got)-want) < tolerance
}
