// Package bert is the architecture of BERT, e5 and MiniLM.
package bert

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// Config is what is read of config.json. The architectures that descend from BERT read the same.
type Config struct {
	nn.Sizes
	Activation     string  `json:"hidden_act"`
	Eps            float64 `json:"layer_norm_eps"`
	TypeVocabSize  int     `json:"type_vocab_size"`
	PositionType   string  `json:"position_embedding_type"`
	IsDecoder      bool    `json:"is_decoder"`
	CrossAttention bool    `json:"add_cross_attention"`
	PadID          int     `json:"pad_token_id"`

	attention nn.Attention
}

// Parse reads config.json, and returns the function that builds the network.
func Parse(config []byte) (func(*nn.Checkpoint) *nn.Encoder, error) {
	cfg, err := ParseConfig(config)
	return func(c *nn.Checkpoint) *nn.Encoder { return cfg.Build(c, "bert.") }, err
}

// ParseConfig reads config.json, with the defaults of transformers. Only RoBERTa uses PadID, so that has its default.
func ParseConfig(config []byte) (Config, error) {
	cfg := Config{Activation: "gelu", Eps: 1e-12, TypeVocabSize: 2, PositionType: "absolute", PadID: 1}
	if err := json.Unmarshal(config, &cfg); err != nil {
		return cfg, err
	}
	err := cmp.Or(
		cfg.Check(),
		nn.Require("hidden_act", cfg.Activation, "gelu"),
		nn.Require("position_embedding_type", cfg.PositionType, "absolute"),
		nn.Require("is_decoder", cfg.IsDecoder, false),
		nn.Require("add_cross_attention", cfg.CrossAttention, false),
	)
	if err != nil {
		return cfg, err
	}
	cfg.attention, err = nn.NewAttention(cfg.Sizes, 0, 0)
	return cfg, err
}

// Build reads a network whose tensors have BERT's names, perhaps after a prefix.
func (cfg Config) Build(c *nn.Checkpoint, prefix string) *nn.Encoder {
	e := cfg.BuildWith(c, prefix, AttentionNames{
		Query: "self.query", Key: "self.key", Value: "self.value", Out: "output.dense", Norm: "output.LayerNorm",
	})
	e.TypeEmbedding = c.Embedding("embeddings.token_type_embeddings", max(1, cfg.TypeVocabSize), cfg.HiddenSize)
	return e
}

// AttentionNames has the names of an attention block's tensors, after "attention.".
type AttentionNames struct{ Query, Key, Value, Out, Norm string }

// BuildWith reads all but the embedding of token types.
func (cfg Config) BuildWith(c *nn.Checkpoint, prefix string, names AttentionNames) *nn.Encoder {
	c.TrimPrefix(prefix)
	// The heads come after the states that are pooled. The two lists of IDs are constants.
	c.Skip("pooler.", "cls.", "lm_head.", "classifier.", "qa_outputs.")
	c.Skip("embeddings.position_ids", "embeddings.token_type_ids")

	hidden, intermediate := cfg.HiddenSize, cfg.IntermediateSize
	e := &nn.Encoder{
		Sizes:             cfg.Sizes,
		Attention:         cfg.attention,
		Eps:               cfg.Eps,
		TokenEmbedding:    c.Embedding("embeddings.word_embeddings", cfg.VocabSize, hidden),
		PositionEmbedding: c.Embedding("embeddings.position_embeddings", cfg.MaxPositions, hidden),
		EmbeddingNorm:     c.LayerNorm("embeddings.LayerNorm", hidden),
	}
	for i := range cfg.LayerCount {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		attention := layer + "attention."
		e.Layers = append(e.Layers, nn.EncoderLayer{
			QKV: c.FusedLinear(hidden,
				nn.Projection{Name: attention + names.Query, Outputs: hidden},
				nn.Projection{Name: attention + names.Key, Outputs: hidden},
				nn.Projection{Name: attention + names.Value, Outputs: hidden},
			),
			Out:           c.Linear(attention+names.Out, hidden, hidden),
			AttentionNorm: c.LayerNorm(attention+names.Norm, hidden),
			Up:            c.Linear(layer+"intermediate.dense", intermediate, hidden),
			Down:          c.Linear(layer+"output.dense", hidden, intermediate),
			MLPNorm:       c.LayerNorm(layer+"output.LayerNorm", hidden),
		})
	}
	return e
}
