package tokenizer

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// preTokenizer splits a text into words, so that no token spans two of them. It calls yield with each, and returns
// false as soon as that does. atStart says that nothing comes before the text.
type preTokenizer func(text string, atStart bool, yield func(word string) bool) bool

// preTokenizerConfig has the fields of every type of pre-tokenizer that is supported.
type preTokenizerConfig struct {
	Type string `json:"type"`

	// This belongs to Sequence.
	Steps []preTokenizerConfig `json:"pretokenizers"`

	// This belongs to Digits.
	IndividualDigits bool `json:"individual_digits"`

	// These belong to ByteLevel, and the first to older files' Metaspace too. Both are true if they are nil.
	AddPrefixSpace *bool `json:"add_prefix_space"`
	UseRegex       *bool `json:"use_regex"`

	// These belong to Metaspace. Split is true if it is nil.
	Replacement   string `json:"replacement"`
	PrependScheme string `json:"prepend_scheme"`
	Split         *bool  `json:"split"`

	// These belong to Split.
	Behavior string        `json:"behavior"`
	Invert   bool          `json:"invert"`
	Pattern  patternConfig `json:"pattern"`
}

func isTrueOrNil(flag *bool) bool { return flag == nil || *flag }

// byteLevelPattern is the pattern of GPT-2.
const byteLevelPattern = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

func (c preTokenizerConfig) build() (preTokenizer, error) {
	switch {
	case c.Type == "" || c.Type == "Sequence":
		return buildSequence(c.Steps)
	case c.Type == "WhitespaceSplit":
		return splitAtSpaces, nil
	case c.Type == "BertPreTokenizer":
		return splitAtSpaces.then(isolatePunctuation), nil
	case c.Type == "Metaspace" && c.Replacement != "":
		return c.markSpaces, nil
	case c.Type == "ByteLevel":
		return c.buildByteLevel()
	case c.Type == "Digits" && c.IndividualDigits:
		return isolate(patternConfig{Regex: `\p{N}`})
	case c.Type == "Digits":
		return isolate(patternConfig{Regex: `\p{N}+`})
	case c.Type == "Split" && c.Behavior == "Isolated":
		return isolate(c.Pattern)
	}
	return nil, modelfile.Unsupported("this form of the pre-tokenizer %s", c.Type)
}

// isByteLevel reports whether the pre-tokenizer is ByteLevel, or has such a step.
func (c preTokenizerConfig) isByteLevel() bool {
	return c.Type == "ByteLevel" || slices.ContainsFunc(c.Steps, preTokenizerConfig.isByteLevel)
}

func buildSequence(steps []preTokenizerConfig) (preTokenizer, error) {
	all := keepWhole
	for _, step := range steps {
		next, err := step.build()
		if err != nil {
			return nil, err
		}
		all = all.then(next)
	}
	return all, nil
}

// then returns a pre-tokenizer that splits each of p's words again.
func (p preTokenizer) then(next preTokenizer) preTokenizer {
	return func(text string, atStart bool, yield func(string) bool) bool {
		return p(text, atStart, func(word string) bool {
			wordAtStart := atStart
			atStart = false
			return next(word, wordAtStart, yield)
		})
	}
}

var keepWhole preTokenizer = func(text string, _ bool, yield func(string) bool) bool { return yield(text) }

var splitAtSpaces preTokenizer = func(text string, _ bool, yield func(string) bool) bool {
	for word := range strings.FieldsSeq(text) {
		if !yield(word) {
			return false
		}
	}
	return true
}

// isolatePunctuation makes each punctuation mark a word by itself.
func isolatePunctuation(text string, _ bool, yield func(string) bool) bool {
	for text != "" {
		end := strings.IndexFunc(text, isPunctuation)
		switch end {
		case -1:
			end = len(text)
		case 0:
			_, end = utf8.DecodeRuneInString(text)
		}
		if !yield(text[:end]) {
			return false
		}
		text = text[end:]
	}
	return true
}

// isolate makes a word of each match of a pattern, and of the text between two matches.
func isolate(pattern patternConfig) (preTokenizer, error) {
	re, err := pattern.compile()
	if err != nil {
		return nil, err
	}
	return func(text string, _ bool, yield func(string) bool) bool {
		for part := range split(re, text) {
			if !yield(part) {
				return false
			}
		}
		return true
	}, nil
}

func (c preTokenizerConfig) buildByteLevel() (preTokenizer, error) {
	addSpace := keepWhole
	if isTrueOrNil(c.AddPrefixSpace) {
		addSpace = func(text string, _ bool, yield func(string) bool) bool {
			return yield(" " + strings.TrimPrefix(text, " "))
		}
	}
	if !isTrueOrNil(c.UseRegex) {
		return addSpace, nil
	}
	words, err := isolate(patternConfig{Regex: byteLevelPattern})
	return addSpace.then(words), err
}

// markSpaces is SentencePiece's way. Each space becomes a mark, usually ▁, which begins the next word.
func (c preTokenizerConfig) markSpaces(text string, atStart bool, yield func(string) bool) bool {
	mark := c.Replacement
	text = strings.ReplaceAll(text, " ", mark)
	prepend := isTrueOrNil(c.AddPrefixSpace) && c.PrependScheme != "never" && (atStart || c.PrependScheme != "first")
	if prepend && !strings.HasPrefix(text, mark) {
		text = mark + text
	}
	for isTrueOrNil(c.Split) {
		next := strings.Index(text[1:], mark)
		if next < 0 {
			break
		}
		if !yield(text[:1+next]) {
			return false
		}
		text = text[1+next:]
	}
	return yield(text)
}
