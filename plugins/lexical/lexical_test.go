package lexical

import (
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

func cosine(t *testing.T, options, a, b string, training ...string) float64 {
	t.Helper()
	var points []plugin.Point
	for _, text := range training {
		points = append(points, plugin.Point{Item: plugin.Item{Text: text}})
	}
	e := plugintest.New(t, Components()...).Fitted(plugin.KindEmbedder, "lexical", options, points)
	v := check.Must(e.Embed(t.Context(), []plugin.Item{{Text: a}, {Text: b}}))(t)
	return numeric.Dot(v[0].Vector, v[1].Vector)
}

func TestWordsAreWeighedByTFIDF(t *testing.T) {
	// "the" is in both training texts, "cat" in one and "dog" in none.
	the, cat, dog := 1.0, 1+math.Log(3.0/2), 1+math.Log(3)
	twice := 1 + math.Log(2)
	want := twice * the * the / math.Hypot(twice*the, cat) / math.Hypot(the, dog)
	check.Near(t, "the cosine", cosine(t, `{"letters": []}`, "the cat, THE", "the dog", "the cat", "the end"), want, 1e-6)
}

func TestRunsOfLettersSeeThroughATypo(t *testing.T) {
	if words, letters := cosine(t, `{"letters": []}`, "delightful", "delightfuk"), cosine(t, `{}`, "delightful", "delightfuk"); words != 0 || letters < 0.6 {
		t.Errorf("cosines of %g by words and %g by letters", words, letters)
	}
	check.Near(t, "the length of a text with no word", cosine(t, `{}`, "?!", "?!"), 0, 0)
}

func TestOverlapMeasuresCoverageAndNegation(t *testing.T) {
	e := plugintest.New(t, Components()...).Open(plugin.KindEmbedder, "overlap", `{"measures": ["coverage", "reverse-coverage", "bigrams", "negation", "length"]}`, plugin.Env{})
	for item, want := range map[plugin.Item][]float64{
		{Text: "The old card works well", Text2: "the card works"}:  {1, 0.6, 0.5, 0, math.Log(4.0 / 6)},
		{Text: "It does work", Text2: "It doesn’t work"}:            {0.75, 1, 1.0 / 3, 1, math.Log(5.0 / 4)},
		{Text: "It doesn 't work", Text2: "It never works, sadly."}: {0.25, 0.25, 0, 0, 0},
	} {
		for i, got := range check.Must(e.Embed(t.Context(), []plugin.Item{item}))(t)[0].Vector {
			check.Near(t, item.Text2, float64(got), want[i], 1e-6)
		}
	}
}

func TestConformance(t *testing.T) {
	for _, c := range Components() {
		plugintest.New(t, Components()...).Check(plugin.KindEmbedder, c.Name, "{}", plugin.Env{})
	}
}

func TestCoverageMayCountOnlyTheStemsOfLongWordsAndNumbers(t *testing.T) {
	e := plugintest.New(t, Components()...).Open(plugin.KindEmbedder, "overlap", `{"measures": ["coverage", "reverse-coverage"], "shortest": 4, "stem": 5}`, plugin.Env{})
	got := check.Must(e.Embed(t.Context(), []plugin.Item{{Text: "Who élected the mayor?", Text2: "An élection in 98 was won by him."}}))(t)[0].Vector
	if !slices.Equal(got, []float32{0.5, 0.5}) {
		t.Errorf("got %v", got)
	}
}
