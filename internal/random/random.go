// Package random derives all of langkern's randomness from a seed, a purpose and a position, such as a chain and a
// step. Each combination has a stream of its own, so no draw depends on the order or the batches in which work is done.
// Start at [New].
package random

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Seed returns the seed for one purpose at one position. Any change to this function would change every trace.
func Seed(seed uint64, purpose string, position ...int) uint64 {
	key := binary.LittleEndian.AppendUint64(nil, seed)
	key = append(key, purpose...)
	key = append(key, 0) // this separates the purpose from the position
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

// Choose draws an index with a probability in proportion to its weight, given a uniform number u in [0, 1). It returns
// -1 if no weight is positive.
func Choose[T float32 | float64](weights []T, u float64) int {
	var total float64
	for _, w := range weights {
		total += float64(w)
	}
	// If rounding keeps remaining from falling below 0, the last positive weight is chosen.
	remaining := u * total
	chosen := -1
	for i, w := range weights {
		if w > 0 {
			chosen = i
			remaining -= float64(w)
			if remaining < 0 {
				break
			}
		}
	}
	return chosen
}
