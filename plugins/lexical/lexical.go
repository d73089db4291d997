// Package lexical is the plugin whose features come from spelling alone, so it has no model to download. The embedder
// lexical is in tfidf.go, and the embedder overlap, which compares the texts of a pair, is in overlap.go.
package lexical

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/langkern/langkern/core/plugin"
)

// Components returns the embedders.
func Components() []plugin.Component {
	tfidfDefaults := tfidfOptions{Dimensions: 4096, Words: []int{1}, Letters: []int{3, 4, 5}}
	overlapDefaults := overlap{
		Measures:  []string{"coverage", "reverse-coverage", "negation"},
		Negations: strings.Fields("no not never none nobody nothing nowhere neither nor cannot without"),
	}
	return []plugin.Component{
		plugin.NewEmbedder("lexical", "Hashed TF-IDF of words and runs of letters", tfidfDefaults, openTFIDF),
		plugin.NewEmbedder("overlap", "How far a pair's texts share words and negation", overlapDefaults, openOverlap),
	}
}

// splitWords returns the words of a text, normalized and with their case folded. Symbols such as emoji count as
// letters, and punctuation is dropped.
func splitWords(text string) []string {
	folded := cases.Fold().String(norm.NFKC.String(text))
	return strings.FieldsFunc(folded, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark, unicode.So)
	})
}
