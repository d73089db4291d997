package kernels

// The kernels in this file read texts, not vectors. A term in a pair's second text is a different
// term from the same one in its first.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// onTerms is the dot product of weighted counts of terms.
type onTerms struct {
	split     func(text string) []string
	weight    func(term string) float64
	normalize bool
}

func (k onTerms) counts(item plugin.Item) map[string]float64 {
	counts := map[string]float64{}
	for side, text := range map[string]string{"1": item.Text, "2": item.Text2} {
		for _, term := range k.split(cases.Fold().String(norm.NFC.String(text))) {
			counts[side+term]++
		}
	}
	return counts
}

// bag is a sparse vector. Its terms are sorted, so that sums have one order.
type bag struct {
	terms   []string
	weights []float64
}

func (k onTerms) bag(item plugin.Item) bag {
	counts := k.counts(item)
	b := bag{terms: slices.Sorted(maps.Keys(counts))}
	for _, term := range b.terms {
		b.weights = append(b.weights, counts[term]*k.weight(term))
	}
	if length := math.Sqrt(b.dot(b)); k.normalize {
		for i := range b.weights {
			b.weights[i] /= length
		}
	}
	return b
}

func (b bag) dot(other bag) (total float64) {
	for i, j := 0, 0; i < len(b.terms) && j < len(other.terms); {
		switch strings.Compare(b.terms[i], other.terms[j]) {
		case -1:
			i++
		case 1:
			j++
		default:
			total, i, j = total+b.weights[i]*other.weights[j], i+1, j+1
		}
	}
	return total
}

func (k onTerms) Gram(_ context.Context, b plugin.Block) ([][]float64, error) {
	points := slices.Concat(b.Columns, b.Rows)
	if len(points) > 1 && !slices.ContainsFunc(points, func(p plugin.Point) bool { return p.Text != "" }) {
		return nil, errors.New("it reads texts, and these points have only vectors")
	}
	bags := make([]bag, len(points))
	numeric.Parallel(len(points), func(i int) { bags[i] = k.bag(points[i].Item) })
	return prepared(b, bags, bag.dot), nil
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
}

// frequencies says how many of the training texts have each term.
type frequencies struct {
	Texts float64            `json:"texts"`
	With  map[string]float64 `json:"with"`
}

// openTFIDF weighs as scikit-learn does, but keeps words that training did not have: the chain's
// new texts bring them.
func openTFIDF(_ context.Context, env plugin.Env, _ struct{}) (plugin.Kernel, error) {
	var f frequencies
	k := onTerms{split: words, normalize: true, weight: func(term string) float64 { return 1 + math.Log((1+f.Texts)/(1+f.With[term])) }}
	if len(env.State) == 0 {
		return unfitted{plugin.Traits{Fits: true}, func(_ context.Context, points []plugin.Point) (any, error) {
			seen := frequencies{Texts: float64(len(points)), With: map[string]float64{}}
			for _, p := range points {
				for term := range k.counts(p.Item) {
					seen.With[term]++
				}
			}
			return seen, nil
		}}, nil
	}
	if err := json.Unmarshal(env.State, &f); err != nil {
		return nil, fmt.Errorf("fitted state: %w", err)
	}
	return k, nil
}

type spectrum struct {
	K         int  `json:"k" jsonschema:"minimum=1,maximum=64" jsonschema_description:"The length of a run"`
	Normalize bool `json:"normalize" jsonschema_description:"Give the cosine, so that long texts do not weigh more"`
}

func openSpectrum(_ context.Context, _ plugin.Env, o spectrum) (plugin.Kernel, error) {
	runs := func(text string) (out []string) {
		for letters := []rune(text); len(letters) >= o.K; letters = letters[1:] {
			out = append(out, string(letters[:o.K]))
		}
		return out
	}
	return onTerms{split: runs, weight: func(string) float64 { return 1 }, normalize: o.Normalize}, nil
}
