// Package engine runs a model on the CPU, from the files that Hugging Face publishes. Package nn has the arithmetic,
// and this one decides which tokens go through it together.
//
// A text gives the same bits alone and in any batch, and whether or not its prefix was computed before.
//
//	load.go                           reads a model
//	embedder.go                       batches texts, and pools their states
//	decoder.go, prefix.go             run a decoder over a cache that sequences with a common prefix share
//	generate.go, score.go, hidden.go  the three uses of a decoder
//	prompt.go                         encodes a prompt for all three, and checks its length
//	sample.go, tokenization.go        draw a token for generate.go, and list a reply's endings for score.go
package engine
