package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// Options are the settings that come from outside a tokenizer's own files.
type Options struct {
	// ModelType is that of config.json. It decides the tokenizer's class if no file names one.
	ModelType string
	// Lowercase is sentence-transformers' do_lower_case.
	Lowercase bool
}

// Load reads a model's tokenizer.json, and applies its settings to that.
func Load(files modelfile.Files, settings Settings, options Options) (*Tokenizer, error) {
	data, err := files.Read("tokenizer.json")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, modelfile.Unsupported("a model with no tokenizer.json")
	}
	if err != nil {
		return nil, err
	}
	t, err := parse(data, settings, options)
	if err != nil {
		return nil, fmt.Errorf("tokenizer.json: %w", err)
	}
	return t, nil
}

// config is what this package reads of tokenizer.json.
type config struct {
	AddedTokens   []addedToken        `json:"added_tokens"`
	Normalizer    normalizerConfig    `json:"normalizer"`
	PreTokenizer  preTokenizerConfig  `json:"pre_tokenizer"`
	PostProcessor postProcessorConfig `json:"post_processor"`
	Model         modelConfig         `json:"model"`
}

func parse(data []byte, settings Settings, options Options) (*Tokenizer, error) {
	var cfg config
	if err := json.Unmarshal(data, &cfg); err != nil {
		return nil, err
	}
	published := cfg.Normalizer
	settings.applyTo(&cfg, options.ModelType)
	if options.Lowercase && !cfg.Normalizer.lowercases() {
		steps := []normalizerConfig{{Type: "Lowercase"}, cfg.Normalizer}
		cfg.Normalizer = normalizerConfig{Type: "Sequence", Steps: steps}
	}

	t, err := cfg.build()
	if err != nil {
		return nil, err
	}
	if _, isWordPiece := t.model.(*wordPiece); isWordPiece {
		t.Customized = slices.ContainsFunc(cfg.AddedTokens, func(token addedToken) bool { return !token.Special }) ||
			cfg.Normalizer.lowercases() != published.lowercases() ||
			cfg.Normalizer.stripsAccents() != published.stripsAccents() ||
			cfg.Normalizer.SplitCJK != published.SplitCJK
	}
	return t, nil
}

func (c config) build() (*Tokenizer, error) {
	t := &Tokenizer{}
	var err error
	if t.model, err = c.buildModel(); err != nil {
		return nil, err
	}
	if t.normalize, err = c.Normalizer.build(); err != nil {
		return nil, err
	}
	if t.preTokenize, err = c.PreTokenizer.build(); err != nil {
		return nil, err
	}
	if t.single, t.pair, err = c.PostProcessor.build(); err != nil {
		return nil, err
	}
	if t.pieces, err = withAddedPieces(t.model.pieces(), c.AddedTokens); err != nil {
		return nil, err
	}
	t.added = newAddedTokens(c.AddedTokens, t.normalize)
	t.scripts = sync.OnceValue(t.coveredScripts)

	if err := t.single.check(firstText, t.VocabSize()); err != nil {
		return nil, err
	}
	return t, t.pair.check(firstText+secondText, t.VocabSize())
}

func (c config) buildModel() (wordModel, error) {
	kind := c.Model.kind()
	switch {
	case kind == "BPE" && !c.PreTokenizer.isByteLevel():
		return nil, modelfile.Unsupported("BPE of SentencePiece's kind, which is not byte-level,")
	case kind == "BPE":
		return newBPE(c.Model, c.AddedTokens)
	case kind == "WordPiece" && !c.PreTokenizer.isByteLevel():
		return newWordPiece(c.Model)
	case kind == "Unigram" && !c.PreTokenizer.isByteLevel():
		return newUnigram(c.Model, c.AddedTokens)
	}
	return nil, modelfile.Unsupported("this form of the model %s", kind)
}

func withAddedPieces(pieces []string, added []addedToken) ([]string, error) {
	for _, token := range added {
		if !validID(token.ID) || token.Content == "" {
			return nil, fmt.Errorf("added token %q has the id %d", token.Content, token.ID)
		}
		for len(pieces) <= int(token.ID) {
			pieces = append(pieces, "")
		}
		pieces[token.ID] = token.Content
		if token.Special {
			pieces[token.ID] = ""
		}
	}
	return pieces, nil
}

// modelConfig has the fields of all three models.
type modelConfig struct {
	Type string `json:"type"`
	// Vocab is a list for Unigram, and otherwise an object.
	Vocab json.RawMessage `json:"vocab"`

	// These belong to BPE.
	Merges       []json.RawMessage `json:"merges"`
	IgnoreMerges bool              `json:"ignore_merges"`
	Dropout      float64           `json:"dropout"`
	WordSuffix   string            `json:"end_of_word_suffix"`

	// These belong to WordPiece.
	UnknownToken  string `json:"unk_token"`
	SubwordPrefix string `json:"continuing_subword_prefix"`
	MaxWordChars  int    `json:"max_input_chars_per_word"`

	// These belong to Unigram.
	UnknownID    *int32 `json:"unk_id"`
	ByteFallback bool   `json:"byte_fallback"`
}

// kind returns the model's type. An older file does not state it, and then its fields tell.
func (m modelConfig) kind() string {
	switch {
	case m.Type != "":
		return m.Type
	case m.Merges != nil:
		return "BPE"
	case bytes.HasPrefix(m.Vocab, []byte("[")):
		return "Unigram"
	case m.MaxWordChars > 0:
		return "WordPiece"
	}
	return "WordLevel"
}

func (m modelConfig) vocabByPiece() (map[string]int32, error) {
	var vocab map[string]int32
	if err := json.Unmarshal(m.Vocab, &vocab); err != nil {
		return nil, err
	}
	for token, id := range vocab {
		if !validID(id) {
			return nil, fmt.Errorf("token %q has the id %d", token, id)
		}
	}
	return vocab, nil
}

// maxVocabSize bounds the tables that a file can make this package allocate. Real vocabularies are under 600,000.
const maxVocabSize = 1 << 22

func validID(id int32) bool { return id >= 0 && id < maxVocabSize }

// vocabSize returns one more than the largest ID.
func vocabSize(vocab map[string]int32) int {
	n := 0
	for _, id := range vocab {
		n = max(n, int(id)+1)
	}
	return n
}
