// Package edit makes small changes to texts at random, and knows the chance of each.
package edit

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/langkern/langkern/internal/random"
)

// Rules say which edits there are. A kind is drawn uniformly from those that a text allows, and
// then one edit of that kind.
type Rules struct {
	Moves    []string   `json:"moves" jsonschema:"minItems=1,uniqueItems=true,enum=swap-letters,enum=swap-words,enum=slip,enum=synonym,enum=insert,enum=delete" jsonschema_description:"The kinds of edit"`
	Synonyms [][]string `json:"synonyms,omitempty" jsonschema_description:"Groups of words that may stand for each other"`
	Fillers  []string   `json:"fillers,omitempty" jsonschema_description:"The words that insert adds"`
}

// Draw returns the text with one edit, or false if it allows none.
func (r Rules) Draw(text string, seed uint64) (string, bool) {
	kinds := r.edits(text)
	if len(kinds) == 0 {
		return "", false
	}
	rng := random.New(seed, "edit")
	edits := kinds[rng.IntN(len(kinds))]
	return edits[rng.IntN(len(edits))].apply(text), true
}

// Chance counts the edits that lead from one text to the other.
func (r Rules) Chance(from, to string) (q float64) {
	kinds := r.edits(from)
	for _, edits := range kinds {
		for _, e := range edits {
			if e.leads(from, to) {
				q += 1 / float64(len(kinds)*len(edits))
			}
		}
	}
	return q
}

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
func (r Rules) edits(text string) [][]edit {
	finders := map[string]func(string) []edit{"swap-letters": letterSwaps, "swap-words": wordSwaps, "slip": slips, "synonym": r.synonymSwaps, "insert": r.insertions, "delete": deletions}
	var kinds [][]edit
	for _, kind := range r.Moves {
		if find, known := finders[kind]; known {
			kinds = append(kinds, find(text))
		}
	}
	return slices.DeleteFunc(kinds, func(edits []edit) bool { return len(edits) == 0 })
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

var letters = regexp.MustCompile(`\pL+`)

// synonymSwaps replaces a word by another of its group, so there is always a way back.
func (r Rules) synonymSwaps(text string) (out []edit) {
	for _, at := range letters.FindAllStringIndex(text, -1) {
		for _, group := range r.Synonyms {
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
func (r Rules) insertions(text string) (out []edit) {
	for _, at := range word.FindAllStringIndex(text, -1) {
		for _, filler := range r.Fillers {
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
