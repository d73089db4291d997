package tokenizer

// This file tells whether a model can read a text.

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/langkern/langkern/internal/script"
)

// MostlyUnknown reports whether the model does not know over half of the characters in a text's first limit tokens.
// Those are the characters of unknown tokens, and the letters of any script that the vocabulary does not cover.
//
// It counts characters and not tokens, because one unknown token may be a whole sentence in a script without spaces.
// Known numbers and punctuation count for neither side, because they occur in any language.
func (t *Tokenizer) MostlyUnknown(text string, limit int) bool {
	var ids []int32
	var known, unknown int
	for word := range t.words(text) {
		missed := 0
		if word.isToken {
			ids = append(ids, word.id)
		} else {
			ids, missed = t.model.appendWord(ids, word.text)
		}

		chars := utf8.RuneCountInString(strings.TrimLeft(word.text, " ▁"))
		if strings.ContainsFunc(word.text, t.isInUncoveredScript) {
			missed = chars
		}
		unknown += missed
		if strings.ContainsFunc(word.text, isLetterOrEmoji) {
			known += max(0, chars-missed)
		}
		if len(ids) >= limit-1 {
			break
		}
	}
	return unknown > known
}

// isLetterOrEmoji is also true for the rest of Unicode's class of other symbols, such as ©, except for the mark that
// SentencePiece puts before each word.
func isLetterOrEmoji(r rune) bool { return r != '▁' && unicode.In(r, unicode.L, unicode.So) }

func (t *Tokenizer) isInUncoveredScript(r rune) bool {
	name := script.Of(r)
	return name != "" && name != script.Latin && !t.scripts()[name]
}

// An English model has a token for each Cyrillic or Greek letter, and so can spell those scripts, but it has none of
// their words. A script counts as covered if it has this many tokens, or this share of a small vocabulary.
const (
	minScriptTokens = 500
	minHanTokens    = 1000
	minScriptShare  = 0.05
)

func (t *Tokenizer) coveredScripts() map[string]bool {
	counts := map[string]int{}
	for _, piece := range t.pieces {
		last, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(piece, unicode.IsMark))
		counts[script.Of(last)]++
	}
	// Japanese uses both of these in every sentence.
	counts["Hiragana"] += counts["Katakana"]
	counts["Katakana"] = counts["Hiragana"]

	covered := map[string]bool{}
	for name, count := range counts {
		needed := minScriptTokens
		if name == script.Han {
			needed = minHanTokens
		}
		covered[name] = count >= needed || float64(count) >= minScriptShare*float64(len(t.pieces))
	}
	return covered
}
