package lexical

import (
	"context"
	"math"
	"regexp"
	"slices"
	"unicode"

	"github.com/langkern/langkern/core/plugin"
)

// overlap is an embedder of pairs, and its options. It gives one feature for each of its measures.
type overlap struct {
	Measures  []string `json:"measures" jsonschema:"minItems=1,uniqueItems=true,enum=coverage,enum=reverse-coverage,enum=bigrams,enum=negation,enum=length"`
	Negations []string `json:"negations" jsonschema_description:"The words that negate; n't counts as not"`
	Shortest  int      `json:"shortest" jsonschema:"minimum=0" jsonschema_description:"Coverage leaves out words of fewer letters, but not numbers"`
	Stem      int      `json:"stem" jsonschema:"minimum=0" jsonschema_description:"Coverage compares only so many letters of each word; 0 means all"`
}

func openOverlap(_ context.Context, _ plugin.Env, o overlap) (plugin.Embedder, error) { return o, nil }

func (overlap) Traits() plugin.EmbedderTraits { return plugin.EmbedderTraits{Reads: plugin.ReadsPairs} }

func (o overlap) Embed(_ context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	embeddings := make([]plugin.Embedding, len(items))
	for i, item := range items {
		first := splitWords(expandNot(item.Text))
		second := splitWords(expandNot(item.Text2))
		vector := make([]float32, len(o.Measures))
		for j, name := range o.Measures {
			vector[j] = float32(o.measure(name, first, second))
		}
		embeddings[i].Vector = vector
	}
	return embeddings, nil
}

// contractedNot matches "n't". It also matches where a tokenizer has put a space into that, as in GLUE.
var contractedNot = regexp.MustCompile(`(?i)n ?['’]t\b`)

// expandNot turns "doesn't" into "does not".
func expandNot(text string) string { return contractedNot.ReplaceAllString(text, " not") }

// measure compares the words of a pair's two texts in one way.
func (o overlap) measure(name string, first, second []string) float64 {
	switch name {
	case "coverage":
		return coverage(o.stems(second, o.Shortest), o.stems(first, 0))
	case "reverse-coverage":
		return coverage(o.stems(first, o.Shortest), o.stems(second, 0))
	case "bigrams":
		return coverage(bigrams(second), bigrams(first))
	case "length":
		return math.Log(float64(1+len(second)) / float64(1+len(first)))
	default: // The schema allows only "negation" besides.
		if o.isNegated(first) != o.isNegated(second) {
			return 1
		}
		return 0
	}
}

func (o overlap) isNegated(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(o.Negations, word) })
}

// stems returns the first o.Stem letters of each word. It leaves out words that have fewer than shortest letters,
// unless they are numbers.
func (o overlap) stems(words []string, shortest int) []string {
	var stems []string
	for _, word := range words {
		letters := []rune(word)
		if len(letters) < shortest && !unicode.IsDigit(letters[0]) {
			continue
		}
		if o.Stem > 0 && len(letters) > o.Stem {
			letters = letters[:o.Stem]
		}
		stems = append(stems, string(letters))
	}
	return stems
}

// coverage returns the share of the terms that are among the others. It is 0 if there are no terms.
func coverage(terms, others []string) float64 {
	amongOthers := map[string]bool{}
	for _, term := range others {
		amongOthers[term] = true
	}
	var covered float64
	for _, term := range terms {
		if amongOthers[term] {
			covered++
		}
	}
	return covered / float64(max(1, len(terms)))
}

func bigrams(words []string) []string {
	var pairs []string
	for i := 1; i < len(words); i++ {
		pairs = append(pairs, words[i-1]+" "+words[i])
	}
	return pairs
}
