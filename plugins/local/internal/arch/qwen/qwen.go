// Package qwen has the architectures of Qwen2, which Qwen2.5 shares, and of Qwen3. The first is Llama's, with biases on
// the queries, keys and values. The second normalises each head of the queries and keys instead.
package qwen

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/langkern/langkern/plugins/local/internal/arch/llama"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// Parse2 reads a Qwen2 model's config.json, and returns the function that builds the network.
func Parse2(config []byte) (func(*nn.Checkpoint) *nn.Decoder, error) {
	cfg, err := llama.ParseConfig(config, 0)
	return cfg.Build, cmp.Or(err, refuseWindows(config))
}

// Parse3 does the same for Qwen3.
func Parse3(config []byte) (func(*nn.Checkpoint) *nn.Decoder, error) {
	const defaultHeadDim = 128
	cfg, err := llama.ParseConfig(config, defaultHeadDim)
	return func(c *nn.Checkpoint) *nn.Decoder {
		d := cfg.Build(c)
		for i := range d.Layers {
			prefix := fmt.Sprintf("layers.%d.self_attn.", i)
			d.Layers[i].QueryNorm = c.Vector(prefix+"q_norm.weight", d.Attention.HeadDim)
			d.Layers[i].KeyNorm = c.Vector(prefix+"k_norm.weight", d.Attention.HeadDim)
		}
		return d
	}, cmp.Or(err, refuseWindows(config))
}

// refuseWindows returns an error for sliding-window attention, which no published Qwen model turns on.
func refuseWindows(config []byte) error {
	var cfg struct {
		Windows bool `json:"use_sliding_window"`
	}
	if err := json.Unmarshal(config, &cfg); err != nil {
		return err
	}
	return nn.Require("use_sliding_window", cfg.Windows, false)
}
