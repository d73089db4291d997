package tokenizer

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/langkern/langkern/internal/check"
)

// awkwardText has a contraction, digits, ideographs, an accent, an invisible character, an emoji and special tokens.
const awkwardText = "It's 3.14 İ漢字 e\u0301 \u200b🙂\r\n<|im_end|> [SEP]"

func readTokenizerJSON(t testing.TB, model string) []byte {
	return check.Must(os.ReadFile("../../testdata/" + model + "/tokenizer.json"))(t)
}

func tinyWordPiece(t testing.TB) *WordPiece {
	return check.Must(ParseWordPiece(readTokenizerJSON(t, "tiny-bert")))(t)
}

func FuzzBPEDecodesToItsText(f *testing.F) {
	smol := check.Must(ParseBPE(readTokenizerJSON(f, "tiny-smol")))(f)
	llama := check.Must(ParseBPE(readTokenizerJSON(f, "tiny-llama3")))(f)
	f.Add(awkwardText)
	f.Add("\xff\x00")
	f.Fuzz(func(t *testing.T, text string) {
		for _, b := range []*BPE{smol, llama} {
			var decoded strings.Builder
			for _, id := range b.Encode(text) {
				decoded.WriteString(b.Piece(id))
			}
			if utf8.ValidString(text) && decoded.String() != text {
				t.Errorf("got %q, want %q", decoded.String(), text)
			}
		}
	})
}

func FuzzWordPieceKeepsToItsLimit(f *testing.F) {
	w := tinyWordPiece(f)
	f.Add(awkwardText, "\xff\x00", uint8(5))
	f.Fuzz(func(t *testing.T, first, second string, room uint8) {
		limit := 3 + int(room)
		whole, _ := w.Encode(first, 1<<30)
		ids, truncated := w.Encode(first, limit)
		if want := min(limit, len(whole)); len(ids) != want {
			t.Fatalf("got %d IDs, want %d", len(ids), want)
		}
		if want := len(whole) > limit; truncated != want {
			t.Errorf("truncated is %v, want %v", truncated, want)
		}
		if n := len(ids) - 1; !slices.Equal(ids[:n], whole[:n]) {
			t.Errorf("got %v before [SEP], want %v", ids[:n], whole[:n])
		}

		pair, secondStart, _ := w.EncodePair(first, second, limit)
		if len(pair) > limit {
			t.Errorf("the pair has %d IDs, want at most %d", len(pair), limit)
		}
		if got := pair[secondStart-1]; got != w.sepID {
			t.Errorf("the first text ends with %d, want [SEP], which is %d", got, w.sepID)
		}
		if got := pair[len(pair)-1]; got != w.sepID {
			t.Errorf("the second text ends with %d, want [SEP], which is %d", got, w.sepID)
		}
	})
}

// A file that is accepted gives only IDs that the model has room for.
func FuzzParse(f *testing.F) {
	f.Add(`{
		"normalizer": {"type": "BertNormalizer"},
		"pre_tokenizer": {"type": "BertPreTokenizer"},
		"model": {
			"vocab": {"[CLS]": 0, "[SEP]": 1, "?": 2, "a": 3, "##b": 4},
			"unk_token": "?",
			"continuing_subword_prefix": "##",
			"max_input_chars_per_word": 9
		}
	}`)
	f.Add(`{
		"added_tokens": [{"id": 3, "content": "c"}],
		"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
		"pre_tokenizer": {"type": "Sequence", "pretokenizers": [
			{"type": "Split", "behavior": "Isolated", "pattern": {"Regex": "a+|"}},
			{"type": "ByteLevel"}
		]}
	}`)
	f.Fuzz(func(t *testing.T, file string) {
		const text = "ab abc aab " + awkwardText
		checkRange := func(ids []int32, vocabSize int) {
			for _, id := range ids {
				if id < 0 {
					t.Errorf("got the ID %d, want at least 0", id)
				}
				if int(id) >= vocabSize {
					t.Errorf("got the ID %d, want less than %d", id, vocabSize)
				}
			}
		}
		if b, err := ParseBPE([]byte(file)); err == nil {
			ids := b.EncodeSegments(b.TextPrefix(), Segment{Text: text, ParseSpecial: true}, Segment{Text: text})
			checkRange(ids, b.VocabSize())
		}
		if w, err := ParseWordPiece([]byte(file)); err == nil {
			ids, _ := w.Encode(text, 64)
			checkRange(ids, w.VocabSize())
		}
	})
}
