package svg

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
)

// stopWords are English words that say nothing alone.
var stopWords = strings.Fields(`a an the this that these those and or but nor so if then than as at by for from in into
	of on onto to up with about i me my we us our you your he him his she her it its they them their am is are was were
	be been being do does did has have had will would can could shall should may might must who whom whose which what
	when where how there here such some any`)

// Key returns the form in which texts are compared: NFC, case folded and trimmed.
func Key(item plugin.Item) plugin.Item {
	fold := func(text string) string {
		return strings.TrimSpace(norm.NFC.String(cases.Fold().String(norm.NFC.String(text))))
	}
	return plugin.Item{Text: fold(item.Text), Text2: fold(item.Text2)}
}

// textSet holds keys.
type textSet map[plugin.Item]bool

// screen returns why a candidate cannot join the set, or "". A pair whose second text repeats its
// first counts as a duplicate: writers copy under any label, so it says nothing.
func (s textSet) screen(c plugin.Candidate, pair bool) Reason {
	key := Key(c.Item)
	texts := []string{bare(key.Text)}
	if pair {
		texts = append(texts, bare(key.Text2))
	}
	switch {
	case c.Fault != "":
		return Reason(c.Fault)
	case strings.ContainsRune(c.Text+c.Text2, 0) || !utf8.ValidString(c.Text) || !utf8.ValidString(c.Text2):
		return ReasonGarbled // no file of sentences could hold it
	case slices.Contains(texts, ""):
		return ReasonEmpty
	case slices.ContainsFunc(texts, func(text string) bool { return slices.Contains(stopWords, text) }):
		return ReasonStopWord
	case s[key] || (pair && texts[0] == texts[1]):
		return ReasonDuplicate
	}
	return ""
}

func bare(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSpace(r) })
}

func textsOf(examples []machine.Example) textSet {
	texts := textSet{}
	for _, e := range examples {
		texts[Key(e.Item)] = true
	}
	return texts
}
