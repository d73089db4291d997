// Package lexical is the plugin whose features come from spelling alone, with no model to download.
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
	return []plugin.Component{
		plugin.NewEmbedder("lexical", "Hashed TF-IDF of words and runs of letters", options{Dimensions: 4096, Words: []int{1}, Letters: []int{3, 4, 5}}, open),
		plugin.NewEmbedder("overlap", "How far a pair's texts share words and negation", overlap{
			Measures:  []string{"coverage", "reverse-coverage", "negation"},
			Negations: strings.Fields("no not never none nobody nothing nowhere neither nor cannot without"),
		}, openOverlap),
	}
}

// split returns a text's words, case folded.
func split(text string) []string {
	return strings.FieldsFunc(cases.Fold().String(norm.NFKC.String(text)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark, unicode.So)
	})
}
