package chain

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// stopWords are English words that say nothing by themselves.
var stopWords = strings.Fields(`
	a an the this that these those and or but nor so if then than as at by for from in into of on onto to up with
	about i me my we us our you your he him his she her it its they them their am is are was were be been being do
	does did has have had will would can could shall should may might must who whom whose which what when where how
	there here such some any`)

// Key returns the form in which two items are compared. Letter case, the encoding of accents and the white space
// around a text make no difference to it.
func Key(item contract.Item) contract.Item {
	return contract.Item{Text: foldText(item.Text), Text2: foldText(item.Text2)}
}

func foldText(text string) string {
	folded := cases.Fold().String(norm.NFC.String(text))
	// Case folding can undo the normal form.
	return strings.TrimSpace(norm.NFC.String(folded))
}

// textSet is a set of items, by their keys.
type textSet map[contract.Item]bool

func textsOf(examples []machine.Example) textSet {
	texts := textSet{}
	for _, e := range examples {
		texts.add(e.Item)
	}
	return texts
}

// add puts an item in the set, and reports whether it was new.
func (s textSet) add(item contract.Item) bool {
	key := Key(item)
	isNew := !s[key]
	s[key] = true
	return isNew
}

// screen returns the reason why a candidate cannot join the set, or "" if it can.
func (s textSet) screen(c contract.Candidate, pair bool) Reason {
	key := Key(c.Item)
	texts := []string{trimPunctuation(key.Text)}
	if pair {
		texts = append(texts, trimPunctuation(key.Text2))
	}

	switch {
	case c.Fault != "":
		return Reason(c.Fault)
	case isGarbled(c.Text) || isGarbled(c.Text2):
		return ReasonGarbled
	case slices.Contains(texts, ""):
		return ReasonEmpty
	case slices.ContainsFunc(texts, isStopWord):
		return ReasonStopWord
	case s[key]:
		return ReasonDuplicate
	case pair && texts[0] == texts[1]:
		// Writers copy a pair's first text under every label, so such a pair says nothing about its label.
		return ReasonDuplicate
	}
	return ""
}

// taskRemark matches the words of a writer that talks about the task, where it should give an example.
var taskRemark = regexp.MustCompile(`\b(categor(y|ies|i[sz]ed?)|classif(y|ied|ies|ication)|label(s|l?ed)?)\b`)

// IsEcho reports whether a generated text only repeats its label, as in "1. Sports", or is a remark about the task.
func IsEcho(text, label string) bool {
	wordsOf := func(text string) []string {
		return strings.FieldsFunc(foldText(text), func(r rune) bool { return !unicode.IsLetter(r) })
	}
	if remark := taskRemark.FindString(foldText(text)); remark != "" && !strings.Contains(foldText(label), remark) {
		return true
	}
	own := wordsOf(label)
	isNew := func(word string) bool {
		isOwn := func(other string) bool { return strings.TrimSuffix(other, "s") == strings.TrimSuffix(word, "s") }
		return !isStopWord(word) && !slices.ContainsFunc(own, isOwn)
	}
	words := wordsOf(text)
	return len(words) > 0 && !slices.ContainsFunc(words, isNew)
}

// isGarbled reports whether a text has bytes that a file of sentences could not hold.
func isGarbled(text string) bool {
	return strings.ContainsRune(text, 0) || !utf8.ValidString(text)
}

func isStopWord(text string) bool {
	return slices.Contains(stopWords, text)
}

func trimPunctuation(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsPunct(r) || unicode.IsSpace(r)
	})
}
