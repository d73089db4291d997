// Package tokenizer turns text into token ids as Hugging Face's tokenizers library does, for
// WordPiece and byte-level BPE. Unlike that library's default, it reads the name of a control token
// inside a text as ordinary text.
package tokenizer

import (
	"encoding/json"
	"fmt"
)

// maxID bounds the tables that a file can make us allocate. Real vocabularies are under 300,000.
const maxID = 1 << 22

// file is what we read of tokenizer.json.
type file struct {
	Added []struct {
		ID      int32  `json:"id"`
		Content string `json:"content"`
		Special bool   `json:"special"`
	} `json:"added_tokens"`
	Normalizer struct {
		Type               string `json:"type"`
		CleanText          bool   `json:"clean_text"`
		HandleChineseChars bool   `json:"handle_chinese_chars"`
		StripAccents       *bool  `json:"strip_accents"`
		Lowercase          bool   `json:"lowercase"`
	} `json:"normalizer"`
	PreTokenizer  preTokenizer  `json:"pre_tokenizer"`
	PostProcessor postProcessor `json:"post_processor"`
	Model         struct {
		Vocab        map[string]int32  `json:"vocab"`
		Merges       []json.RawMessage `json:"merges"`
		IgnoreMerges bool              `json:"ignore_merges"`
		Unknown      string            `json:"unk_token"`
		Continues    string            `json:"continuing_subword_prefix"`
		LongestWord  int               `json:"max_input_chars_per_word"`
	} `json:"model"`
}

type preTokenizer struct {
	Type             string         `json:"type"`
	Steps            []preTokenizer `json:"pretokenizers"`
	IndividualDigits bool           `json:"individual_digits"`
	AddPrefixSpace   bool           `json:"add_prefix_space"`
	UseRegex         *bool          `json:"use_regex"`
	Behavior         string         `json:"behavior"`
	Invert           bool           `json:"invert"`
	Pattern          struct{ Regex string }
}

type postProcessor struct {
	Steps  []postProcessor `json:"processors"`
	Single []struct {
		SpecialToken struct{ ID string }
	} `json:"single"`
}

// opening returns the control token that is put before plain text, if any.
func (p postProcessor) opening() string {
	for _, step := range p.Steps {
		if token := step.opening(); token != "" {
			return token
		}
	}
	if len(p.Single) > 0 {
		return p.Single[0].SpecialToken.ID
	}
	return ""
}

func parse(data []byte, kind string) (*file, error) {
	// The type is read first, because other types give the vocabulary another shape.
	var peek struct{ Model struct{ Type string } }
	if err := json.Unmarshal(data, &peek); err != nil {
		return nil, err
	}
	if peek.Model.Type != kind && peek.Model.Type != "" {
		return nil, fmt.Errorf("its type is %s; this kind of model is supported with %s", peek.Model.Type, kind)
	}
	f := &file{}
	if err := json.Unmarshal(data, f); err != nil {
		return nil, err
	}
	for token, id := range f.Model.Vocab {
		if id < 0 || id >= maxID {
			return nil, fmt.Errorf("token %q has the id %d", token, id)
		}
	}
	for _, token := range f.Added {
		if token.ID < 0 || token.ID >= maxID || token.Content == "" {
			return nil, fmt.Errorf("added token %q has the id %d", token.Content, token.ID)
		}
	}
	return f, nil
}

func size(vocab map[string]int32) int {
	n := 0
	for _, id := range vocab {
		n = max(n, int(id)+1)
	}
	return n
}
