// Package modernbert is the architecture of ModernBERT. It has rotary positions and a gated MLP, and most of its
// layers attend only to nearby tokens.
package modernbert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// These are the two types of layer.
const (
	global = "full_attention"
	local  = "sliding_attention"
)

type config struct {
	nn.Sizes
	Activation string  `json:"hidden_activation"`
	Eps        float64 `json:"norm_eps"`
	// LocalAttention is the width of a local layer's window, on both sides together.
	LocalAttention int `json:"local_attention"`

	// transformers 5 writes these two.
	LayerTypes []string                 `json:"layer_types"`
	RoPE       map[string]nn.RoPEConfig `json:"rope_parameters"`

	// Earlier versions wrote these.
	GlobalEvery int           `json:"global_attn_every_n_layers"`
	GlobalTheta float64       `json:"global_rope_theta"`
	LocalTheta  float64       `json:"local_rope_theta"`
	RoPEScaling nn.RoPEConfig `json:"rope_scaling"`
}

// Parse reads config.json, and returns the function that builds the network.
func Parse(data []byte) (func(*nn.Checkpoint) *nn.Encoder, error) {
	cfg := config{
		Activation: "gelu", Eps: 1e-5, LocalAttention: 128, GlobalEvery: 3, GlobalTheta: 160_000, LocalTheta: 10_000,
	}
	if err := json.Unmarshal(data, &cfg); err != nil {
		return nil, err
	}
	err := cmp.Or(
		cfg.Check(),
		nn.Require("hidden_activation", cfg.Activation, "gelu"),
		nn.Require("rope_scaling", cfg.RoPEScaling, nn.RoPEConfig{}),
	)
	if err != nil {
		return nil, err
	}
	e := &nn.Encoder{Sizes: cfg.Sizes, Eps: cfg.Eps, Layers: make([]nn.EncoderLayer, cfg.LayerCount)}
	if e.Attention, err = nn.NewAttention(cfg.Sizes, 0, 0); err != nil {
		return nil, err
	}
	for i := range e.Layers {
		if e.Layers[i], err = cfg.layer(i, e.Attention.HeadDim); err != nil {
			return nil, err
		}
	}
	return func(c *nn.Checkpoint) *nn.Encoder { return readWeights(c, e) }, nil
}

// layer returns a layer with its window and its rotary positions.
func (cfg config) layer(i, headDim int) (layer nn.EncoderLayer, err error) {
	if cfg.GlobalEvery < 1 || cfg.LocalAttention < 2 {
		return layer, errors.New("config.json has a global_attn_every_n_layers or local_attention that is too small")
	}
	kind := local
	if i < len(cfg.LayerTypes) {
		kind = cfg.LayerTypes[i]
	} else if i%cfg.GlobalEvery == 0 {
		kind = global
	}

	switch kind {
	case global:
		layer.RoPE, err = cfg.RoPE[global].Frequencies(headDim, cfg.GlobalTheta)
	case local:
		layer.Window = cfg.LocalAttention / 2
		layer.RoPE, err = cfg.RoPE[local].Frequencies(headDim, cfg.LocalTheta)
	default:
		err = modelfile.Unsupported("a layer of the type %s", kind)
	}
	return layer, err
}

func readWeights(c *nn.Checkpoint, e *nn.Encoder) *nn.Encoder {
	c.TrimPrefix("model.")
	c.Skip("head.", "decoder.", "classifier.")

	hidden, intermediate := e.HiddenSize, e.IntermediateSize
	e.TokenEmbedding = c.Embedding("embeddings.tok_embeddings", e.VocabSize, hidden)
	e.EmbeddingNorm = c.LayerNorm("embeddings.norm", hidden)
	e.FinalNorm = c.LayerNorm("final_norm", hidden)
	for i := range e.Layers {
		layer, prefix := &e.Layers[i], fmt.Sprintf("layers.%d.", i)
		if i > 0 { // The embeddings have just been normalised.
			layer.AttentionNorm = c.LayerNorm(prefix+"attn_norm", hidden)
		}
		layer.QKV = c.Linear(prefix+"attn.Wqkv", 3*hidden, hidden)
		layer.Out = c.Linear(prefix+"attn.Wo", hidden, hidden)
		layer.MLPNorm = c.LayerNorm(prefix+"mlp_norm", hidden)
		layer.Up = c.Linear(prefix+"mlp.Wi", 2*intermediate, hidden)
		layer.Down = c.Linear(prefix+"mlp.Wo", hidden, intermediate)
	}
	return e
}
