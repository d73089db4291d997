// Package numeric has the vector functions that the author of a kernel or an embedder needs. They are the ones that
// the built-in plugins use, and they use the CPU's vector instructions where it has them.
package numeric

import "github.com/langkern/langkern/internal/linalg"

// Dot returns the dot product of two vectors, which must have the same length. The products are exact, and are summed
// in float64.
func Dot(a, b []float32) float64 { return linalg.Dot(a, b) }

// Normalize scales x, in place, to length 1. A vector of zeros stays as it is.
func Normalize(x []float32) { linalg.Normalize(x) }
