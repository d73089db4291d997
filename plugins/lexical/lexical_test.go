package lexical

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

// cosine fits the embedder lexical to the training texts, and returns the dot product of its vectors for a and b.
func cosine(t *testing.T, options, a, b string, training ...string) float64 {
	t.Helper()
	var points []plugin.Point
	for _, text := range training {
		points = append(points, plugin.Point{Item: plugin.Item{Text: text}})
	}
	embedder := plugintest.New(t, Components()...).FittedEmbedder("lexical", options, points)
	embeddings := check.Must(embedder.Embed(t.Context(), []plugin.Item{{Text: a}, {Text: b}}))(t)
	return numeric.Dot(embeddings[0].Vector, embeddings[1].Vector)
}

func overlapOf(t *testing.T, options string, pair plugin.Item) []float32 {
	t.Helper()
	embedder := plugintest.New(t, Components()...).Embedder("overlap", options, plugin.Env{})
	return check.Must(embedder.Embed(t.Context(), []plugin.Item{pair}))(t)[0].Vector
}

func TestWordsAreWeightedByTFIDF(t *testing.T) {
	// These are the words' idf. "the" is in both training texts, "cat" in one and "dog" in none.
	the := 1.0
	cat := 1 + math.Log(3.0/2)
	dog := 1 + math.Log(3)
	twice := 1 + math.Log(2)
	want := twice * the * the / math.Hypot(twice*the, cat) / math.Hypot(the, dog)

	got := cosine(t, `{"letters": []}`, "the cat, THE", "the dog", "the cat", "the end")
	check.Near(t, "the cosine", got, want, 1e-6)
}

func TestRunsOfLettersSeeThroughATypo(t *testing.T) {
	if got := cosine(t, `{"letters": []}`, "delightful", "delightfuk"); got != 0 {
		t.Errorf("the cosine by words alone is %g, want 0", got)
	}
	if got := cosine(t, `{}`, "delightful", "delightfuk"); got < 0.6 {
		t.Errorf("the cosine with letters is %g, want at least 0.6", got)
	}
}

func TestATextWithNoWordHasAVectorOfZeros(t *testing.T) {
	check.Near(t, "the squared length", cosine(t, `{}`, "?!", "?!"), 0, 0)
}

func TestOverlapMeasuresCoverageAndNegation(t *testing.T) {
	const options = `{"measures": ["coverage", "reverse-coverage", "bigrams", "negation", "length"]}`
	for pair, want := range map[plugin.Item][]float64{
		{Text: "The old card works well", Text2: "the card works"}:  {1, 0.6, 0.5, 0, math.Log(4.0 / 6)},
		{Text: "It does work", Text2: "It doesn’t work"}:            {0.75, 1, 1.0 / 3, 1, math.Log(5.0 / 4)},
		{Text: "It doesn 't work", Text2: "It never works, sadly."}: {0.25, 0.25, 0, 0, 0},
	} {
		for i, got := range overlapOf(t, options, pair) {
			check.Near(t, fmt.Sprintf("measure %d of %q", i, pair), float64(got), want[i], 1e-6)
		}
	}
}

func TestCoverageMayCountOnlyTheStemsOfLongWordsAndNumbers(t *testing.T) {
	const options = `{"measures": ["coverage", "reverse-coverage"], "shortest": 4, "stem": 5}`
	pair := plugin.Item{Text: "Who élected the mayor?", Text2: "An élection in 98 was won by him."}
	got := overlapOf(t, options, pair)
	if want := []float32{0.5, 0.5}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestConformance(t *testing.T) {
	harness := plugintest.New(t, Components()...)
	for _, component := range Components() {
		harness.Check(plugin.KindEmbedder, component.Name, "{}", plugin.Env{})
	}
}
