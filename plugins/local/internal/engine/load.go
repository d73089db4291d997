package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/langkern/langkern/plugins/local/internal/arch"
	"github.com/langkern/langkern/plugins/local/internal/modelfile"
	"github.com/langkern/langkern/plugins/local/internal/nn"
	"github.com/langkern/langkern/plugins/local/internal/sentence"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

// Loading says how to read a model.
type Loading struct {
	Files     modelfile.Files
	Precision nn.Precision
	When      When
}

// When is the time at which a model's weights are copied into memory. All the checks are made at once in any case.
type When int

const (
	// Now is for files that may change.
	Now When = iota
	// OnFirstUse spends no time or memory on a model whose replies are all cached.
	OnFirstUse
	// Never only makes the checks. The model cannot be used.
	Never
)

// readNetwork builds a network from the model's checkpoint. Each use of the network must begin with a call of fill.
func readNetwork[Network any](l Loading, build arch.Builder[Network]) (_ *Network, fill func() error, _ error) {
	c := nn.OpenCheckpoint(l.Files, ".", l.Precision)
	network := build(c)
	fill = sync.OnceValue(c.Fill)

	err := c.Check()
	switch {
	case err != nil || l.When == Never:
		c.Close()
	case l.When == Now:
		err = fill()
	}
	return network, fill, err
}

var errVocabulary = errors.New("tokenizer.json has more tokens than the model")

// LoadDecoder reads a model that writes and scores texts.
func LoadDecoder(l Loading) (*Decoder, error) {
	config, err := arch.Read(l.Files)
	if err != nil {
		return nil, err
	}
	if config.Decoder == nil {
		return nil, modelfile.Unsupported("writing with model_type %q, which is an encoder,", config.ModelType)
	}
	d := &Decoder{extensions: map[int32][]int32{}}
	if err := d.readTextFiles(l.Files, config); err != nil {
		return nil, err
	}
	network, fill, err := readNetwork(l, config.Decoder)
	if err != nil {
		return nil, err
	}
	d.setNetwork(network, fill)

	switch {
	case network.Head == nil:
		return nil, errors.New("the weights have no tensor lm_head.weight, so the model can only embed")
	case d.Tokenizer.VocabSize() > network.VocabSize:
		return nil, errVocabulary
	case len(d.eosIDs) == 0 || slices.Min(d.eosIDs) < 0 || int(slices.Max(d.eosIDs)) >= network.VocabSize:
		return nil, errors.New("eos_token_id does not fit the model's vocabulary")
	}
	return d, nil
}

// readTextFiles reads the tokenizer, the chat template and the tokens that end a reply. Both config.json and
// generation_config.json may name some of those.
func (d *Decoder) readTextFiles(files modelfile.Files, config *arch.Config) error {
	settings, err := tokenizer.ReadSettings(files)
	if err != nil {
		return err
	}
	if d.Tokenizer, err = tokenizer.Load(files, settings, tokenizer.Options{}); err != nil {
		return err
	}
	if !d.Tokenizer.Reversible() {
		return modelfile.Unsupported("writing with a tokenizer that is not plain byte-level BPE")
	}
	if d.chatTemplate, err = tokenizer.LoadChatTemplate(files, settings, true); err != nil {
		return err
	}
	d.bosToken = cmp.Or(settings.BOS.Content, settings.EOS.Content)

	var generation struct {
		EOS modelfile.List[int32] `json:"eos_token_id"`
	}
	if err := files.ReadOptionalJSON("generation_config.json", &generation); err != nil {
		return err
	}
	eos := slices.Concat(config.EOS, generation.EOS)
	slices.Sort(eos)
	d.eosIDs = slices.Compact(eos)
	return nil
}

// LoadEmbedder reads an encoder or a decoder, with its settings for sentence-transformers if it has those.
func LoadEmbedder(l Loading) (*Embedder, error) {
	config, err := arch.Read(l.Files)
	if err != nil {
		return nil, err
	}
	e := &Embedder{}
	if e.Settings, err = sentence.Read(l.Files); err != nil {
		return nil, err
	}
	settings, err := tokenizer.ReadSettings(l.Files)
	if err != nil {
		return nil, err
	}
	if settings.TruncationSide == "left" {
		return nil, modelfile.Unsupported("truncation_side: left in tokenizer_config.json")
	}
	options := tokenizer.Options{ModelType: config.ModelType, Lowercase: e.Lowercase}
	if e.Tokenizer, err = tokenizer.Load(l.Files, settings, options); err != nil {
		return nil, err
	}
	if e.AsMessage && config.Decoder != nil {
		if e.chatTemplate, err = tokenizer.LoadChatTemplate(l.Files, settings, false); err != nil {
			return nil, err
		}
	}
	sizes, err := e.readNetwork(l, config)
	if err != nil {
		return nil, err
	}
	if e.Tokenizer.VocabSize() > sizes.VocabSize {
		return nil, errVocabulary
	}

	tokenizerLimit := int(min(settings.MaxLength, float64(e.MaxPositions)))
	e.MaxTokens = min(cmp.Or(e.MaxTokens, tokenizerLimit, e.MaxPositions), e.MaxPositions)
	if len(e.Head.Modes) == 0 {
		e.Head.Modes = []sentence.Mode{defaultPooling(config)}
	}
	return e, e.Head.Check(sizes.HiddenSize)
}

func (e *Embedder) readNetwork(l Loading, config *arch.Config) (nn.Sizes, error) {
	if config.Encoder != nil {
		network, fill, err := readNetwork(l, config.Encoder)
		e.states = &encoder{network: network, fill: fill}
		e.MaxPositions = network.MaxTokens()
		return network.Sizes, err
	}
	network, fill, err := readNetwork(l, config.Decoder)
	d := &Decoder{}
	d.setNetwork(network, fill)
	e.states = d
	e.MaxPositions = network.MaxPositions
	return network.Sizes, err
}

// defaultPooling is what sentence-transformers chooses for a model that has none of its files.
func defaultPooling(config *arch.Config) sentence.Mode {
	if len(config.Classes) > 0 && strings.HasSuffix(config.Classes[0], "ForCausalLM") {
		return sentence.Last
	}
	return sentence.Mean
}
