package svg

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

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

// screen returns why a candidate cannot join the set, or "".
func (s textSet) screen(c plugin.Candidate) Reason {
	key := Key(c.Item)
	bare := strings.TrimFunc(key.Text, func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSpace(r) })
	switch {
	case c.Fault != "":
		return Reason(c.Fault)
	case bare == "":
		return ReasonEmpty
	case slices.Contains(stopWords, bare):
		return ReasonStopWord
	case s[key]:
		return ReasonDuplicate
	}
	return ""
}
