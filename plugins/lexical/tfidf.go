package lexical

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

type tfidfOptions struct {
	Dimensions int   `json:"dimensions" jsonschema:"minimum=16,maximum=262144" jsonschema_description:"The length of the vectors that terms are hashed into"`
	Words      []int `json:"words" jsonschema_description:"Lengths of the runs of words that count as terms"`
	Letters    []int `json:"letters" jsonschema_description:"Lengths of the runs of letters, within a word, that count as terms"`
}

func (o tfidfOptions) check() error {
	outOfRange := func(length int) bool { return length < 1 || length > 16 }
	if slices.ContainsFunc(o.Words, outOfRange) {
		return plugin.Invalid("words", "lengths must be from 1 to 16")
	}
	if slices.ContainsFunc(o.Letters, outOfRange) {
		return plugin.Invalid("letters", "lengths must be from 1 to 16")
	}
	if len(o.Words) == 0 && len(o.Letters) == 0 {
		return plugin.Invalid("words", "words and letters cannot both be empty")
	}
	return nil
}

// documentFrequencies is the fitted state.
type documentFrequencies struct {
	// Texts is the number of training texts.
	Texts int `json:"texts"`
	// With says, for each dimension, how many of them have a term in it.
	With []int `json:"with"`
}

// tfidf is the embedder lexical. Its terms are word n-grams and letter n-grams, each hashed into a dimension.
type tfidf struct {
	tfidfOptions
	// idf has the inverse document frequency of each dimension. Before fitting, all are 1.
	idf []float64
}

func openTFIDF(_ context.Context, env plugin.Env, o tfidfOptions) (plugin.Embedder, error) {
	if err := o.check(); err != nil {
		return nil, err
	}

	frequencies := documentFrequencies{With: make([]int, o.Dimensions)}
	if len(env.State) > 0 {
		err := json.Unmarshal(env.State, &frequencies)
		if err != nil || len(frequencies.With) != o.Dimensions {
			return nil, fmt.Errorf("the fitted state is not one for %d dimensions", o.Dimensions)
		}
	}

	idf := make([]float64, o.Dimensions)
	for i, textsWithTerm := range frequencies.With {
		idf[i] = 1 + math.Log(float64(1+frequencies.Texts)/float64(1+textsWithTerm))
	}
	return tfidf{tfidfOptions: o, idf: idf}, nil
}

func (tfidf) Traits() plugin.EmbedderTraits {
	return plugin.EmbedderTraits{Fits: true, Reads: plugin.ReadsEither}
}

// termCounts returns how many of an item's terms fall in each dimension that has any.
func (e tfidf) termCounts(item plugin.Item) map[int]float64 {
	counts := map[int]float64{}
	count := func(term string) {
		dimension := crc32.ChecksumIEEE([]byte(term)) % uint32(e.Dimensions)
		counts[int(dimension)]++
	}

	// The prefixes "w" and "l" keep a word apart from the same letters within another word.
	words := splitWords(item.Text + " " + item.Text2)
	for i, word := range words {
		for _, n := range e.Words {
			if i+n <= len(words) {
				count("w" + strings.Join(words[i:i+n], " "))
			}
		}
		letters := []rune(" " + word + " ") // The spaces mark where the word begins and ends.
		for _, n := range e.Letters {
			for j := 0; j+n <= len(letters); j++ {
				count("l" + string(letters[j:j+n]))
			}
		}
	}
	return counts
}

func (e tfidf) Fit(_ context.Context, points []plugin.Point) ([]byte, error) {
	frequencies := documentFrequencies{Texts: len(points), With: make([]int, e.Dimensions)}
	for _, point := range points {
		for dimension := range e.termCounts(point.Item) {
			frequencies.With[dimension]++
		}
	}
	return json.Marshal(frequencies)
}

// Embed gives each dimension the value (1 + log count)·idf, and scales the vector to length 1.
func (e tfidf) Embed(_ context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	embeddings := make([]plugin.Embedding, len(items))
	for i, item := range items {
		vector := make([]float32, e.Dimensions)
		for dimension, count := range e.termCounts(item) {
			vector[dimension] = float32((1 + math.Log(count)) * e.idf[dimension])
		}
		numeric.Normalize(vector)
		embeddings[i].Vector = vector
	}
	return embeddings, nil
}
