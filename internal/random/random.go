// Package random derives all randomness from a seed, a purpose and a position, so that no draw
// depends on the order or the batches in which work is done.
package random

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Seed returns the seed for one purpose at one position. Traces depend on this mapping.
func Seed(seed uint64, purpose string, position ...int) uint64 {
	key := binary.LittleEndian.AppendUint64(nil, seed)
	key = append(append(key, purpose...), 0)
	for _, p := range position {
		key = binary.LittleEndian.AppendUint64(key, uint64(p))
	}
	sum := sha256.Sum256(key)
	return binary.LittleEndian.Uint64(sum[:])
}

// New returns a generator for one purpose at one position.
func New(seed uint64, purpose string, position ...int) *rand.Rand {
	return rand.New(rand.NewPCG(Seed(seed, purpose, position...), seed))
}

// Choose returns the index that u in [0, 1) selects in proportion to the weights, or -1 if none
// is positive.
func Choose[T float32 | float64](weights []T, u float64) int {
	var total float64
	for _, w := range weights {
		total += float64(w)
	}
	left, chosen := u*total, -1
	for i, w := range weights {
		if w > 0 {
			if chosen, left = i, left-float64(w); left < 0 {
				break
			}
		}
	}
	return chosen
}
