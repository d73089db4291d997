package tokenizer

// A pre-tokenizer splits a text into words before BPE merges their bytes, so that no token spans two words.

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dlclark/regexp2"
)

// byteLevelPattern is the pattern of GPT-2, which the ByteLevel pre-tokenizer uses. Go's regexp lacks its lookahead.
const byteLevelPattern = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

// compile returns the pre-tokenizer as a list of patterns. Each in turn splits the parts that the one before has left.
func (p preTokenizerConfig) compile() ([]*regexp2.Regexp, error) {
	if p.Type == "Sequence" {
		var all []*regexp2.Regexp
		for _, step := range p.Steps {
			patterns, err := step.compile()
			if err != nil {
				return nil, err
			}
			all = append(all, patterns...)
		}
		return all, nil
	}

	pattern, err := p.pattern()
	if err != nil || pattern == "" {
		return nil, err
	}
	re, err := regexp2.Compile(pattern, regexp2.None)
	if err != nil {
		return nil, err
	}
	return []*regexp2.Regexp{re}, nil
}

// pattern returns the pattern whose matches a single step isolates, or "" if the step splits nothing.
func (p preTokenizerConfig) pattern() (string, error) {
	switch {
	case p.Type == "" || p.Type == "Metaspace":
		// Metaspace belongs to SentencePiece, which [ParseBPE] refuses with a clearer message than the one below.
		return "", nil
	case p.Type == "Digits" && p.IndividualDigits:
		return `\p{N}`, nil
	case p.Type == "Digits":
		return `\p{N}+`, nil
	case p.Type == "Split" && p.Behavior == "Isolated" && !p.Invert && p.Pattern.Regex != "":
		return p.Pattern.Regex, nil
	case p.Type == "ByteLevel" && !p.AddPrefixSpace:
		if p.UseRegex != nil && !*p.UseRegex {
			return "", nil
		}
		return byteLevelPattern, nil
	default:
		return "", fmt.Errorf("this form of the pre-tokenizer %s is not supported", p.Type)
	}
}

// isByteLevel reports whether the pre-tokenizer is ByteLevel, or has such a step.
func (p preTokenizerConfig) isByteLevel() bool {
	if p.Type == "Sequence" {
		return slices.ContainsFunc(p.Steps, preTokenizerConfig.isByteLevel)
	}
	return p.Type == "ByteLevel"
}

// anyOf returns a pattern that matches any of some literal strings, and prefers the longest. It is nil if there are
// none.
func anyOf(literals []string) *regexp2.Regexp {
	if len(literals) == 0 {
		return nil
	}
	slices.SortFunc(literals, func(a, b string) int { return len(b) - len(a) })
	var pattern strings.Builder
	for i, literal := range literals {
		if i > 0 {
			pattern.WriteByte('|')
		}
		for _, r := range literal {
			if strings.ContainsRune(`\.+*?()|[]{}^$#`, r) {
				pattern.WriteByte('\\')
			}
			pattern.WriteRune(r)
		}
	}
	return regexp2.MustCompile(pattern.String(), regexp2.None)
}

// split yields the matches of re with true, and the text between them with false. It yields no empty part.
// A nil pattern matches nothing.
func split(re *regexp2.Regexp, text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		runes := []rune(text) // regexp2 counts in runes
		start := 0
		yieldUpTo := func(end int, matched bool) bool {
			part := runes[start:end]
			start = end
			if len(part) == 0 {
				return true
			}
			return yield(string(part), matched)
		}
		if re != nil {
			// Matching fails only by timing out, and no time limit is set.
			for m, _ := re.FindRunesMatch(runes); m != nil; m, _ = re.FindNextMatch(m) {
				if !yieldUpTo(m.Index, false) {
					return
				}
				if !yieldUpTo(m.Index+m.Length, true) {
					return
				}
			}
		}
		yieldUpTo(len(runes), false)
	}
}
