package classify

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func editOf(t *testing.T, m *Model, sentences ...Sentence) (machine.Edit, Changes) {
	t.Helper()
	edit, changes, err := m.editFor(sentences)
	check.OK(t, err)
	return edit, changes
}

// edited returns a model that has the texts of an edit, and no weights for them.
func edited(t *testing.T, m *Model, sentences ...Sentence) *Model {
	t.Helper()
	edit, _ := editOf(t, m, sentences...)
	saved := *m.saved
	saved.Training = &machine.Training{Removed: removedChecksums(m.saved, edit)}
	if edit.Examples != nil {
		saved.Support = edit.Examples
		saved.Machines = nil
	}
	weights := make([][]float64, len(edit.Corrections))
	saved.Corrections = &machine.Corrections{
		NewLabels: edit.NewLabels, Texts: edit.Corrections, Layer: head.Layer{Broad: weights, Sharp: weights},
	}
	return &Model{saved: &saved}
}

// summarise gives each text's first word, label and weight, and a star if it is edited.
func summarise(texts []machine.SavedText) (lines []string) {
	for _, text := range texts {
		var word string
		_, _ = fmt.Sscan(text.Text, &word)
		line := fmt.Sprintf("%s %d %g", word, *text.Label, text.Weight)
		if text.Edited {
			line += " *"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestOtherWhiteSpaceIsNoCorrection(t *testing.T) {
	m := readTickets(t)
	sentences := m.Support()
	sentences[0].Text = " I was  charged\ntwice. "
	edit, changes := editOf(t, m, sentences...)
	check.Equal(t, "the changes", changes, Changes{Kept: 3})
	check.Equal(t, "the texts to fit to", len(edit.Examples)+len(edit.Corrections), 0)
}

func TestTheUsersLabelsLeaveTheMachineAsItIs(t *testing.T) {
	m := readTickets(t)
	edit, changes := editOf(t, m, append(m.Support(),
		Sentence{Text: "Where is the courier?", Label: "billing"}, // The last sentence overrides this one.
		Sentence{Text: "My parcel is late.", Label: "billing"},
		Sentence{Text: "Someone used my card.", Label: "fraud", Weight: 2},
		Sentence{Text: "Where is the courier?", Label: "delivery"},
	)...)
	check.Equal(t, "the changes", changes, Changes{Kept: 2, Relabelled: 1, Added: 2})
	check.DeepEqual(t, "the examples", edit.Examples, nil)
	check.DeepEqual(t, "the corrections", summarise(edit.Corrections), []string{"My 0 5", "Someone 2 2", "Where 1 5"})
	check.DeepEqual(t, "the new labels", edit.NewLabels, []string{"fraud"})
}

func TestAnEditedListChangesTheMachine(t *testing.T) {
	m := readTickets(t)
	sentences := m.Support()
	sentences[1].Label = "billing"
	edit, changes := editOf(t, m, sentences[1:]...)
	check.Equal(t, "the changes", changes, Changes{Kept: 1, Relabelled: 1, Removed: 1})
	check.DeepEqual(t, "the examples", summarise(edit.Examples), []string{"My 0 0", "Order 1 0"})
	check.DeepEqual(t, "the corrections", summarise(edit.Corrections), []string{"My 0 0 *"})
}

func TestALaterRefitKeepsEarlierCorrections(t *testing.T) {
	m := readTickets(t)
	m = edited(t, m, append(m.Support(),
		Sentence{Text: "My parcel is late.", Label: "billing"},
		Sentence{Text: "Someone used my card.", Label: "fraud"},
	)...)
	check.Equal(t, "the sentences, with a text that is corrected listed once", len(m.Support()), 4)

	edit, changes := editOf(t, m, append(m.Support(), Sentence{Text: "Where is it?", Label: "delivery"})...)
	check.Equal(t, "the changes", changes, Changes{Kept: 4, Added: 1})
	check.DeepEqual(t, "the examples", edit.Examples, nil)
	check.DeepEqual(t, "the corrections", summarise(edit.Corrections), []string{"My 0 5", "Someone 2 5", "Where 1 5"})

	edit, _ = editOf(t, m, m.Support()[:3]...)
	check.Equal(t, "the new labels, once their texts are deleted", len(edit.NewLabels), 0)
}

func TestTheMachineLearnsALabelThatHasOnlyTheUsersTexts(t *testing.T) {
	m := readTickets(t)
	edit, _ := editOf(t, m, append(m.Support()[1:], Sentence{Text: "Refund me.", Label: "billing"})...)
	check.DeepEqual(t, "the examples", summarise(edit.Examples), []string{"My 1 0", "Order 1 0", "Refund 0 5"})
}

func TestLabelsThatNoLayerCanTakeGoToTheMachine(t *testing.T) {
	m := readTickets(t)
	many := m.Support()
	for i := range head.MaxLabelled + 1 {
		many = append(many, Sentence{Text: fmt.Sprint("Invoice ", i), Label: "billing"})
	}
	edit, _ := editOf(t, m, many...)
	check.Equal(t, "the examples", len(edit.Examples), len(many))
	check.Equal(t, "the corrections", len(edit.Corrections), 0)

	m.saved.Type = contract.Regression
	edit, _ = editOf(t, m, many[:4]...)
	check.DeepEqual(t, "a regression's examples", summarise(edit.Examples)[3:], []string{"Invoice 0 5"})
}

func TestANewTextIsPrivateIfTheModelHasPrivateRows(t *testing.T) {
	added := Sentence{Text: "Order 1234 never arrived.", Label: "delivery"}
	m := readTickets(t)
	edit, _ := editOf(t, m, append(m.Support(), added)...)
	check.Equal(t, "the placeholder", edit.Corrections[0].Placeholder, "(private row 2)")

	saved := &machine.Model{Labels: m.saved.Labels, Scheme: m.saved.Scheme, Support: m.saved.Support[:2]}
	public := &Model{saved: saved}
	edit, _ = editOf(t, public, append(public.Support(), added)...)
	check.Equal(t, "the placeholder in a model with no private rows", edit.Corrections[0].Placeholder, "")
}

func TestRefitRefusesBadSentencesBeforeItStartsAnything(t *testing.T) {
	billing := Sentence{Text: "I was charged twice.", Label: "billing"}
	for _, test := range []struct {
		second Sentence
		want   string
	}{
		{Sentence{Label: "delivery"}, "sentence 2: bad input: the text is empty"},
		{Sentence{Text: "a", Label: " "}, "one of the model's labels"},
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
	m := readTickets(t)
	own := m.Support()
	unchanged := edited(t, m, own...)
	changed := edited(t, m, own[0], own[1], Sentence{Text: "The box was wet.", Label: "delivery"})

	if got := unchanged.LostCorrections(changed); got != 2 {
		t.Errorf("an addition and a removal count as %d lost corrections, want 2", got)
	}
	if got := changed.LostCorrections(changed); got != 0 {
		t.Errorf("a model lacks %d of its own corrections, want 0", got)
	}
}

// Two refits of one model both call their first new text "(private row 2)".
func TestPrivateCorrectionsAreToldApartByTheirTexts(t *testing.T) {
	m := readTickets(t)
	wet := edited(t, m, append(m.Support(), Sentence{Text: "The box was wet.", Label: "delivery"})...)
	torn := edited(t, m, append(m.Support(), Sentence{Text: "The box was torn.", Label: "delivery"})...)
	check.Equal(t, "the lost corrections", wet.LostCorrections(torn), 1)
}
