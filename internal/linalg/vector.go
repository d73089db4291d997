package linalg

import (
	"math"
	"slices"
)

// Add adds x to dst.
func Add(dst, x []float32) { active.add(dst, dst, x, 0, 0) }

// Dot returns a·b. The products are exact, and are summed in float64.
func Dot(a, b []float32) float64 { return active.dot(a, b) }

// Normalize scales x to length 1. A vector of zeros stays as it is.
func Normalize(x []float32) {
	if length := math.Sqrt(Dot(x, x)); length > 0 {
		for i, v := range x {
			x[i] = float32(float64(v) / length)
		}
	}
}

// GELU replaces each x by x·Φ(x), where Φ is the standard normal distribution function.
func GELU(x []float32) { active.gelu(x, x, x, 0, 0) }

// RoughGELU is a faster [GELU], whose error is under 7e-4.
func RoughGELU(x []float32) { active.roughGELU(x, x, x, 0, 0) }

// SwiGLU sets dst to SiLU(gate)·up, where SiLU(x) = x/(1 + exp(−x)).
func SwiGLU(dst, gate, up []float32) { active.swiGLU(dst, gate, up, 0, 0) }

// RMSNorm sets dst to weight·x/√(mean(x²) + eps).
func RMSNorm(dst, x, weight []float32, eps float64) {
	meanSquare := float64(active.sumSquares(x)) / float64(len(x))
	scale := float32(1 / math.Sqrt(meanSquare+eps))
	active.multiply(dst, x, weight, scale, 0)
}

// LayerNorm replaces x by weight·(x − mean)/√(variance + eps) + bias.
func LayerNorm(x, weight, bias []float32, eps float64) {
	mean := float32(sum(x) / float64(len(x)))
	active.affine(x, x, x, 1, -mean)
	RMSNorm(x, x, weight, eps)
	Add(x, bias)
}

// Softmax replaces x by probabilities in proportion to exp(scale·x). The scale must be positive.
func Softmax(x []float32, scale float32) {
	// Subtracting the largest value keeps exp from overflowing.
	active.exp(x, x, x, scale, -active.max(x))
	active.affine(x, x, x, float32(1/sum(x)), 0)
}

// LogSumExp returns log Σ exp(scale·x). The scale must be positive.
func LogSumExp(x []float32, scale float32) float64 {
	largest := active.max(x)
	buffer := make([]float32, min(len(x), sumChunk))
	total := 0.0
	for chunk := range slices.Chunk(x, sumChunk) {
		terms := buffer[:len(chunk)]
		active.exp(terms, chunk, chunk, scale, -largest)
		total += sum(terms)
	}
	return float64(largest)*float64(scale) + math.Log(total)
}

// sumChunk is the most values that are summed in float32. In a longer sum, small terms would be lost to rounding.
const sumChunk = 512

// sum adds up each chunk of x in float32, and the chunks in float64.
func sum(x []float32) float64 {
	total := 0.0
	for len(x) > 0 {
		n := min(len(x), sumChunk)
		total += float64(active.sum(x[:n]))
		x = x[n:]
	}
	return total
}

// Nearest returns the index of the level that is nearest to a value. A tie goes to the earlier level.
func Nearest(levels []float64, value float64) int {
	nearest := 0
	for i, level := range levels {
		if math.Abs(level-value) < math.Abs(levels[nearest]-value) {
			nearest = i
		}
	}
	return nearest
}
