// Package engine runs BERT encoders and Llama-style decoders on the CPU, from the files that Hugging Face publishes.
//
// Every output is summed in one fixed order. So a text gives the same bits alone and in any batch, and whether or not
// its prefix was computed before.
//
// Read encoder.go or decoder.go first: each has a model's layers and its forward pass. Comments there give a tensor's
// shape as [rows, columns]. The other files surround those two:
//
//	encoder_load.go, decoder_load.go  read a model, with config.go and checkpoint.go
//	attention.go, rope.go             attention for both, and the decoder's rotary positions
//	embed.go                          batches texts for the encoder, and pools its states
//	prefix.go                         the decoder's key-value cache, which sequences with a common prefix share
//	generate.go, score.go, hidden.go  the three uses of a decoder
//	prompt.go                         encodes a prompt for all three, and checks its length
//	sample.go, tokenization.go        draw a token for generate.go, and list a reply's endings for score.go
package engine

import "github.com/langkern/langkern/plugins/local/internal/tokenizer"

// ErrUnsupported marks a model that this engine does not run.
var ErrUnsupported = tokenizer.ErrUnsupported

// Precision is how a model's linear layers are kept in memory.
type Precision string

const (
	// Float32 keeps every weight's stored value, and computes in float32.
	Float32 Precision = "float32"
	// Int8 rounds the weights to 8 bits.
	Int8 Precision = "int8"
)
