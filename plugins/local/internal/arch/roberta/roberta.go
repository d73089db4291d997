// Package roberta is the architecture of RoBERTa and XLM-RoBERTa. It is BERT's, but positions count from just after
// the ID of the padding token.
package roberta

import (
	"github.com/langkern/langkern/plugins/local/internal/arch/bert"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// Parse reads config.json, and returns the function that builds the network.
func Parse(config []byte) (func(*nn.Checkpoint) *nn.Encoder, error) {
	cfg, err := bert.ParseConfig(config)
	return func(c *nn.Checkpoint) *nn.Encoder {
		e := cfg.Build(c, "roberta.")
		e.FirstPosition = max(0, cfg.PadID+1)
		return e
	}, err
}
