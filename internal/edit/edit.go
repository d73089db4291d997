// Package edit makes one small random change to a text, such as a typing error, and knows the probability of each
// change. The text-attack proposer uses it, and so do seeds that are edited once they are written.
//
// This file draws an edit and gives its probability. The file kinds.go lists the possible edits of each kind.
package edit

import "github.com/langkern/langkern/internal/random"

// Rules say which edits may be made. A kind of edit is drawn uniformly from the Moves that the text allows, and then
// one edit of that kind is drawn uniformly.
type Rules struct {
	Moves    []string   `json:"moves" jsonschema:"minItems=1,uniqueItems=true,enum=swap-letters,enum=swap-words,enum=slip,enum=synonym,enum=insert,enum=delete" jsonschema_description:"The kinds of edit"`
	Synonyms [][]string `json:"synonyms,omitempty" jsonschema_description:"Groups of words that may stand for each other"`
	Fillers  []string   `json:"fillers,omitempty" jsonschema_description:"The words that insert adds"`
}

// Draw returns the text with one edit made. If the text allows none, it returns "" and false.
func (r Rules) Draw(text string, seed uint64) (string, bool) {
	kinds := r.editsByKind(text)
	if len(kinds) == 0 {
		return "", false
	}
	rng := random.New(seed, "edit")
	edits := kinds[rng.IntN(len(kinds))]
	chosen := edits[rng.IntN(len(edits))]
	return chosen.apply(text), true
}

// Probability returns the probability that [Rules.Draw] turns one text into the other. Several edits may do so.
func (r Rules) Probability(from, to string) float64 {
	var q float64
	kinds := r.editsByKind(from)
	for _, edits := range kinds {
		for _, e := range edits {
			if e.turns(from, to) {
				q += 1 / float64(len(kinds)*len(edits))
			}
		}
	}
	return q
}

// editsByKind returns the possible edits of a text, with a group for each kind that has any.
func (r Rules) editsByKind(text string) [][]edit {
	var kinds [][]edit
	for _, kind := range r.Moves {
		if edits := r.editsOfKind(kind, text); len(edits) > 0 {
			kinds = append(kinds, edits)
		}
	}
	return kinds
}

// edit replaces the bytes text[start:end].
type edit struct {
	start, end  int
	replacement string
}

func (e edit) apply(text string) string { return text[:e.start] + e.replacement + text[e.end:] }

// turns reports whether e.apply(from) == to, without building the edited text.
func (e edit) turns(from, to string) bool {
	before, after := from[:e.start], from[e.end:]
	replacementEnd := e.start + len(e.replacement)
	return len(to) == replacementEnd+len(after) &&
		to[e.start:replacementEnd] == e.replacement &&
		to[:e.start] == before &&
		to[replacementEnd:] == after
}
