package kernels

// The kernels in this file read texts, and ignore vectors.

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// termKernel is the dot product of two bags of terms. A term's coordinate is its count times its weight.
type termKernel struct {
	// split returns the terms of a text.
	split func(text string) []string
	// weight takes a term in the form that countTerms gives.
	weight func(term string) float64
	// normalize scales each bag to length 1, so that the kernel is a cosine.
	normalize bool
}

func (k termKernel) Gram(_ context.Context, b plugin.Block) ([][]float64, error) {
	points := blockPoints(b)
	anyText := slices.ContainsFunc(points, func(p plugin.Point) bool { return p.Text != "" })
	if len(points) > 1 && !anyText {
		return nil, errors.New("it reads texts, and these points have only vectors")
	}
	vectors := make([]sparseVector, len(points))
	linalg.Parallel(len(points), func(i int) { vectors[i] = k.vectorOf(points[i].Item) })
	return pairwise(b, vectors, sparseVector.dot), nil
}

// countTerms counts an item's terms, ignoring case. It puts "1" before a term of the first text and "2" before a term
// of the second, so that the two texts of a pair share none.
func countTerms(item plugin.Item, split func(text string) []string) map[string]float64 {
	counts := map[string]float64{}
	for prefix, text := range map[string]string{"1": item.Text, "2": item.Text2} {
		folded := cases.Fold().String(norm.NFC.String(text))
		for _, term := range split(folded) {
			counts[prefix+term]++
		}
	}
	return counts
}

func (k termKernel) vectorOf(item plugin.Item) sparseVector {
	counts := countTerms(item, k.split)
	v := sparseVector{terms: slices.Sorted(maps.Keys(counts))}
	for _, term := range v.terms {
		v.values = append(v.values, counts[term]*k.weight(term))
	}
	if k.normalize {
		length := math.Sqrt(v.dot(v))
		for i := range v.values {
			v.values[i] /= length
		}
	}
	return v
}

// sparseVector has a value for each of its terms. The terms are sorted, so that sums are always added in one order.
type sparseVector struct {
	terms  []string
	values []float64
}

func (v sparseVector) dot(other sparseVector) float64 {
	var total float64
	for i, j := 0, 0; i < len(v.terms) && j < len(other.terms); {
		switch strings.Compare(v.terms[i], other.terms[j]) {
		case -1:
			i++
		case 1:
			j++
		default:
			total += v.values[i] * other.values[j]
			i++
			j++
		}
	}
	return total
}

// openTFIDF opens the cosine of TF-IDF vectors. It weights words as scikit-learn does. Unlike scikit-learn, it keeps
// words that the training texts lack, since a chain's new texts bring such words.
func openTFIDF(_ context.Context, env plugin.Env, _ struct{}) (plugin.Kernel, error) {
	if len(env.State) == 0 {
		fit := func(_ context.Context, points []plugin.Point) (any, error) { return countDocuments(points), nil }
		return unfitted{traits: plugin.KernelTraits{Fits: true}, fit: fit}, nil
	}
	var frequencies documentFrequencies
	if err := decodeState(env.State, &frequencies); err != nil {
		return nil, err
	}
	return termKernel{split: splitWords, weight: frequencies.idf, normalize: true}, nil
}

func splitWords(text string) []string {
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
	return strings.FieldsFunc(text, isSeparator)
}

// documentFrequencies is the fitted state of tfidf.
type documentFrequencies struct {
	// Texts counts the training texts.
	Texts float64 `json:"texts"`
	// TextsWith counts, for each term, the training texts that have it.
	TextsWith map[string]float64 `json:"with"`
}

func countDocuments(points []plugin.Point) documentFrequencies {
	f := documentFrequencies{Texts: float64(len(points)), TextsWith: map[string]float64{}}
	for _, p := range points {
		for term := range countTerms(p.Item, splitWords) {
			f.TextsWith[term]++
		}
	}
	return f
}

// idf returns a term's smoothed inverse document frequency.
func (f documentFrequencies) idf(term string) float64 {
	return 1 + math.Log((1+f.Texts)/(1+f.TextsWith[term]))
}

// spectrum is the options of the k-spectrum kernel, whose terms are a text's character n-grams of length K.
type spectrum struct {
	K         int  `json:"k" jsonschema:"minimum=1,maximum=64" jsonschema_description:"The length of a run"`
	Normalize bool `json:"normalize" jsonschema_description:"Give the cosine, so that long texts do not weigh more"`
}

func openSpectrum(_ context.Context, _ plugin.Env, o spectrum) (plugin.Kernel, error) {
	unweighted := func(string) float64 { return 1 }
	return termKernel{split: o.ngrams, weight: unweighted, normalize: o.Normalize}, nil
}

func (o spectrum) ngrams(text string) []string {
	var ngrams []string
	for rest := []rune(text); len(rest) >= o.K; rest = rest[1:] {
		ngrams = append(ngrams, string(rest[:o.K]))
	}
	return ngrams
}
