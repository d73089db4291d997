package stats

import (
	"strings"
	"unicode"
)

// DistinctBigrams returns the share of different ones among the first pairs of neighbouring words in two sets of texts.
// This is often called distinct-2. It falls as a set grows, so it counts the same number of pairs in both.
// ok is false if either set has no text of two words.
func DistinctBigrams(first, second []string) (ofFirst, ofSecond float64, ok bool) {
	a, b := bigramsOf(first), bigramsOf(second)
	count := min(len(a), len(b))
	if count == 0 {
		return 0, 0, false
	}
	return shareDistinct(a[:count]), shareDistinct(b[:count]), true
}

type bigram [2]string

func bigramsOf(texts []string) []bigram {
	separatesWords := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }
	var bigrams []bigram
	for _, text := range texts {
		words := strings.FieldsFunc(strings.ToLower(text), separatesWords)
		for i := 1; i < len(words); i++ {
			bigrams = append(bigrams, bigram{words[i-1], words[i]})
		}
	}
	return bigrams
}

func shareDistinct(bigrams []bigram) float64 {
	distinct := map[bigram]bool{}
	for _, b := range bigrams {
		distinct[b] = true
	}
	return float64(len(distinct)) / float64(len(bigrams))
}
