package tokenizer

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// WordPiece is BERT's tokenizer. It normalises a text, splits it into words, and cuts each word into known pieces, as
// in "token", "##izer".
type WordPiece struct {
	vocab map[string]int32

	unknownID, clsID, sepID int32
	// subwordPrefix marks a piece that continues a word. It is usually "##".
	subwordPrefix string
	// A word of more than maxWordChars characters is unknown.
	maxWordChars int

	// These are the options of BERT's normalizer.
	removeControl bool
	splitCJK      bool
	stripAccents  bool
	lowercase     bool
}

// ParseWordPiece reads a tokenizer.json.
func ParseWordPiece(data []byte) (*WordPiece, error) {
	cfg, err := parseConfig(data, "WordPiece")
	if err != nil {
		return nil, err
	}
	normalizer := cfg.Normalizer
	if normalizer.Type != "BertNormalizer" || cfg.PreTokenizer.Type != "BertPreTokenizer" {
		return nil, fmt.Errorf("WordPiece is supported with BERT's normalizer and pre-tokenizer, not with %q and %q",
			normalizer.Type, cfg.PreTokenizer.Type)
	}
	vocab := cfg.Model.Vocab
	for _, token := range []string{cfg.Model.UnknownToken, "[CLS]", "[SEP]"} {
		if _, ok := vocab[token]; !ok {
			return nil, fmt.Errorf("the vocabulary has no %s", token)
		}
	}

	w := &WordPiece{
		vocab:         vocab,
		unknownID:     vocab[cfg.Model.UnknownToken],
		clsID:         vocab["[CLS]"],
		sepID:         vocab["[SEP]"],
		subwordPrefix: cfg.Model.SubwordPrefix,
		maxWordChars:  cfg.Model.MaxWordChars,
		removeControl: normalizer.CleanText,
		splitCJK:      normalizer.HandleChineseChars,
		stripAccents:  normalizer.Lowercase,
		lowercase:     normalizer.Lowercase,
	}
	if normalizer.StripAccents != nil {
		w.stripAccents = *normalizer.StripAccents
	}
	return w, nil
}

// VocabSize returns one more than the largest ID.
func (w *WordPiece) VocabSize() int { return vocabSize(w.vocab) }

// Encode returns the IDs of "[CLS] text [SEP]". It truncates the text so that there are at most limit IDs in all.
func (w *WordPiece) Encode(text string, limit int) (ids []int32, truncated bool) {
	ids = []int32{w.clsID}
	for word := range strings.FieldsSeq(w.normalize(text)) {
		ids = w.appendWord(ids, word)
		if len(ids) >= limit {
			return append(ids[:limit-1], w.sepID), true
		}
	}
	return append(ids, w.sepID), false
}

// EncodePair returns the IDs of "[CLS] first [SEP] second [SEP]", and the index at which the second text begins. It
// truncates the longer text first, so that there are at most limit IDs in all. The limit must be at least 3.
func (w *WordPiece) EncodePair(first, second string, limit int) (ids []int32, secondStart int, truncated bool) {
	a, truncatedA := w.encodeBare(first, limit)
	b, truncatedB := w.encodeBare(second, limit)

	// Each text may have half of the room, and whatever the other leaves unused.
	room := limit - 3
	keepA := min(len(a), max(room/2, room-len(b)))
	keepB := min(len(b), room-keepA)
	truncated = truncatedA || truncatedB || keepA < len(a) || keepB < len(b)

	cls, sep := []int32{w.clsID}, []int32{w.sepID}
	ids = slices.Concat(cls, a[:keepA], sep, b[:keepB], sep)
	return ids, keepA + 2, truncated
}

// encodeBare is [WordPiece.Encode] without [CLS] and [SEP] in its result.
func (w *WordPiece) encodeBare(text string, limit int) (ids []int32, truncated bool) {
	ids, truncated = w.Encode(text, limit)
	return ids[1 : len(ids)-1], truncated
}

// MostlyUnknown reports whether unknown tokens stand for over half of the characters in a text's first limit tokens.
//
// It counts characters and not tokens, because one unknown token may be a whole sentence in a script without spaces.
// Known numbers and punctuation count for neither side, because they occur in any language.
func (w *WordPiece) MostlyUnknown(text string, limit int) bool {
	var ids []int32
	var known, unknown int
	for word := range strings.FieldsSeq(w.normalize(text)) {
		ids = w.appendWord(ids, word)
		switch {
		case ids[len(ids)-1] == w.unknownID:
			unknown += utf8.RuneCountInString(word)
		case strings.ContainsFunc(word, isLetterOrEmoji):
			known += utf8.RuneCountInString(word)
		}
		if len(ids) >= limit {
			break
		}
	}
	return unknown > known
}

// isLetterOrEmoji is also true for the rest of Unicode's class of other symbols, such as ©.
func isLetterOrEmoji(r rune) bool { return unicode.In(r, unicode.L, unicode.So) }

// appendWord takes the longest known piece from the start of a word, again and again. If it meets a part that no piece
// begins, the whole word becomes one unknown token.
func (w *WordPiece) appendWord(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > w.maxWordChars {
		return append(ids, w.unknownID)
	}
	start := len(ids)
	prefix := ""
	for word != "" {
		id, length := w.longestPiece(prefix, word)
		if length == 0 {
			return append(ids[:start], w.unknownID)
		}
		ids = append(ids, id)
		word = word[length:]
		prefix = w.subwordPrefix
	}
	return ids
}

// longestPiece finds the longest start of text that is in the vocabulary with the prefix before it. It returns that
// piece's ID and its length in bytes, which is 0 if there is none.
func (w *WordPiece) longestPiece(prefix, text string) (id int32, length int) {
	for text != "" {
		if id, ok := w.vocab[prefix+text]; ok {
			return id, len(text)
		}
		_, width := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-width]
	}
	return 0, 0
}

// normalize does the work of BERT's normalizer. It also puts spaces around each character that is a word by itself,
// so that pre-tokenizing is only a split at white space.
func (w *WordPiece) normalize(text string) string {
	if w.stripAccents {
		text = norm.NFD.String(text) // this makes each accent a character of its own
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			out.WriteByte(' ')
		case w.removeControl && isControl(r):
			continue
		case w.stripAccents && unicode.Is(unicode.Mn, r):
			continue
		case isPunctuation(r) || (w.splitCJK && isCJK(r)):
			out.WriteString(" " + string(r) + " ")
		case w.lowercase && r == 'İ':
			// Only this letter has a lower case of two characters, which unicode.ToLower cannot return.
			out.WriteString("i\u0307")
		case w.lowercase:
			out.WriteRune(unicode.ToLower(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// isControl is true for control, format and private-use characters, and for a byte that is not valid UTF-8.
func isControl(r rune) bool {
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

// isPunctuation follows BERT in counting ASCII symbols, such as $ and +, as punctuation.
func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || (r < utf8.RuneSelf && unicode.IsSymbol(r))
}

// cjkRanges has the ideographs as Hugging Face's tokenizers library defines them, in ascending order.
var cjkRanges = [...]struct{ first, last rune }{
	{0x3400, 0x4DBF},
	{0x4E00, 0x9FFF},
	{0xF900, 0xFAFF},
	{0x20000, 0x2A6DF},
	{0x2A700, 0x2B81F},
	{0x2B920, 0x2CEAF},
	{0x2F800, 0x2FA1F},
}

func isCJK(r rune) bool {
	for _, span := range &cjkRanges {
		if r <= span.last {
			return r >= span.first
		}
	}
	return false
}
