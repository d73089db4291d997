package tokenizer

// This file has the classes of characters as BERT defines them.

import (
	"unicode"
	"unicode/utf8"
)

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
