package tokenizer

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// awkwardText has a contraction, digits, ideographs, an accent, an invisible character, an emoji and special tokens.
const awkwardText = "It's 3.14 İ漢字 e\u0301 \u200b🙂\r\n<|im_end|> [SEP] </s>"

func FuzzBPEDecodesToItsText(f *testing.F) {
	tokenizers := []*Tokenizer{loadTiny(f, "tiny-smol"), loadTiny(f, "tiny-llama3")}
	f.Add(awkwardText)
	f.Add("\xff\x00")
	f.Fuzz(func(t *testing.T, text string) {
		for _, tokenizer := range tokenizers {
			var decoded strings.Builder
			for _, id := range tokenizer.Encode(text) {
				decoded.WriteString(tokenizer.Piece(id))
			}
			if utf8.ValidString(text) && decoded.String() != text {
				t.Errorf("got %q, want %q", decoded.String(), text)
			}
		}
	})
}

func FuzzAnInputKeepsToItsLimitAndItsLayout(f *testing.F) {
	tokenizers := []*Tokenizer{
		loadTiny(f, "tiny-bert"), loadTiny(f, "tiny-xlm-roberta"), loadTiny(f, "tiny-modernbert"),
	}
	f.Add(awkwardText, "\xff\x00", uint8(5))
	f.Add(awkwardText, awkwardText, uint8(200))
	f.Fuzz(func(t *testing.T, first, second string, room uint8) {
		for _, tokenizer := range tokenizers {
			limit := tokenizer.ShortestLimit() + int(room)
			whole := tokenizer.EncodeInput(first, second, 1<<30)
			got := tokenizer.EncodeInput(first, second, limit)
			if want := min(limit, len(whole.IDs)); len(got.IDs) != want || len(got.TypeIDs) != want {
				t.Fatalf("got %d IDs and %d types, want %d", len(got.IDs), len(got.TypeIDs), want)
			}
			if want := len(whole.IDs) > limit; got.Truncated != want {
				t.Errorf("Truncated is %v, want %v", got.Truncated, want)
			}
			separator := got.IDs[len(got.IDs)-1]
			if slices.Contains(tokenizer.Encode(first), separator) {
				t.Errorf("%q has the separator among its own tokens", first)
			}
			tokenizer.MostlyUnknown(first, limit)
		}
	})
}

// A file that is accepted gives only IDs that the model has room for.
func FuzzParse(f *testing.F) {
	f.Add(`{
		"normalizer": {"type": "BertNormalizer"},
		"pre_tokenizer": {"type": "BertPreTokenizer"},
		"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 1]},
		"model": {
			"vocab": {"[CLS]": 0, "[SEP]": 1, "?": 2, "a": 3, "##b": 4},
			"unk_token": "?",
			"continuing_subword_prefix": "##",
			"max_input_chars_per_word": 9
		}
	}`)
	f.Add(`{
		"added_tokens": [{"id": 3, "content": "c", "lstrip": true, "rstrip": true}],
		"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
		"pre_tokenizer": {"type": "Sequence", "pretokenizers": [
			{"type": "Split", "behavior": "Isolated", "pattern": {"Regex": "a+|"}},
			{"type": "ByteLevel"}
		]}
	}`)
	f.Add(fmt.Sprintf(`{
		"normalizer": {"type": "Precompiled", "precompiled_charsmap": %q},
		"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"},
		"model": {"vocab": [["?", 0], ["▁a", -1], ["b", -2]], "unk_id": 0}
	}`, base64.StdEncoding.EncodeToString([]byte("\x08\x00\x00\x00\x00\x80\x01\x00a\x01\x00\x00b\x00"))))
	f.Fuzz(func(t *testing.T, file string) {
		const text = "ab abc aab " + awkwardText
		tokenizer, err := parse([]byte(file), Settings{}, Options{})
		if err != nil {
			return
		}
		ids := tokenizer.EncodeSegments(Segment{Text: text, ParseSpecial: true}, Segment{Text: text})
		for _, id := range append(ids, tokenizer.EncodeInput(text, text, 20).IDs...) {
			if id < 0 || int(id) >= tokenizer.VocabSize() {
				t.Errorf("got the ID %d, want one from 0 up to %d", id, tokenizer.VocabSize())
			}
		}
	})
}
