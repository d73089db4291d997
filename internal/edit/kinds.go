package edit

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// editsOfKind returns every edit of one kind that a text allows. Draws depend on their order.
func (r Rules) editsOfKind(kind, text string) []edit {
	switch kind {
	case "swap-letters":
		return letterSwaps(text)
	case "swap-words":
		return wordSwaps(text)
	case "slip":
		return keySlips(text)
	case "synonym":
		return synonymSwaps(text, r.Synonyms)
	case "insert":
		return insertions(text, r.Fillers)
	case "delete":
		return deletions(text)
	}
	return nil
}

// span is where a word is in a text: text[start:end].
type span struct{ start, end int }

var (
	// wordPattern takes punctuation as a part of the word beside it, and lettersPattern does not.
	wordPattern    = regexp.MustCompile(`\S+`)
	lettersPattern = regexp.MustCompile(`\pL+`)
)

func findAll(pattern *regexp.Regexp, text string) []span {
	var spans []span
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		spans = append(spans, span{start: match[0], end: match[1]})
	}
	return spans
}

// letterSwaps swaps two different letters that are neighbours: "film" becomes "flim".
func letterSwaps(text string) []edit {
	var edits []edit
	var previous rune
	for i, current := range text {
		if current != previous && unicode.IsLetter(current) && unicode.IsLetter(previous) {
			edits = append(edits, edit{
				start:       i - utf8.RuneLen(previous),
				end:         i + utf8.RuneLen(current),
				replacement: string(current) + string(previous),
			})
		}
		previous = current
	}
	return edits
}

// wordSwaps swaps two different words that are neighbours: "a good film" becomes "a film good".
func wordSwaps(text string) []edit {
	var edits []edit
	words := findAll(wordPattern, text)
	for i := 1; i < len(words); i++ {
		left, right := words[i-1], words[i]
		leftWord := text[left.start:left.end]
		gap := text[left.end:right.start]
		rightWord := text[right.start:right.end]
		if leftWord != rightWord {
			edits = append(edits, edit{start: left.start, end: right.end, replacement: rightWord + gap + leftWord})
		}
	}
	return edits
}

// keyboard has the rows of letters on a keyboard, with a space at both ends of each row.
const keyboard = " qwertyuiop asdfghjkl zxcvbnm QWERTYUIOP ASDFGHJKL ZXCVBNM "

// keySlips replaces a letter by the one to its left or right on the keyboard: "film" becomes "folm".
func keySlips(text string) []edit {
	var edits []edit
	for i, letter := range text {
		key := strings.IndexRune(keyboard, letter)
		if key <= 0 { // A space is found at 0.
			continue
		}
		for _, neighbour := range []string{keyboard[key-1 : key], keyboard[key+1 : key+2]} {
			if neighbour != " " {
				edits = append(edits, edit{start: i, end: i + 1, replacement: neighbour})
			}
		}
	}
	return edits
}

// synonymSwaps replaces a word by another of its group, so there is always a way back.
func synonymSwaps(text string, groups [][]string) []edit {
	var edits []edit
	for _, at := range findAll(lettersPattern, text) {
		word := text[at.start:at.end]
		for _, group := range groups {
			if !slices.Contains(group, word) {
				continue
			}
			for _, synonym := range group {
				if synonym != word {
					edits = append(edits, edit{start: at.start, end: at.end, replacement: synonym})
				}
			}
		}
	}
	return edits
}

// insertions puts a filler before a word: "a good film" becomes "a really good film".
func insertions(text string, fillers []string) []edit {
	var edits []edit
	for _, word := range findAll(wordPattern, text) {
		for _, filler := range fillers {
			edits = append(edits, edit{start: word.start, end: word.start, replacement: filler + " "})
		}
	}
	return edits
}

// deletions drops a word that is not the last. Only the deletion of a filler has a way back.
func deletions(text string) []edit {
	var edits []edit
	words := findAll(wordPattern, text)
	for i := 1; i < len(words); i++ {
		edits = append(edits, edit{start: words[i-1].start, end: words[i].start})
	}
	return edits
}
