package lexical

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"unicode"

	"github.com/langkern/langkern/core/plugin"
)

// overlap has one feature for each of its measures.
type overlap struct {
	Measures  []string `json:"measures" jsonschema:"minItems=1,uniqueItems=true,enum=coverage,enum=reverse-coverage,enum=bigrams,enum=negation,enum=length"`
	Negations []string `json:"negations" jsonschema_description:"The words that negate; n't counts as not"`
	Shortest  int      `json:"shortest" jsonschema:"minimum=0" jsonschema_description:"Coverage leaves out words of fewer letters, but not numbers"`
	Stem      int      `json:"stem" jsonschema:"minimum=0" jsonschema_description:"Coverage compares only so many letters of each word; 0 means all"`
}

func openOverlap(_ context.Context, _ plugin.Env, o overlap) (plugin.Embedder, error) { return o, nil }

func (overlap) Traits() plugin.Traits { return plugin.Traits{Reads: plugin.ReadsPairs} }

// contraction also matches where a tokenizer has put a space, as in GLUE.
var contraction = regexp.MustCompile(`(?i)n ?['’]t\b`)

func (o overlap) Embed(_ context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	out := make([]plugin.Embedding, len(items))
	for i, item := range items {
		first, second := split(contraction.ReplaceAllString(item.Text, " not")), split(contraction.ReplaceAllString(item.Text2, " not"))
		for _, name := range o.Measures {
			out[i].Vector = append(out[i].Vector, float32(o.measure(name, first, second)))
		}
	}
	return out, nil
}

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
	}
	negates := func(word string) bool { return slices.Contains(o.Negations, word) }
	if slices.ContainsFunc(first, negates) != slices.ContainsFunc(second, negates) {
		return 1
	}
	return 0
}

// stems returns the beginnings of the words that are numbers or have enough letters.
func (o overlap) stems(words []string, shortest int) (out []string) {
	for _, word := range words {
		if letters := []rune(word); len(letters) >= shortest || unicode.IsDigit(letters[0]) {
			out = append(out, string(letters[:min(len(letters), cmp.Or(o.Stem, len(letters)))]))
		}
	}
	return out
}

// coverage is the share of the terms that are among the others.
func coverage(terms, others []string) float64 {
	has, found := map[string]bool{}, 0.0
	for _, term := range others {
		has[term] = true
	}
	for _, term := range terms {
		if has[term] {
			found++
		}
	}
	return found / float64(max(1, len(terms)))
}

func bigrams(words []string) (out []string) {
	for i := 1; i < len(words); i++ {
		out = append(out, words[i-1]+" "+words[i])
	}
	return out
}
