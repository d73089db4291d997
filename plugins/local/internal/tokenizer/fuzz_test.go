package tokenizer

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/langkern/langkern/internal/check"
)

func tokenizerOf(f *testing.F, model string) []byte {
	return check.Must(os.ReadFile("../../testdata/" + model + "/tokenizer.json"))(f)
}

const awkward = "It's 3.14 İ漢字 e\u0301 \u200b🙂\r\n<|im_end|> [SEP]"

func FuzzBPESpellsItsText(f *testing.F) {
	smol, llama := check.Must(ParseBPE(tokenizerOf(f, "tiny-smol")))(f), check.Must(ParseBPE(tokenizerOf(f, "tiny-llama3")))(f)
	f.Add(awkward)
	f.Add("\xff\x00")
	f.Fuzz(func(t *testing.T, text string) {
		for _, b := range []*BPE{smol, llama} {
			var spelled strings.Builder
			for _, id := range b.Encode(text) {
				spelled.WriteString(b.Piece(id))
			}
			if utf8.ValidString(text) && spelled.String() != text {
				t.Errorf("got %q", spelled.String())
			}
		}
	})
}

func FuzzWordPieceKeepsToItsLimit(f *testing.F) {
	w := check.Must(ParseWordPiece(tokenizerOf(f, "tiny-bert")))(f)
	f.Add(awkward, "\xff\x00", uint8(5))
	f.Fuzz(func(t *testing.T, first, second string, room uint8) {
		limit := 3 + int(room)
		whole, _ := w.Encode(first, 1<<30)
		ids, cut := w.Encode(first, limit)
		if len(ids) != min(limit, len(whole)) || cut != (len(whole) > limit) || !slices.Equal(ids[:len(ids)-1], whole[:len(ids)-1]) {
			t.Errorf("got %v of %v", ids, whole)
		}
		if pair, split, _ := w.EncodePair(first, second, limit); len(pair) > limit || pair[split-1] != w.last || pair[len(pair)-1] != w.last {
			t.Errorf("got %v, split at %d", pair, split)
		}
	})
}

// A file that is accepted gives only ids that the model has room for.
func FuzzParse(f *testing.F) {
	f.Add(`{"normalizer": {"type": "BertNormalizer"}, "pre_tokenizer": {"type": "BertPreTokenizer"},
		"model": {"vocab": {"[CLS]": 0, "[SEP]": 1, "?": 2, "a": 3, "##b": 4}, "unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 9}}`)
	f.Add(`{"added_tokens": [{"id": 3, "content": "c"}], "model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
		"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Split", "behavior": "Isolated", "pattern": {"Regex": "a+|"}}, {"type": "ByteLevel"}]}}`)
	f.Fuzz(func(t *testing.T, file string) {
		const text = "ab abc aab " + awkward
		within := func(ids []int32, size int) {
			if slices.ContainsFunc(ids, func(id int32) bool { return id < 0 || int(id) >= size }) {
				t.Errorf("got %v, of %d", ids, size)
			}
		}
		if b, err := ParseBPE([]byte(file)); err == nil {
			within(b.EncodeSegments(b.Opening(), Segment{text, true}, Segment{text, false}), b.Size())
		}
		if w, err := ParseWordPiece([]byte(file)); err == nil {
			ids, _ := w.Encode(text, 64)
			within(ids, w.Size())
		}
	})
}
