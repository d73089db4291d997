// Package arch finds a model's architecture by the model_type in its config.json.
//
// Each architecture is a package below this one. It checks config.json, and says which tensor goes where in one of
// the networks of package nn. To add one, write such a package and list it in this file.
package arch

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/langkern/langkern/plugins/local/internal/arch/bert"
	"github.com/langkern/langkern/plugins/local/internal/arch/llama"
	"github.com/langkern/langkern/plugins/local/internal/arch/modernbert"
	"github.com/langkern/langkern/plugins/local/internal/arch/mpnet"
	"github.com/langkern/langkern/plugins/local/internal/arch/qwen"
	"github.com/langkern/langkern/plugins/local/internal/arch/roberta"
	"github.com/langkern/langkern/plugins/local/internal/modelfile"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// Builder makes a network from a checkpoint.
type Builder[Network any] = func(*nn.Checkpoint) *Network

// These have a function for each model_type. It reads config.json, and refuses what it does not support. So a model
// is refused before its weights are downloaded.
var (
	encoders = map[string]func(config []byte) (Builder[nn.Encoder], error){
		"bert":        bert.Parse,
		"modernbert":  modernbert.Parse,
		"mpnet":       mpnet.Parse,
		"roberta":     roberta.Parse,
		"xlm-roberta": roberta.Parse,
	}
	decoders = map[string]func(config []byte) (Builder[nn.Decoder], error){
		"llama": llama.Parse,
		"qwen2": qwen.Parse2,
		"qwen3": qwen.Parse3,
	}
)

// Config is a model's config.json.
type Config struct {
	ModelType string `json:"model_type"`
	// Classes names the classes of transformers that the model was saved from.
	Classes []string `json:"architectures"`
	// EOS has the tokens that end a reply.
	EOS modelfile.List[int32] `json:"eos_token_id"`

	// These are refused for every architecture.
	CustomCode    map[string]any `json:"auto_map"`
	Quantization  map[string]any `json:"quantization_config"`
	Causal        *bool          `json:"is_causal"`
	Bidirectional bool           `json:"use_bidirectional_attention"`

	// Exactly one of these is set.
	Encoder Builder[nn.Encoder] `json:"-"`
	Decoder Builder[nn.Decoder] `json:"-"`
}

// Read reads config.json, and returns an error unless its architecture and all its settings are supported.
func Read(files modelfile.Files) (*Config, error) {
	var raw json.RawMessage
	if err := files.ReadJSON("config.json", &raw); err != nil {
		return nil, err
	}
	c := &Config{}
	if err := json.Unmarshal(raw, c); err != nil {
		return nil, err
	}

	var err error
	parseEncoder, parseDecoder := encoders[c.ModelType], decoders[c.ModelType]
	switch {
	case parseEncoder == nil && parseDecoder == nil:
		err = modelfile.Unsupported("model_type %q, which is none of %s,", c.ModelType, supportedTypes())
	case c.CustomCode["AutoModel"] != nil || c.CustomCode["AutoModelForCausalLM"] != nil:
		err = modelfile.Unsupported("a model that brings its own code")
	case c.Quantization != nil:
		err = modelfile.Unsupported("a model with quantization_config")
	case c.Bidirectional || (c.Causal != nil && *c.Causal != (parseDecoder != nil)):
		err = modelfile.Unsupported("a model whose attention has another direction than its architecture's")
	case parseEncoder != nil:
		c.Encoder, err = parseEncoder(raw)
	default:
		c.Decoder, err = parseDecoder(raw)
	}
	return c, err
}

func supportedTypes() string {
	types := slices.Concat(slices.Sorted(maps.Keys(encoders)), slices.Sorted(maps.Keys(decoders)))
	return strings.Join(types, ", ")
}
