// Package llama is the architecture of Llama and SmolLM2.
package llama

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// Config is what is read of config.json. The architectures that descend from Llama read the same.
type Config struct {
	nn.Sizes
	Activation    string  `json:"hidden_act"`
	KVHeads       int     `json:"num_key_value_heads"`
	HeadDim       int     `json:"head_dim"`
	Eps           float64 `json:"rms_norm_eps"`
	TieEmbeddings bool    `json:"tie_word_embeddings"`

	// transformers 5 writes RoPEParameters. Earlier versions wrote the other two, and RoPEScaling wins if it is set.
	RoPEParameters nn.RoPEConfig `json:"rope_parameters"`
	RoPETheta      float64       `json:"rope_theta"`
	RoPEScaling    nn.RoPEConfig `json:"rope_scaling"`

	attention   nn.Attention
	frequencies []float64
}

// Parse reads config.json, and returns the function that builds the network.
func Parse(config []byte) (func(*nn.Checkpoint) *nn.Decoder, error) {
	cfg, err := ParseConfig(config, 0)
	return cfg.Build, err
}

// ParseConfig reads config.json, with the defaults of transformers. headDim is the default of head_dim, or else 0.
func ParseConfig(config []byte, headDim int) (Config, error) {
	cfg := Config{Activation: "silu", Eps: 1e-6, RoPETheta: 10000, HeadDim: headDim}
	if err := json.Unmarshal(config, &cfg); err != nil {
		return cfg, err
	}
	err := cmp.Or(cfg.Check(), nn.Require("hidden_act", cfg.Activation, "silu"))
	if err != nil {
		return cfg, err
	}
	if cfg.attention, err = nn.NewAttention(cfg.Sizes, cfg.KVHeads, cfg.HeadDim); err != nil {
		return cfg, err
	}
	rope := cmp.Or(cfg.RoPEScaling, cfg.RoPEParameters)
	cfg.frequencies, err = rope.Frequencies(cfg.attention.HeadDim, cfg.RoPETheta)
	return cfg, err
}

// Build reads the network. Each projection gets a bias if the checkpoint has one.
func (cfg Config) Build(c *nn.Checkpoint) *nn.Decoder {
	c.TrimPrefix("model.")
	hidden, intermediate := cfg.HiddenSize, cfg.IntermediateSize
	qDim, kvDim := cfg.attention.QDim(), cfg.attention.KVDim()
	d := &nn.Decoder{
		Sizes:     cfg.Sizes,
		Attention: cfg.attention,
		Eps:       cfg.Eps,
		RoPE:      cfg.frequencies,
		// The embedding is read as a linear layer, because it may serve as the head too.
		TokenEmbedding: c.Linear("embed_tokens", cfg.VocabSize, hidden),
		OutputNorm:     c.Vector("norm.weight", hidden),
	}

	// As in transformers, a stored head wins even if the configuration ties it.
	if c.Has("lm_head.weight") {
		d.Head = c.Linear("lm_head", cfg.VocabSize, hidden)
	} else if cfg.TieEmbeddings {
		d.Head = d.TokenEmbedding
	}

	for i := range cfg.LayerCount {
		prefix := fmt.Sprintf("layers.%d.", i)
		c.Skip(prefix + "self_attn.rotary_emb.inv_freq") // Older files store what config.json implies.
		d.Layers = append(d.Layers, nn.DecoderLayer{
			AttentionNorm: c.Vector(prefix+"input_layernorm.weight", hidden),
			QKV: c.FusedLinear(hidden,
				nn.Projection{Name: prefix + "self_attn.q_proj", Outputs: qDim},
				nn.Projection{Name: prefix + "self_attn.k_proj", Outputs: kvDim},
				nn.Projection{Name: prefix + "self_attn.v_proj", Outputs: kvDim},
			),
			Out:     c.Linear(prefix+"self_attn.o_proj", hidden, qDim),
			MLPNorm: c.Vector(prefix+"post_attention_layernorm.weight", hidden),
			GateUp: c.FusedLinear(hidden,
				nn.Projection{Name: prefix + "mlp.gate_proj", Outputs: intermediate},
				nn.Projection{Name: prefix + "mlp.up_proj", Outputs: intermediate},
			),
			Down: c.Linear(prefix+"mlp.down_proj", hidden, intermediate),
		})
	}
	return d
}
