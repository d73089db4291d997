// Package tokenizer turns text into token IDs as Hugging Face's tokenizers library does. It has WordPiece, which BERT
// uses (wordpiece.go), byte-level BPE, which Llama-style models use (bpe.go), and chat templates (chat.go). Read either
// of the first two first. This file reads tokenizer.json for both.
//
// It differs from that library's default in one way. If a user's text has the name of a special token, such as
// <|im_end|>, that is ordinary text, and not the token.
package tokenizer

import (
	"encoding/json"
	"fmt"
)

// maxVocabSize bounds the tables that a file can make this package allocate. Real vocabularies are under 300,000.
const maxVocabSize = 1 << 22

// config is what this package reads of tokenizer.json.
type config struct {
	AddedTokens   []addedToken        `json:"added_tokens"`
	Normalizer    normalizerConfig    `json:"normalizer"`
	PreTokenizer  preTokenizerConfig  `json:"pre_tokenizer"`
	PostProcessor postProcessorConfig `json:"post_processor"`
	Model         modelConfig         `json:"model"`
}

// addedToken is a token that is matched whole, before the text around it is split.
type addedToken struct {
	ID      int32  `json:"id"`
	Content string `json:"content"`
	Special bool   `json:"special"`
}

type normalizerConfig struct {
	Type               string `json:"type"`
	CleanText          bool   `json:"clean_text"`
	HandleChineseChars bool   `json:"handle_chinese_chars"`
	Lowercase          bool   `json:"lowercase"`
	// StripAccents follows Lowercase if it is nil.
	StripAccents *bool `json:"strip_accents"`
}

// preTokenizerConfig has the fields of every type of pre-tokenizer that is supported.
type preTokenizerConfig struct {
	Type string `json:"type"`

	// This belongs to Sequence.
	Steps []preTokenizerConfig `json:"pretokenizers"`

	// This belongs to Digits.
	IndividualDigits bool `json:"individual_digits"`

	// These belong to ByteLevel. UseRegex is true if it is nil.
	AddPrefixSpace bool  `json:"add_prefix_space"`
	UseRegex       *bool `json:"use_regex"`

	// These belong to Split.
	Behavior string `json:"behavior"`
	Invert   bool   `json:"invert"`
	Pattern  struct{ Regex string }
}

type postProcessorConfig struct {
	Steps []postProcessorConfig `json:"processors"`
	// Single is the template for a single text, which lists the text and the special tokens around it.
	Single []struct {
		SpecialToken struct{ ID string }
	} `json:"single"`
}

// leadingToken returns the name of the special token that is put before a text, or "" if there is none.
func (p postProcessorConfig) leadingToken() string {
	for _, step := range p.Steps {
		if token := step.leadingToken(); token != "" {
			return token
		}
	}
	if len(p.Single) > 0 {
		return p.Single[0].SpecialToken.ID
	}
	return ""
}

type modelConfig struct {
	Vocab map[string]int32 `json:"vocab"`

	// These belong to BPE.
	Merges       []json.RawMessage `json:"merges"`
	IgnoreMerges bool              `json:"ignore_merges"`

	// These belong to WordPiece.
	UnknownToken  string `json:"unk_token"`
	SubwordPrefix string `json:"continuing_subword_prefix"`
	MaxWordChars  int    `json:"max_input_chars_per_word"`
}

// parseConfig reads a tokenizer.json whose model must have the given type, or state none.
func parseConfig(data []byte, modelType string) (*config, error) {
	// The type is read first, because other types give the vocabulary another shape.
	var header struct{ Model struct{ Type string } }
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, err
	}
	if header.Model.Type != modelType && header.Model.Type != "" {
		return nil, fmt.Errorf("its type is %s; this kind of model is supported with %s", header.Model.Type, modelType)
	}

	cfg := &config{}
	if err := json.Unmarshal(data, cfg); err != nil {
		return nil, err
	}
	for token, id := range cfg.Model.Vocab {
		if !validID(id) {
			return nil, fmt.Errorf("token %q has the id %d", token, id)
		}
	}
	for _, token := range cfg.AddedTokens {
		if !validID(token.ID) || token.Content == "" {
			return nil, fmt.Errorf("added token %q has the id %d", token.Content, token.ID)
		}
	}
	return cfg, nil
}

func validID(id int32) bool { return id >= 0 && id < maxVocabSize }

// vocabSize returns one more than the largest ID.
func vocabSize(vocab map[string]int32) int {
	n := 0
	for _, id := range vocab {
		n = max(n, int(id)+1)
	}
	return n
}
