package numeric

import (
	"math"
	"slices"
)

// lanes is the length of which vector instructions take multiples.
const lanes = 8

// GELU replaces each x by x·Φ(x), where Φ is the normal distribution function.
func GELU(x []float32) { active.gelu(x, x, x, 0, 0) }

// Gate sets dst to up·gate/(1 + exp(−gate)).
func Gate(dst, gate, up []float32) { active.gate(dst, gate, up, 0, 0) }

// Softmax replaces x by the probabilities in proportion to exp(scale·x), for scale > 0.
func Softmax(x []float32, scale float32) {
	active.exp(x, x, x, scale, -active.largest(x))
	active.affine(x, x, x, float32(1/sum(x)), 0)
}

// LogSumExp returns log Σ exp(scale·x), for scale > 0.
func LogSumExp(x []float32, scale float32) float64 {
	largest, terms, total := active.largest(x), make([]float32, min(len(x), sumLength)), 0.0
	for part := range slices.Chunk(x, sumLength) {
		active.exp(terms[:len(part)], part, part, scale, -largest)
		total += sum(terms[:len(part)])
	}
	return float64(largest)*float64(scale) + math.Log(total)
}

// sumLength is the most values that are summed in float32, where a large one swallows very small ones.
const sumLength = 512

func sum(x []float32) (total float64) {
	for ; len(x) > 0; x = x[min(len(x), sumLength):] {
		total += float64(active.sum(x[:min(len(x), sumLength)]))
	}
	return total
}

// Add adds x to dst.
func Add(dst, x []float32) { active.add(dst, dst, x, 0, 0) }

// Normalize scales x to length 1. A vector of zeros stays as it is.
func Normalize(x []float32) {
	if length := math.Sqrt(Dot(x, x)); length > 0 {
		for i, v := range x {
			x[i] = float32(float64(v) / length)
		}
	}
}

// RMSNorm sets dst to gain·x/√(mean(x²) + eps).
func RMSNorm(dst, x, gain []float32, eps float64) {
	active.multiply(dst, x, gain, float32(1/math.Sqrt(float64(active.squares(x))/float64(len(x))+eps)), 0)
}

// LayerNorm replaces x by gain·(x − mean)/√(variance + eps) + bias.
func LayerNorm(x, gain, bias []float32, eps float64) {
	active.affine(x, x, x, 1, -float32(sum(x)/float64(len(x))))
	RMSNorm(x, x, gain, eps)
	Add(x, bias)
}

// Dot returns a·b. The products are exact and are summed in float64.
func Dot(a, b []float32) float64 { return active.dot(a, b) }

// Nearest returns the index of the level that is nearest to a value.
func Nearest(levels []float64, value float64) (nearest int) {
	for i, level := range levels {
		if math.Abs(level-value) < math.Abs(levels[nearest]-value) {
			nearest = i
		}
	}
	return nearest
}
