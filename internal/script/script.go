// Package script tells which writing system a text is in, such as Latin, Cyrillic or Thai.
package script

import (
	"maps"
	"slices"
	"unicode"
	"unicode/utf8"
)

// These are the scripts that other packages name. The rest have their names in Unicode.
const (
	Latin = "Latin"
	Han   = "Han"
)

// names has all the scripts. The most used ones also come first, so that they are found quickly.
var names = slices.Concat(
	[]string{Latin, "Cyrillic", Han, "Arabic", "Devanagari", "Hiragana", "Katakana", "Hangul"},
	slices.Sorted(maps.Keys(unicode.Scripts)),
)

// Of returns the script of a letter. It returns "" for any other character, and for a letter that scripts share.
func Of(r rune) string {
	if !unicode.IsLetter(r) {
		return ""
	}
	if r < utf8.RuneSelf {
		return Latin
	}
	for _, name := range names {
		if name != "Common" && unicode.Is(unicode.Scripts[name], r) {
			return name
		}
	}
	return ""
}

// maxLetters is how many of a text's letters decide its script.
const maxLetters = 2000

// Main returns the script that most of a text's letters are in, or "" if it has no letters. Latin must have at least
// half of them, since Japanese, for one, divides its letters among three scripts.
func Main(text string) string {
	counts := map[string]int{}
	letters, other := 0, ""
	for _, r := range text {
		name := Of(r)
		if name == "" {
			continue
		}
		counts[name]++
		if name != Latin && counts[name] > counts[other] {
			other = name
		}
		letters++
		if letters == maxLetters {
			break
		}
	}
	if letters > 0 && 2*counts[Latin] >= letters {
		return Latin
	}
	return other
}
