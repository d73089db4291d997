package engine

// This file has rotary position embeddings (RoPE). A head's dimensions form pairs, and each pair of a query or a key is
// rotated by an angle: the token's position times the pair's frequency.

import (
	"cmp"
	"fmt"
	"math"
)

// ropeConfig is the rope_parameters or rope_scaling of a config.json.
type ropeConfig struct {
	Type string `json:"rope_type"`
	// OldType is what older files have in place of Type.
	OldType string  `json:"type"`
	Theta   float64 `json:"rope_theta"`

	// These belong to the type llama3.
	Factor               float64 `json:"factor"`
	LowFreqFactor        float64 `json:"low_freq_factor"`
	HighFreqFactor       float64 `json:"high_freq_factor"`
	OriginalMaxPositions float64 `json:"original_max_position_embeddings"`
}

// ropeFrequencies returns the frequency of each pair, in radians per position. transformers calls this inv_freq.
func (c decoderConfig) ropeFrequencies() ([]float64, error) {
	rope := cmp.Or(c.RopeParameters, c.RopeScaling)
	ropeType := cmp.Or(rope.Type, rope.OldType, "default")
	if ropeType != "default" && ropeType != "llama3" {
		return nil, fmt.Errorf("%w: rotary positions of type %s", ErrUnsupported, ropeType)
	}
	theta := cmp.Or(rope.Theta, c.RopeTheta, 10000)

	frequencies := make([]float64, c.HeadDim/2)
	for i := range frequencies {
		frequencies[i] = math.Pow(theta, -2*float64(i)/float64(c.HeadDim))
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
func (r ropeConfig) llama3Scale(frequency float64) float64 {
	turns := r.OriginalMaxPositions * frequency / (2 * math.Pi)
	smooth := min(1, max(0, (turns-r.LowFreqFactor)/(r.HighFreqFactor-r.LowFreqFactor)))
	return smooth + (1-smooth)/r.Factor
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
