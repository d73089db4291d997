package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

// decoderConfig is what the engine reads of a Llama model's config.json.
type decoderConfig struct {
	baseConfig
	KVHeads       int      `json:"num_key_value_heads"`
	HeadDim       int      `json:"head_dim"`
	Eps           float64  `json:"rms_norm_eps"`
	TieEmbeddings bool     `json:"tie_word_embeddings"`
	EOS           tokenIDs `json:"eos_token_id"`

	// transformers 5 writes RopeParameters. Earlier versions wrote RopeTheta and RopeScaling.
	RopeParameters ropeConfig `json:"rope_parameters"`
	RopeTheta      float64    `json:"rope_theta"`
	RopeScaling    ropeConfig `json:"rope_scaling"`
}

// LoadDecoder reads a Llama-style model.
func LoadDecoder(files Files, precision Precision) (*Decoder, error) {
	cfg, err := readDecoderConfig(files)
	if err != nil {
		return nil, err
	}
	d := &Decoder{
		hiddenSize:       cfg.HiddenSize,
		intermediateSize: cfg.IntermediateSize,
		maxPositions:     cfg.MaxPositions,
		attention:        attentionShape{heads: cfg.Heads, kvHeads: cfg.KVHeads, headDim: cfg.HeadDim},
		eps:              cfg.Eps,
		extensions:       map[int32][]int32{},
	}

	if d.ropeFrequencies, err = cfg.ropeFrequencies(); err != nil {
		return nil, err
	}
	if err := d.readTokenizer(files, cfg); err != nil {
		return nil, err
	}
	if err := d.readChatTemplate(files); err != nil {
		return nil, err
	}
	if err := d.readWeights(files, precision, cfg); err != nil {
		return nil, err
	}
	d.prefixes.limit = prefixCacheBytes / max(1, d.bytesPerToken())
	return d, nil
}

func readDecoderConfig(files Files) (decoderConfig, error) {
	cfg := decoderConfig{Eps: 1e-6}
	if err := files.readJSON("config.json", &cfg); err != nil {
		return cfg, err
	}
	if err := cfg.check("a writer", "llama", "silu"); err != nil {
		return cfg, err
	}
	cfg.KVHeads = cmp.Or(cfg.KVHeads, cfg.Heads)
	cfg.HeadDim = cmp.Or(cfg.HeadDim, cfg.HiddenSize/cfg.Heads)

	// Real heads have a few hundred dimensions at most. The limit keeps a bad file from taking all memory.
	const maxHeadDim = 4096
	validGroups := cfg.KVHeads >= 1 && cfg.Heads%cfg.KVHeads == 0
	validHeadDim := cfg.HeadDim >= 2 && cfg.HeadDim <= maxHeadDim && cfg.HeadDim%2 == 0
	if !validGroups || !validHeadDim {
		return cfg, errors.New("config.json has attention heads that do not fit together")
	}
	return cfg, nil
}

// readTokenizer reads the tokenizer, and the tokens that end a reply. Both config.json and generation_config.json may
// name some of those.
func (d *Decoder) readTokenizer(files Files, cfg decoderConfig) error {
	var err error
	if d.Tokenizer, err = readTokenizer(files, cfg.baseConfig); err != nil {
		return err
	}

	var generation struct {
		EOS tokenIDs `json:"eos_token_id"`
	}
	if err := files.readOptionalJSON("generation_config.json", &generation); err != nil {
		return err
	}
	eos := slices.Concat(cfg.EOS, generation.EOS)
	slices.Sort(eos)
	d.eosIDs = slices.Compact(eos)

	validEOS := len(d.eosIDs) > 0 && slices.Min(d.eosIDs) >= 0 && int(slices.Max(d.eosIDs)) < cfg.VocabSize
	if !validEOS {
		return errors.New("eos_token_id does not fit the model's vocabulary")
	}
	return nil
}

// readChatTemplate reads the template, which is in tokenizer_config.json or in a file of its own, and the BOS token.
func (d *Decoder) readChatTemplate(files Files) error {
	var settings struct {
		BOS tokenText `json:"bos_token"`
		EOS tokenText `json:"eos_token"`
	}
	if err := files.readOptionalJSON("tokenizer_config.json", &settings); err != nil {
		return err
	}
	d.bosToken = cmp.Or(settings.BOS.Content, settings.EOS.Content)

	var err error
	d.chatTemplate, err = tokenizer.LoadChatTemplate(files)
	return err
}

func (d *Decoder) readWeights(files Files, precision Precision, cfg decoderConfig) error {
	c := openCheckpoint(files, precision)
	hidden, intermediate := cfg.HiddenSize, cfg.IntermediateSize
	qDim, kvDim := d.attention.qDim(), d.attention.kvDim()

	// The embedding is read as a linear layer, because it may serve as the head too.
	d.tokenEmbedding = c.linear("embed_tokens", cfg.VocabSize, hidden)
	if cfg.TieEmbeddings {
		d.lmHead = d.tokenEmbedding
	} else {
		d.lmHead = c.linear("lm_head", cfg.VocabSize, hidden)
	}
	d.outputNorm = c.vector("norm.weight", hidden)

	for i := 0; i < cfg.Layers && c.err == nil; i++ {
		prefix := fmt.Sprintf("layers.%d.", i)
		d.layers = append(d.layers, decoderLayer{
			attentionNorm: c.vector(prefix+"input_layernorm.weight", hidden),
			qkvProj: c.fusedLinear(hidden,
				projection{prefix + "self_attn.q_proj", qDim},
				projection{prefix + "self_attn.k_proj", kvDim},
				projection{prefix + "self_attn.v_proj", kvDim},
			),
			outProj: c.linear(prefix+"self_attn.o_proj", hidden, qDim),
			mlpNorm: c.vector(prefix+"post_attention_layernorm.weight", hidden),
			gateUpProj: c.fusedLinear(hidden,
				projection{prefix + "mlp.gate_proj", intermediate},
				projection{prefix + "mlp.up_proj", intermediate},
			),
			downProj: c.linear(prefix+"mlp.down_proj", hidden, intermediate),
		})
	}
	return c.finish()
}

// tokenIDs is written in JSON as a list of IDs, or as one ID.
type tokenIDs []int32

func (t *tokenIDs) UnmarshalJSON(data []byte) error {
	var list []int32
	if json.Unmarshal(data, &list) == nil {
		*t = list
		return nil
	}
	var id int32
	if err := json.Unmarshal(data, &id); err != nil {
		return err
	}
	*t = tokenIDs{id}
	return nil
}

// tokenText is written in JSON as a string, or as an object that has the string under "content".
type tokenText struct{ Content string }

func (t *tokenText) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &t.Content) == nil {
		return nil
	}
	// The conversion drops this method, which would otherwise be called again.
	return json.Unmarshal(data, (*struct{ Content string })(t))
}
