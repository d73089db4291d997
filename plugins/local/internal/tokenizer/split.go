package tokenizer

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dlclark/regexp2"
)

// wordPattern is the split that the ByteLevel pre-tokenizer is defined by.
const wordPattern = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

// addSplitters expresses a pre-tokenizer as patterns, each of which isolates its matches.
func (b *BPE) addSplitters(p preTokenizer) (byteLevel bool, err error) {
	var pattern string
	switch {
	case p.Type == "Sequence":
		for _, step := range p.Steps {
			found, err := b.addSplitters(step)
			if err != nil {
				return false, err
			}
			byteLevel = byteLevel || found
		}
	case p.Type == "" || p.Type == "Metaspace":
	case p.Type == "Digits" && p.IndividualDigits:
		pattern = `\p{N}`
	case p.Type == "Digits":
		pattern = `\p{N}+`
	case p.Type == "Split" && p.Behavior == "Isolated" && !p.Invert && p.Pattern.Regex != "":
		pattern = p.Pattern.Regex
	case p.Type == "ByteLevel" && !p.AddPrefixSpace:
		if byteLevel = true; p.UseRegex == nil || *p.UseRegex {
			pattern = wordPattern
		}
	default:
		return false, fmt.Errorf("this form of the pre-tokenizer %s is not supported", p.Type)
	}
	if pattern != "" {
		re, err := regexp2.Compile(pattern, regexp2.None)
		if err != nil {
			return false, err
		}
		b.splitters = append(b.splitters, re)
	}
	return byteLevel, nil
}

// anyOf matches the longest of some literal strings. It is nil if there are none.
func anyOf(literals []string) *regexp2.Regexp {
	if len(literals) == 0 {
		return nil
	}
	slices.SortFunc(literals, func(a, b string) int { return len(b) - len(a) })
	escaped := make([]string, len(literals))
	for i, literal := range literals {
		for _, r := range literal {
			if strings.ContainsRune(`\.+*?()|[]{}^$#`, r) {
				escaped[i] += `\`
			}
			escaped[i] += string(r)
		}
	}
	return regexp2.MustCompile(strings.Join(escaped, "|"), regexp2.None)
}

// split yields the non-empty matches of re and the stretches between them, and which is which.
func split(re *regexp2.Regexp, text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		runes, done := []rune(text), 0
		upTo := func(end int, matched bool) bool {
			part := runes[done:end]
			done = end
			return len(part) == 0 || yield(string(part), matched)
		}
		if re != nil {
			// Matching fails only by timing out, and no time limit is set.
			for m, _ := re.FindRunesMatch(runes); m != nil; m, _ = re.FindNextMatch(m) {
				if !upTo(m.Index, false) || !upTo(m.Index+m.Length, true) {
					return
				}
			}
		}
		upTo(len(runes), false)
	}
}
