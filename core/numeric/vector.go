package numeric

import "math"

// GELU replaces each x by x·Φ(x), where Φ is the normal distribution function.
func GELU(x []float32) { active.gelu(x) }

// SiLU replaces each x by x/(1 + e⁻ˣ).
func SiLU(x []float32) { active.silu(x) }

// Softmax replaces x by the probabilities in proportion to exp(scale·x), for scale > 0, and
// returns log Σ exp(scale·x).
func Softmax(x []float32, scale float32) float64 {
	largest := x[0]
	for _, v := range x {
		if v > largest {
			largest = v
		}
	}
	for i, v := range x {
		x[i] = (v - largest) * scale
	}
	active.exp(x)
	total := sum(x)
	inverse := float32(1 / total)
	for i := range x {
		x[i] *= inverse
	}
	return float64(largest)*float64(scale) + math.Log(total)
}

// Add adds x to dst.
func Add(dst, x []float32) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] += x[i]
	}
}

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
	scale := float32(1 / math.Sqrt(Dot(x, x)/float64(len(x))+eps))
	for i, v := range x {
		dst[i] = v * scale * gain[i]
	}
}

// LayerNorm replaces x by gain·(x − mean)/√(variance + eps) + bias.
func LayerNorm(x, gain, bias []float32, eps float64) {
	mean := float32(sum(x) / float64(len(x)))
	for i := range x {
		x[i] -= mean
	}
	RMSNorm(x, x, gain, eps)
	Add(x, bias)
}

// Dot returns a·b. The products are exact and are summed in float64.
func Dot(a, b []float32) float64 {
	var s0, s1, s2, s3 float64
	b = b[:len(a)]
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += float64(a[0]) * float64(b[0])
		s1 += float64(a[1]) * float64(b[1])
		s2 += float64(a[2]) * float64(b[2])
		s3 += float64(a[3]) * float64(b[3])
	}
	for i := range a {
		s0 += float64(a[i]) * float64(b[i])
	}
	return (s0 + s1) + (s2 + s3)
}

func sum(x []float32) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4; x = x[4:] {
		s0 += float64(x[0])
		s1 += float64(x[1])
		s2 += float64(x[2])
		s3 += float64(x[3])
	}
	for _, v := range x {
		s0 += float64(v)
	}
	return (s0 + s1) + (s2 + s3)
}

// Nearest returns the index of the level that is nearest to a value.
func Nearest(levels []float64, value float64) (nearest int) {
	for i, level := range levels {
		if math.Abs(level-value) < math.Abs(levels[nearest]-value) {
			nearest = i
		}
	}
	return nearest
}
