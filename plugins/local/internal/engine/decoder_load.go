package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

type decoderConfig struct {
	shape
	SharedHeads int      `json:"num_key_value_heads"`
	HeadSize    int      `json:"head_dim"`
	Eps         float64  `json:"rms_norm_eps"`
	Tied        bool     `json:"tie_word_embeddings"`
	End         tokenIDs `json:"eos_token_id"`
	// transformers 5 writes RopeParameters, where earlier versions wrote the other two.
	RopeTheta      float64 `json:"rope_theta"`
	RopeScaling    rope    `json:"rope_scaling"`
	RopeParameters rope    `json:"rope_parameters"`
}

type rope struct {
	Type      string  `json:"rope_type"`
	OldType   string  `json:"type"`
	Theta     float64 `json:"rope_theta"`
	Factor    float64 `json:"factor"`
	Low       float64 `json:"low_freq_factor"`
	High      float64 `json:"high_freq_factor"`
	Positions float64 `json:"original_max_position_embeddings"`
}

// frequencies returns the angle per position for each pair of a head's dimensions.
func (c decoderConfig) frequencies() ([]float64, error) {
	r := cmp.Or(c.RopeParameters, c.RopeScaling)
	kind := cmp.Or(r.Type, r.OldType, "default")
	if kind != "default" && kind != "llama3" {
		return nil, fmt.Errorf("%w: rotary positions of type %s", ErrUnsupported, kind)
	}
	out := make([]float64, c.HeadSize/2)
	for i := range out {
		out[i] = math.Pow(cmp.Or(r.Theta, c.RopeTheta, 10000), -2*float64(i)/float64(c.HeadSize))
		if kind == "llama3" {
			// Waves that turn fewer than Low times in the original context are slowed by Factor,
			// those that turn more than High times are kept, and those between are blended.
			turns := r.Positions * out[i] / (2 * math.Pi)
			kept := min(1, max(0, (turns-r.Low)/(r.High-r.Low)))
			out[i] *= kept + (1-kept)/r.Factor
		}
	}
	return out, nil
}

// tokenIDs is written as one id or a list.
type tokenIDs []int32

func (t *tokenIDs) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*[]int32)(t)) == nil {
		return nil
	}
	*t = tokenIDs{0}
	return json.Unmarshal(data, &(*t)[0])
}

// tokenName is written as a string, or as an object that holds it.
type tokenName struct{ Content string }

func (t *tokenName) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &t.Content) == nil {
		return nil
	}
	return json.Unmarshal(data, (*struct{ Content string })(t))
}

// LoadDecoder reads a model.
func LoadDecoder(files Files, precision Precision) (*Decoder, error) {
	cfg := decoderConfig{Eps: 1e-6}
	if err := files.decode("config.json", &cfg); err != nil {
		return nil, err
	}
	if err := cfg.check("a writer", "llama", "silu"); err != nil {
		return nil, err
	}
	cfg.SharedHeads, cfg.HeadSize = cmp.Or(cfg.SharedHeads, cfg.Heads), cmp.Or(cfg.HeadSize, cfg.Hidden/cfg.Heads)
	if cfg.SharedHeads < 1 || cfg.Heads%cfg.SharedHeads != 0 || cfg.HeadSize < 2 || cfg.HeadSize > 4096 || cfg.HeadSize%2 != 0 {
		return nil, errors.New("config.json has attention heads that do not fit together")
	}
	d := &Decoder{
		hidden: cfg.Hidden, inner: cfg.Inner, positions: cfg.Positions, eps: cfg.Eps,
		heads: heads{cfg.Heads, cfg.SharedHeads, cfg.HeadSize}, extending: map[int32][]int32{},
	}
	var err error
	if d.frequencies, err = cfg.frequencies(); err != nil {
		return nil, err
	}
	if err := d.readText(files, cfg); err != nil {
		return nil, err
	}

	c := openCheckpoint(files, precision)
	h, queries, keys := cfg.Hidden, cfg.Heads*cfg.HeadSize, cfg.SharedHeads*cfg.HeadSize
	d.words = c.linear(h, part{"embed_tokens", cfg.Vocab})
	if d.head = d.words; !cfg.Tied {
		d.head = c.linear(h, part{"lm_head", cfg.Vocab})
	}
	d.norm = c.vector("norm.weight", h)
	for i := 0; i < cfg.Layers && c.err == nil; i++ {
		at := fmt.Sprintf("layers.%d.", i)
		d.layers = append(d.layers, decoderLayer{
			beforeAttention: c.vector(at+"input_layernorm.weight", h),
			qkv:             c.linear(h, part{at + "self_attn.q_proj", queries}, part{at + "self_attn.k_proj", keys}, part{at + "self_attn.v_proj", keys}),
			out:             c.linear(queries, part{at + "self_attn.o_proj", h}),
			beforeMLP:       c.vector(at+"post_attention_layernorm.weight", h),
			gateUp:          c.linear(h, part{at + "mlp.gate_proj", cfg.Inner}, part{at + "mlp.up_proj", cfg.Inner}),
			down:            c.linear(cfg.Inner, part{at + "mlp.down_proj", h}),
		})
	}
	d.prefixes.limit = prefixBytes / max(1, d.tokenBytes())
	return d, c.finish()
}

// readText reads the tokenizer, the chat template and the tokens that end a reply.
func (d *Decoder) readText(files Files, cfg decoderConfig) error {
	data, err := files.read("tokenizer.json")
	if err != nil {
		return err
	}
	if d.Tokenizer, err = tokenizer.ParseBPE(data); err != nil {
		return fmt.Errorf("%w: tokenizer.json: %w", ErrUnsupported, err)
	}
	var generation struct {
		End tokenIDs `json:"eos_token_id"`
	}
	if err := optional(files.decode("generation_config.json", &generation)); err != nil {
		return err
	}
	d.end = slices.Compact(slices.Sorted(slices.Values(slices.Concat(cfg.End, generation.End))))
	if d.Tokenizer.Size() > cfg.Vocab || len(d.end) == 0 || d.end[0] < 0 || int(slices.Max(d.end)) >= cfg.Vocab {
		return errors.New("tokenizer.json or eos_token_id does not fit the model's vocabulary")
	}

	var settings struct {
		Template any       `json:"chat_template"`
		Begin    tokenName `json:"bos_token"`
		End      tokenName `json:"eos_token"`
	}
	if err := optional(files.decode("tokenizer_config.json", &settings)); err != nil {
		return err
	}
	template, _ := settings.Template.(string)
	if template == "" {
		data, err := files.read("chat_template.jinja")
		if optional(err) != nil {
			return err
		}
		template = string(data)
	}
	if template != "" {
		d.chat = tokenizer.NewChat(template, settings.Begin.Content, settings.End.Content)
	}
	d.begin = cmp.Or(settings.Begin.Content, settings.End.Content)
	return nil
}
