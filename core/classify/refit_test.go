package classify

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
)

func applyTo(t *testing.T, m *Model, sentences []Sentence) ([]machine.SavedText, Changes) {
	t.Helper()
	texts, changes, err := m.applyCorrections(sentences)
	check.OK(t, err)
	return texts, changes
}

func TestOtherWhiteSpaceIsNoCorrection(t *testing.T) {
	m := readTickets(t)
	sentences := m.Support()
	sentences[0].Text = " I was  charged\ntwice. "
	if _, got := applyTo(t, m, sentences); got != (Changes{Kept: 3}) {
		t.Errorf("got %+v, want 3 kept and nothing else", got)
	}
}

func TestCorrectionsAreCountedAndWeighted(t *testing.T) {
	texts, changes := applyTo(t, readTickets(t), []Sentence{
		{Text: "My parcel is late.", Label: "delivery"}, // The last sentence overrides this one.
		{Text: "I was charged twice.", Label: "billing"},
		{Text: "Where is the courier?", Label: "delivery"},
		{Text: "The box was wet.", Label: "delivery", Weight: 2},
		{Text: "My parcel is late.", Label: "billing"},
	})
	if want := (Changes{Kept: 1, Relabelled: 1, Removed: 1, Added: 2}); changes != want {
		t.Errorf("got %+v, want %+v", changes, want)
	}
	var weights []float64
	for _, text := range texts {
		weights = append(weights, text.Weight)
	}
	if want := []float64{0, OwnWeight, 2, OwnWeight}; !slices.Equal(weights, want) {
		t.Errorf("got the weights %v, want %v", weights, want)
	}
}

func TestANewSentenceIsPrivateOnlyIfItComesFromTheList(t *testing.T) {
	m := readTickets(t)
	for fromList, want := range map[bool]string{false: "", true: "(private row 2)"} {
		added := Sentence{Text: "Order 1234 never arrived.", Label: "delivery", FromList: fromList}
		texts, _ := applyTo(t, m, append(m.Support(), added))
		if got := texts[3].Placeholder; got != want {
			t.Errorf("with FromList %t, got the placeholder %q, want %q", fromList, got, want)
		}
	}
}

func TestRefitRefusesBadSentencesBeforeItStartsAnything(t *testing.T) {
	billing := Sentence{Text: "I was charged twice.", Label: "billing"}
	for _, test := range []struct {
		second Sentence
		want   string
	}{
		{Sentence{Label: "delivery"}, "sentence 2: bad input: the text is empty"},
		{Sentence{Text: "a", Label: "other"}, "one of the model's labels"},
		{Sentence{Text: "a", Label: "delivery", Weight: -1}, "a weight that is not negative"},
		{Sentence{Text: "a", Label: "delivery", Weight: math.NaN()}, "a weight that is not negative"},
		{Sentence{Text: "(private row 7)", Label: "delivery"}, "(private row 7) is not a row of this model"},
		{Sentence{Text: "a", Label: "billing"}, "no sentence is left for the label delivery"},
	} {
		_, _, err := readTickets(t).Refit(t.Context(), []Sentence{billing, test.second}, Options{})
		check.Fails(t, err, test.want)
		if !errors.Is(err, ErrInput) {
			t.Errorf("%+v: got the error %v, want one that wraps ErrInput", test.second, err)
		}
	}
}

func TestLostCorrectionsAreThoseThatOnlyTheOtherModelHas(t *testing.T) {
	corrected := func(sentences []Sentence) *Model {
		m := readTickets(t)
		texts, _ := applyTo(t, m, sentences)
		m.saved.Training.Removed = removedChecksums(m.saved, texts)
		m.saved.Support = texts
		return m
	}
	own := readTickets(t).Support()
	unchanged := corrected(own)
	changed := corrected([]Sentence{own[0], own[1], {Text: "The box was wet.", Label: "delivery"}})

	if got := unchanged.LostCorrections(changed); got != 2 {
		t.Errorf("an addition and a removal count as %d lost corrections, want 2", got)
	}
	if got := changed.LostCorrections(changed); got != 0 {
		t.Errorf("a model lacks %d of its own corrections, want 0", got)
	}
}
