package nn

// This file has rotary position embeddings (RoPE). A head's dimensions form pairs, and each pair of a query or a key is
// rotated by an angle: the token's position times the pair's frequency.

import (
	"cmp"
	"errors"
	"math"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// RoPEConfig is the rope_parameters or rope_scaling of a config.json.
type RoPEConfig struct {
	Type string `json:"rope_type"`
	// OldType is what older files have in place of Type.
	OldType string  `json:"type"`
	Theta   float64 `json:"rope_theta"`
	// Partial is the share of a head that is rotated.
	Partial float64 `json:"partial_rotary_factor"`

	// These belong to the type llama3.
	Factor               float64 `json:"factor"`
	LowFreqFactor        float64 `json:"low_freq_factor"`
	HighFreqFactor       float64 `json:"high_freq_factor"`
	OriginalMaxPositions float64 `json:"original_max_position_embeddings"`
}

// Frequencies returns the frequency of each pair, in radians per position. transformers calls this inv_freq.
// The base theta applies if the configuration has none.
func (rope RoPEConfig) Frequencies(headDim int, theta float64) ([]float64, error) {
	ropeType := cmp.Or(rope.Type, rope.OldType, "default")
	if ropeType != "default" && ropeType != "llama3" {
		return nil, modelfile.Unsupported("rope_type: %s in config.json", ropeType)
	}
	if err := Require("partial_rotary_factor", cmp.Or(rope.Partial, 1), 1); err != nil {
		return nil, err
	}
	if headDim%2 != 0 {
		return nil, errors.New("config.json has heads of an odd size, which cannot be rotated")
	}
	theta = cmp.Or(rope.Theta, theta)

	frequencies := make([]float64, headDim/2)
	for i := range frequencies {
		frequencies[i] = math.Pow(theta, -2*float64(i)/float64(headDim))
		if ropeType == "llama3" {
			frequencies[i] *= rope.llama3Scale(frequencies[i])
		}
	}
	return frequencies, nil
}

// llama3Scale returns what Llama 3 multiplies a frequency by, to read longer texts than it was first trained on.
//
// It is 1/Factor for a pair that makes fewer than LowFreqFactor full turns over the original length, and 1 for a pair
// that makes more than HighFreqFactor. Between those it is interpolated.
func (rope RoPEConfig) llama3Scale(frequency float64) float64 {
	turns := rope.OriginalMaxPositions * frequency / (2 * math.Pi)
	smooth := min(1, max(0, (turns-rope.LowFreqFactor)/(rope.HighFreqFactor-rope.LowFreqFactor)))
	return smooth + (1-smooth)/rope.Factor
}

// ropeCosSin fills the first half of dst with the cosine of each pair's angle, and the second half with the sines.
func ropeCosSin(dst []float32, frequencies []float64, position int) {
	half := len(frequencies)
	for i, frequency := range frequencies {
		sin, cos := math.Sincos(frequency * float64(position))
		dst[i] = float32(cos)
		dst[half+i] = float32(sin)
	}
}

// applyRoPE rotates any number of heads, which lie end to end in x. As in transformers, dimension i of a head is paired
// with dimension i + headDim/2, and not with its neighbour.
func applyRoPE(x, cosSin []float32) {
	half := len(cosSin) / 2
	cos, sin := cosSin[:half], cosSin[half:]
	for ; len(x) > 0; x = x[2*half:] {
		for i := range half {
			a, b := x[i], x[half+i]
			x[i], x[half+i] = a*cos[i]-b*sin[i], b*cos[i]+a*sin[i]
		}
	}
}
