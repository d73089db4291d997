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

type options struct {
	Dimensions int   `json:"dimensions" jsonschema:"minimum=16,maximum=262144" jsonschema_description:"The length of the vectors that terms are hashed into"`
	Words      []int `json:"words" jsonschema_description:"Lengths of the runs of words that count as terms"`
	Letters    []int `json:"letters" jsonschema_description:"Lengths of the runs of letters, within a word, that count as terms"`
}

// frequencies is the fitted state: how many of the training texts have a term in each dimension.
type frequencies struct {
	Texts int   `json:"texts"`
	With  []int `json:"with"`
}

type embedder struct {
	options
	idf []float64
}

func open(_ context.Context, env plugin.Env, o options) (plugin.Embedder, error) {
	for name, lengths := range map[string][]int{"words": o.Words, "letters": o.Letters} {
		if slices.ContainsFunc(lengths, func(n int) bool { return n < 1 || n > 16 }) {
			return nil, plugin.Invalid(name, "lengths must be from 1 to 16")
		}
	}
	if len(o.Words)+len(o.Letters) == 0 {
		return nil, plugin.Invalid("words", "words and letters cannot both be empty")
	}
	f := frequencies{With: make([]int, o.Dimensions)}
	if len(env.State) > 0 && (json.Unmarshal(env.State, &f) != nil || len(f.With) != o.Dimensions) {
		return nil, fmt.Errorf("the fitted state is not one for %d dimensions", o.Dimensions)
	}
	e := embedder{options: o, idf: make([]float64, o.Dimensions)}
	for i, n := range f.With {
		e.idf[i] = 1 + math.Log(float64(1+f.Texts)/float64(1+n))
	}
	return e, nil
}

func (embedder) Traits() plugin.Traits { return plugin.Traits{Fits: true, Reads: plugin.ReadsEither} }

// counts returns how many of an item's terms fall in each dimension.
func (e embedder) counts(item plugin.Item) map[int]float64 {
	counts := map[int]float64{}
	add := func(term string) { counts[int(crc32.ChecksumIEEE([]byte(term))%uint32(e.Dimensions))]++ }
	words := split(item.Text + " " + item.Text2)
	for i, word := range words {
		for _, n := range e.Words {
			if i+n <= len(words) {
				add("w" + strings.Join(words[i:i+n], " "))
			}
		}
		letters := []rune(" " + word + " ")
		for _, n := range e.Letters {
			for j := 0; j+n <= len(letters); j++ {
				add("l" + string(letters[j:j+n]))
			}
		}
	}
	return counts
}

func (e embedder) Fit(_ context.Context, points []plugin.Point) ([]byte, error) {
	f := frequencies{Texts: len(points), With: make([]int, e.Dimensions)}
	for _, p := range points {
		for i := range e.counts(p.Item) {
			f.With[i]++
		}
	}
	return json.Marshal(f)
}

// Embed weighs each dimension by (1 + log count)·idf, and scales the vector to length 1.
func (e embedder) Embed(_ context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	out := make([]plugin.Embedding, len(items))
	for i, item := range items {
		out[i].Vector = make([]float32, e.Dimensions)
		for j, count := range e.counts(item) {
			out[i].Vector[j] = float32((1 + math.Log(count)) * e.idf[j])
		}
		numeric.Normalize(out[i].Vector)
	}
	return out, nil
}
