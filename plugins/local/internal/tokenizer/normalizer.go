package tokenizer

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// normalizer changes a text before it is split.
type normalizer func(string) string

// normalizerConfig has the fields of every type of normalizer that is supported.
type normalizerConfig struct {
	Type string `json:"type"`

	// This belongs to Sequence.
	Steps []normalizerConfig `json:"normalizers"`

	// These belong to BertNormalizer. StripAccents follows Lowercase if it is nil.
	CleanText    bool  `json:"clean_text"`
	SplitCJK     bool  `json:"handle_chinese_chars"`
	Lowercase    bool  `json:"lowercase"`
	StripAccents *bool `json:"strip_accents"`

	// This belongs to Precompiled. The file has it in base64.
	Charsmap []byte `json:"precompiled_charsmap"`

	// These belong to Replace.
	Pattern patternConfig `json:"pattern"`
	Content string        `json:"content"`

	// These belong to Strip.
	StripLeft  bool `json:"strip_left"`
	StripRight bool `json:"strip_right"`
}

var unicodeForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func (c normalizerConfig) build() (normalizer, error) {
	if form, ok := unicodeForms[c.Type]; ok {
		return form.String, nil
	}
	switch c.Type {
	case "", "Sequence":
		return c.buildSequence()
	case "BertNormalizer":
		return c.normalizeAsBERT, nil
	case "Lowercase":
		return lowercase, nil
	case "StripAccents":
		return func(text string) string { return without(text, unicode.M) }, nil
	case "Strip":
		return c.strip, nil
	case "Replace":
		return c.buildReplace()
	case "Precompiled":
		return newCharsmap(c.Charsmap)
	}
	return nil, modelfile.Unsupported("the normalizer %s", c.Type)
}

func (c normalizerConfig) buildSequence() (normalizer, error) {
	steps := make([]normalizer, len(c.Steps))
	for i, step := range c.Steps {
		var err error
		if steps[i], err = step.build(); err != nil {
			return nil, err
		}
	}
	return func(text string) string {
		for _, step := range steps {
			text = step(text)
		}
		return text
	}, nil
}

func (c normalizerConfig) buildReplace() (normalizer, error) {
	pattern, err := c.Pattern.compile()
	if err != nil {
		return nil, err
	}
	return func(text string) string {
		var out strings.Builder
		for part, matched := range split(pattern, text) {
			if matched {
				part = c.Content
			}
			out.WriteString(part)
		}
		return out.String()
	}, nil
}

func (c normalizerConfig) strip(text string) string {
	if c.StripLeft {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if c.StripRight {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

// lowercases reports whether the normalizer, or one of its steps, turns a text to lower case.
func (c normalizerConfig) lowercases() bool {
	return c.Type == "Lowercase" || c.Lowercase || slices.ContainsFunc(c.Steps, normalizerConfig.lowercases)
}

func (c normalizerConfig) stripsAccents() bool {
	if c.StripAccents == nil {
		return c.Lowercase
	}
	return *c.StripAccents
}

func (c normalizerConfig) normalizeAsBERT(text string) string {
	var out strings.Builder
	for _, r := range text {
		isLayout := r == '\t' || r == '\n' || r == '\r'
		switch {
		case c.CleanText && isControl(r) && !isLayout:
			continue
		case c.CleanText && unicode.IsSpace(r):
			out.WriteByte(' ')
		case c.SplitCJK && isCJK(r):
			out.WriteString(" " + string(r) + " ")
		default:
			out.WriteRune(r)
		}
	}
	text = out.String()
	if c.stripsAccents() {
		text = without(norm.NFD.String(text), unicode.Mn) // NFD makes each accent a character of its own.
	}
	if c.Lowercase {
		text = lowercase(text)
	}
	return text
}

// lowercase treats İ by itself. Only that letter has a lower case of two characters, which ToLower cannot give.
func lowercase(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) }

// without removes the characters of a class from a text.
func without(text string, class *unicode.RangeTable) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(class, r) {
			return -1
		}
		return r
	}, text)
}
