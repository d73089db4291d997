package linalg

// The functions in this file compute in float64. Most mix a float64 vector, such as the weights of a linear machine,
// with a float32 one, such as an embedding.

// ToFloat32 returns x rounded to float32.
func ToFloat32(x []float64) []float32 {
	out := make([]float32, len(x))
	for i, v := range x {
		out[i] = float32(v)
	}
	return out
}

// DotMixed returns w·x. It keeps four sums, so that each addition need not wait for the one before.
func DotMixed(w []float64, x []float32) float64 {
	var s0, s1, s2, s3 float64
	x = x[:len(w)]
	for ; len(w) >= 4 && len(x) >= 4; w, x = w[4:], x[4:] {
		s0 += w[0] * float64(x[0])
		s1 += w[1] * float64(x[1])
		s2 += w[2] * float64(x[2])
		s3 += w[3] * float64(x[3])
	}
	for i := range w {
		s0 += w[i] * float64(x[i])
	}
	return (s0 + s1) + (s2 + s3)
}

// AddScaled adds scale·x to w.
func AddScaled(w []float64, scale float64, x []float32) {
	x = x[:len(w)]
	for i := range w {
		w[i] += scale * float64(x[i])
	}
}

// Exp replaces each x by exp(scale·x).
func Exp(x []float64, scale float64) { active.exp64(x, x, x, scale, 0) }
