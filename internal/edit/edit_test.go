package edit

import (
	"maps"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestEachKindDrawsItsOwnEditsWithEqualProbability(t *testing.T) {
	for _, c := range []struct {
		kind, text string
		want       []string
	}{
		{"swap-letters", "éel 1a", []string{"eél 1a", "éle 1a"}},
		{"swap-words", "a  b b", []string{"b  a b"}},
		{"slip", "q é S", []string{"q é A", "q é D", "w é S"}},
		{"synonym", "big, bigger", []string{"huge, bigger", "large, bigger"}},
		{"insert", "a b", []string{"a just b", "just a b"}},
		{"delete", "a b c", []string{"a c", "b c"}},
	} {
		synonyms := [][]string{{"big", "large", "huge"}}
		rules := Rules{Moves: []string{c.kind}, Synonyms: synonyms, Fillers: []string{"just"}}
		drawn := map[string]bool{}
		for seed := range uint64(100) {
			edited, _ := rules.Draw(c.text, seed)
			drawn[edited] = true
		}
		if got := slices.Sorted(maps.Keys(drawn)); !slices.Equal(got, c.want) {
			t.Errorf("%s of %q: got %q, want %q", c.kind, c.text, got, c.want)
		}
		for _, edited := range c.want {
			check.Near(t, "the probability of "+edited, rules.Probability(c.text, edited), 1/float64(len(c.want)), 0)
		}
	}
}

func TestOnlyTheKindsThatATextAllowsShareTheProbability(t *testing.T) {
	rules := Rules{Moves: []string{"swap-letters", "swap-words"}}
	check.Near(t, "with one word", rules.Probability("ab", "ba"), 1, 0)
	check.Near(t, "with two words", rules.Probability("ab c", "ba c"), 0.5, 0)
	check.Near(t, "of a text that no edit gives", rules.Probability("ab c", "b"), 0, 0)
	if edited, ok := rules.Draw("7", 1); ok {
		t.Errorf("a text that allows no edit became %q", edited)
	}
}
