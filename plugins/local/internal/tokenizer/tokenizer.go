// Package tokenizer turns text into token IDs as Hugging Face's tokenizers library does.
//
// A text goes through the same five stages for every model. This file joins them, and load.go sets them up.
//
//	added.go         takes out the tokens that are matched whole
//	normalizer.go    changes the rest, as to lower case; charsmap.go is SentencePiece's way of doing that
//	pretokenizer.go  splits it into words
//	wordpiece.go, bpe.go or unigram.go cuts each word into tokens
//	layout.go        puts special tokens around the result
//
// It differs from that library's default in one way. If a user's text has the name of a special token, such as
// <|im_end|>, that is ordinary text, and not the token.
package tokenizer

import (
	"iter"
	"math"
)

// Tokenizer is one model's tokenizer. It is safe for concurrent use.
type Tokenizer struct {
	// Customized says that tokens were added to a WordPiece vocabulary, or that other files changed its normalizer.
	Customized bool

	added        addedTokens
	normalize    normalizer
	preTokenize  preTokenizer
	model        wordModel
	single, pair layout

	// pieces has the text of each token, by its ID. A special token has none.
	pieces []string
	// scripts returns the scripts that the vocabulary covers.
	scripts func() map[string]bool
}

// wordModel cuts a word into tokens. WordPiece, BPE and Unigram implement it.
type wordModel interface {
	// appendWord appends a word's IDs. It also returns how many of the word's characters became unknown tokens.
	appendWord(ids []int32, word string) (_ []int32, unknown int)
	// pieces returns the text of each token, by its ID.
	pieces() []string
}

// VocabSize returns one more than the largest ID.
func (t *Tokenizer) VocabSize() int { return len(t.pieces) }

// Reversible reports whether the pieces of a text's tokens spell that text again, as a writer needs them to.
func (t *Tokenizer) Reversible() bool {
	_, isBPE := t.model.(*bpe)
	return isBPE && len(t.Encode("a")) == 1 && t.Piece(t.Encode("a")[0]) == "a"
}

// Piece returns the bytes that a token stands for, which need not be valid UTF-8. It is empty for a special token, and
// for an ID that the model has and the tokenizer lacks.
func (t *Tokenizer) Piece(id int32) string {
	if int(id) >= len(t.pieces) {
		return ""
	}
	return t.pieces[id]
}

// Encode returns the IDs of a text, with no special tokens.
func (t *Tokenizer) Encode(text string) []int32 { return t.encode(text, math.MaxInt) }

// encode stops once it has more than limit IDs, and so does not work through all of a long text.
func (t *Tokenizer) encode(text string, limit int) []int32 {
	var ids []int32
	for word := range t.words(text) {
		if word.isToken {
			ids = append(ids, word.id)
		} else {
			ids, _ = t.model.appendWord(ids, word.text)
		}
		if len(ids) > limit {
			break
		}
	}
	return ids
}

// words yields a text's added tokens, and its other words after normalizing.
func (t *Tokenizer) words(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		atStart := true
		yieldWord := func(word string) bool { return yield(span{text: word}) }
		for part := range t.normalizedSpans(text) {
			if part.isToken && !yield(part) {
				return
			}
			if !part.isToken && !t.preTokenize(part.text, atStart, yieldWord) {
				return
			}
			atStart = false
		}
	}
}

// normalizedSpans takes out the added tokens. Some are looked for before normalizing, and the others after it.
func (t *Tokenizer) normalizedSpans(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for raw := range t.added.raw.split(text) {
			if raw.isToken {
				if !yield(raw) {
					return
				}
				continue
			}
			for normalized := range t.added.normalized.split(t.normalize(raw.text)) {
				if !yield(normalized) {
					return
				}
			}
		}
	}
}

// Segment is part of a prompt.
type Segment struct {
	Text string
	// ParseSpecial makes the name of a special token in Text stand for that token. It is set for the text of a
	// template, and never for a user's.
	ParseSpecial bool
}

// EncodeSegments returns the IDs of the joined segments. A token may span the boundary between two of them.
func (t *Tokenizer) EncodeSegments(segments ...Segment) []int32 {
	var ids []int32
	var pending string // the text since the last special token
	for _, s := range segments {
		if !s.ParseSpecial {
			pending += s.Text
			continue
		}
		for part := range t.added.special.split(s.Text) {
			if !part.isToken {
				pending += part.text
				continue
			}
			ids = append(ids, t.Encode(pending)...)
			ids = append(ids, part.id)
			pending = ""
		}
	}
	return append(ids, t.Encode(pending)...)
}
