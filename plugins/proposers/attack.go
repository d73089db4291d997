package proposers

import (
	"context"
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

const (
	swapLetters = "swap-letters"
	swapWords   = "swap-words"
	slip        = "slip"
)

type attackOptions struct {
	sides
	Moves    []string `json:"moves" jsonschema:"minItems=1,uniqueItems=true,enum=swap-letters,enum=swap-words,enum=slip" jsonschema_description:"Swap neighbouring letters, swap neighbouring words, or hit the next key"`
	MaxEdits int      `json:"max_edits" jsonschema:"minimum=0" jsonschema_description:"Decline to edit a text that is this many edits from its seed; 0 means no limit"`
}

// attack draws a kind of move uniformly from those that the text allows, and then one such edit.
type attack struct{ attackOptions }

func openAttack(_ context.Context, _ plugin.Env, o attackOptions) (plugin.Proposer, error) {
	return attack{o}, nil
}

func (attack) Traits() plugin.Traits { return plugin.Traits{Q: plugin.QExact, Scores: true} }

func (a attack) Propose(_ context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	out := make([]plugin.Candidate, len(moves))
	for i, m := range moves {
		side := a.draw(m)
		kinds := a.edits(side.moving)
		if len(kinds) == 0 || (a.MaxEdits > 0 && m.Edits >= a.MaxEdits) {
			out[i].Fault = plugin.FaultDeclined
			continue
		}
		rng := random.New(m.Seed, "edit")
		edits := kinds[rng.IntN(len(kinds))]
		e, text := edits[rng.IntN(len(edits))], side.moving
		out[i] = plugin.Candidate{Item: side.with(text[:e.at] + e.with + text[e.at+len(e.with):]), Edit: true}
	}
	return out, nil
}

func (a attack) Density(_ context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	out := make([]plugin.Density, len(transitions))
	for i, t := range transitions {
		from, to, logChance := a.moved(t)
		out[i].Forward.Sum, out[i].Backward.Sum = logChance+a.logQ(from.moving, to.moving), logChance+a.logQ(to.moving, from.moving)
	}
	return out, nil
}

// logQ counts the edits that lead from one text to the other.
func (a attack) logQ(from, to string) float64 {
	if len(from) != len(to) {
		return math.Inf(-1)
	}
	kinds, q := a.edits(from), 0.0
	for _, edits := range kinds {
		for _, e := range edits {
			if end := e.at + len(e.with); to[e.at:end] == e.with && to[:e.at] == from[:e.at] && to[end:] == from[end:] {
				q += 1 / float64(len(kinds)*len(edits))
			}
		}
	}
	return math.Log(q)
}

// edit overwrites some bytes of a text with as many others.
type edit struct {
	at   int
	with string
}

// edits returns the possible edits, grouped by kind. No group is empty.
func (a attack) edits(text string) [][]edit {
	finders := map[string]func(string) []edit{swapLetters: letterSwaps, swapWords: wordSwaps, slip: slips}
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
			out = append(out, edit{i - utf8.RuneLen(previous), string(r) + string(previous)})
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
			out = append(out, edit{a[0], second + text[a[1]:b[0]] + first})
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
					out = append(out, edit{i, next})
				}
			}
		}
	}
	return out
}
