package tokenizer

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// WordPiece is BERT's tokenizer.
type WordPiece struct {
	vocab                map[string]int32
	unknown, first, last int32
	continues            string
	longestWord          int
	clean, spaceCJK      bool
	stripAccents, lower  bool
}

// ParseWordPiece reads a tokenizer.json.
func ParseWordPiece(data []byte) (*WordPiece, error) {
	f, err := parse(data, "WordPiece")
	if err != nil {
		return nil, err
	}
	n := f.Normalizer
	if n.Type != "BertNormalizer" || f.PreTokenizer.Type != "BertPreTokenizer" {
		return nil, fmt.Errorf("WordPiece is supported with BERT's normalizer and pre-tokenizer, not with %q and %q", n.Type, f.PreTokenizer.Type)
	}
	w := &WordPiece{
		vocab: f.Model.Vocab, continues: f.Model.Continues, longestWord: f.Model.LongestWord,
		clean: n.CleanText, spaceCJK: n.HandleChineseChars, stripAccents: n.Lowercase, lower: n.Lowercase,
	}
	if n.StripAccents != nil {
		w.stripAccents = *n.StripAccents
	}
	for token, id := range map[string]*int32{f.Model.Unknown: &w.unknown, "[CLS]": &w.first, "[SEP]": &w.last} {
		var ok bool
		if *id, ok = w.vocab[token]; !ok {
			return nil, fmt.Errorf("the vocabulary has no %s", token)
		}
	}
	return w, nil
}

// Size returns one more than the largest id.
func (w *WordPiece) Size() int { return size(w.vocab) }

// Encode returns the ids of text between [CLS] and [SEP], cut to limit ids in all.
func (w *WordPiece) Encode(text string, limit int) (ids []int32, truncated bool) {
	ids = []int32{w.first}
	for word := range strings.FieldsSeq(w.normalize(text)) {
		if ids = w.appendWord(ids, word); len(ids) >= limit {
			return append(ids[:limit-1], w.last), true
		}
	}
	return append(ids, w.last), false
}

// EncodePair returns [CLS] first [SEP] second [SEP], and where second begins. To fit limit ids, of
// which there must be 3, the longer text is cut first.
func (w *WordPiece) EncodePair(first, second string, limit int) (ids []int32, split int, truncated bool) {
	a, cutA := w.Encode(first, limit)
	b, cutB := w.Encode(second, limit)
	a, b = a[1:len(a)-1], b[1:len(b)-1]
	room := limit - 3
	keepA := min(len(a), max(room/2, room-len(b)))
	keepB := min(len(b), room-keepA)
	end := []int32{w.last}
	return slices.Concat([]int32{w.first}, a[:keepA], end, b[:keepB], end), keepA + 2, cutA || cutB || keepA+keepB < len(a)+len(b)
}

// MostlyUnknown reports whether unknown tokens stand for over half of the characters in a text's first limit tokens.
// Tokens would be a poor measure, since one unknown token may be a whole sentence in a script without spaces.
// Known numbers and punctuation count for neither side, since they occur in any language.
func (w *WordPiece) MostlyUnknown(text string, limit int) bool {
	var ids []int32
	var known, unknown int
	for word := range strings.FieldsSeq(w.normalize(text)) {
		ids = w.appendWord(ids, word)
		switch {
		case ids[len(ids)-1] == w.unknown:
			unknown += utf8.RuneCountInString(word)
		case strings.ContainsFunc(word, isMeaningful):
			known += utf8.RuneCountInString(word)
		}
		if len(ids) >= limit {
			break
		}
	}
	return unknown > known
}

// isMeaningful reports whether a character is a letter, or a symbol such as an emoji.
func isMeaningful(r rune) bool { return unicode.In(r, unicode.L, unicode.So) }

// normalize also puts spaces round each character that is a word by itself.
func (w *WordPiece) normalize(text string) string {
	if w.stripAccents {
		text = norm.NFD.String(text)
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			out.WriteByte(' ')
		case w.clean && (r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)):
		case w.stripAccents && unicode.Is(unicode.Mn, r):
		case unicode.IsPunct(r), r < utf8.RuneSelf && unicode.IsSymbol(r), w.spaceCJK && isIdeograph(r):
			out.WriteString(" " + string(r) + " ")
		case w.lower && r == 'İ':
			out.WriteString("i\u0307")
		case w.lower:
			out.WriteRune(unicode.ToLower(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// isIdeograph has the ranges that Hugging Face's tokenizers library uses.
func isIdeograph(r rune) bool {
	for _, span := range [...][2]rune{
		{0x3400, 0x4DBF}, {0x4E00, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F},
	} {
		if r <= span[1] {
			return r >= span[0]
		}
	}
	return false
}

// appendWord takes the longest known piece again and again. A word with any gap is unknown whole.
func (w *WordPiece) appendWord(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > w.longestWord {
		return append(ids, w.unknown)
	}
	before, mark := len(ids), ""
	for end := len(word); word != ""; {
		if id, ok := w.vocab[mark+word[:end]]; ok {
			ids, word, mark = append(ids, id), word[end:], w.continues
			end = len(word)
			continue
		}
		_, width := utf8.DecodeLastRuneInString(word[:end])
		if end -= width; end == 0 {
			return append(ids[:before], w.unknown)
		}
	}
	return ids
}
