// Package nn has the layers that all the architectures are built from, and their forward passes.
//
// There are two networks. An [Encoder] reads a whole text at once, and a [Decoder] reads each token after those before
// it. Each package below ../arch fills in one of them from a [Checkpoint]. Comments give a tensor's shape as
// [rows, columns].
//
// Every output is summed in one fixed order. So a text gives the same bits alone and in any batch.
package nn

import (
	"errors"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// Precision is how a model's linear layers are kept in memory.
type Precision string

const (
	// Float32 keeps every weight's stored value, and computes in float32.
	Float32 Precision = "float32"
	// Int8 rounds the weights to 8 bits, and each layer's inputs to 16.
	Int8 Precision = "int8"
	// W8A8 rounds both the weights and the inputs to 8 bits.
	W8A8 Precision = "w8a8"
)

// Sizes is the part of config.json that every architecture has.
type Sizes struct {
	VocabSize        int `json:"vocab_size"`
	HiddenSize       int `json:"hidden_size"`
	IntermediateSize int `json:"intermediate_size"`
	LayerCount       int `json:"num_hidden_layers"`
	Heads            int `json:"num_attention_heads"`
	MaxPositions     int `json:"max_position_embeddings"`
}

// These bounds are far above any real model's sizes. They keep a bad file from taking all memory.
const (
	maxLayers    = 1000
	maxHeadDim   = 4096
	maxPositions = 1 << 26
)

// Check returns an error unless all the sizes are given.
func (s Sizes) Check() error {
	smallest := min(s.VocabSize, s.HiddenSize, s.IntermediateSize, s.LayerCount, s.Heads, s.MaxPositions)
	if smallest < 1 || s.LayerCount > maxLayers || s.MaxPositions > maxPositions {
		return errors.New("config.json lacks one of the model's sizes")
	}
	return nil
}

// Require returns an error unless a setting of config.json has the one value that is supported.
func Require[T comparable](setting string, got, want T) error {
	if got != want {
		return modelfile.Unsupported("%s: %v in config.json", setting, got)
	}
	return nil
}
