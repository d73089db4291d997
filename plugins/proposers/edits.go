package proposers

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	swapLetters = "swap-letters"
	swapWords   = "swap-words"
	slip        = "slip"
)

// edit replaces the bytes of a text from at to end.
type edit struct {
	at, end int
	with    string
}

func (e edit) apply(text string) string { return text[:e.at] + e.with + text[e.end:] }

// leads reports whether the edit makes one text of the other, without building it.
func (e edit) leads(from, to string) bool {
	rest := e.at + len(e.with)
	return len(to)-rest == len(from)-e.end && to[e.at:rest] == e.with && to[:e.at] == from[:e.at] && to[rest:] == from[e.end:]
}

// edits returns the possible edits, grouped by kind. No group is empty.
func (a attack) edits(text string) [][]edit {
	finders := map[string]func(string) []edit{swapLetters: letterSwaps, swapWords: wordSwaps, slip: slips, "synonym": a.synonymSwaps, "insert": a.insertions, "delete": deletions}
	var kinds [][]edit
	for _, kind := range a.Moves {
		if edits := finders[kind](text); len(edits) > 0 {
			kinds = append(kinds, edits)
		}
	}
	return kinds
}

func letterSwaps(text string) (out []edit) {
	var previous rune
	for i, r := range text {
		if r != previous && unicode.IsLetter(r) && unicode.IsLetter(previous) {
			out = append(out, edit{i - utf8.RuneLen(previous), i + utf8.RuneLen(r), string(r) + string(previous)})
		}
		previous = r
	}
	return out
}

var word = regexp.MustCompile(`\S+`)

func wordSwaps(text string) (out []edit) {
	words := word.FindAllStringIndex(text, -1)
	for i := 1; i < len(words); i++ {
		a, b := words[i-1], words[i]
		if first, second := text[a[0]:a[1]], text[b[0]:b[1]]; first != second {
			out = append(out, edit{a[0], b[1], second + text[a[1]:b[0]] + first})
		}
	}
	return out
}

// keyboard has the rows of letters, with a space at each end of each.
const keyboard = " qwertyuiop asdfghjkl zxcvbnm QWERTYUIOP ASDFGHJKL ZXCVBNM "

func slips(text string) (out []edit) {
	for i, r := range text {
		if key := strings.IndexRune(keyboard, r); key > 0 {
			for _, next := range []string{keyboard[key-1 : key], keyboard[key+1 : key+2]} {
				if next != " " {
					out = append(out, edit{i, i + 1, next})
				}
			}
		}
	}
	return out
}

var (
	synonyms = [][]string{
		{"film", "movie"}, {"big", "large"}, {"small", "little"}, {"quick", "fast"}, {"good", "fine", "decent"}, {"great", "excellent", "superb"},
		{"bad", "poor"}, {"terrible", "awful", "dreadful"}, {"dull", "boring"}, {"funny", "amusing"}, {"story", "tale"}, {"begin", "start"},
		{"buy", "purchase"}, {"help", "assist"}, {"hard", "difficult"}, {"easy", "simple"}, {"very", "really"}, {"often", "frequently"},
		{"maybe", "perhaps"}, {"almost", "nearly"}, {"happy", "glad"}, {"wrong", "incorrect"}, {"whole", "entire"}, {"strange", "odd"},
	}
	fillers = []string{"just", "really", "quite", "actually", "still"}

	letters = regexp.MustCompile(`\pL+`)
)

// synonymSwaps replaces a word by another of its group, so there is always a way back.
func (a attack) synonymSwaps(text string) (out []edit) {
	for _, at := range letters.FindAllStringIndex(text, -1) {
		for _, group := range a.Synonyms {
			for _, other := range group {
				if own := text[at[0]:at[1]]; other != own && slices.Contains(group, own) {
					out = append(out, edit{at[0], at[1], other})
				}
			}
		}
	}
	return out
}

// insertions puts a filler before a word.
func (a attack) insertions(text string) (out []edit) {
	for _, at := range word.FindAllStringIndex(text, -1) {
		for _, filler := range a.Fillers {
			out = append(out, edit{at[0], at[0], filler + " "})
		}
	}
	return out
}

// deletions drops a word that is not the last. Only a filler has a way back.
func deletions(text string) (out []edit) {
	words := word.FindAllStringIndex(text, -1)
	for i := 1; i < len(words); i++ {
		out = append(out, edit{words[i-1][0], words[i][0], ""})
	}
	return out
}
