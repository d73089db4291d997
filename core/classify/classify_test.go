package classify

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestCheckSaysWhatIsWrongWithAnInput(t *testing.T) {
	for _, test := range []struct {
		input Input
		pair  bool
		want  string
	}{
		{Input{Text: " \n"}, false, "the text is empty"},
		{Input{Text: "a"}, true, "the second text is missing"},
		{Input{Text: "a", Text2: "b"}, false, "there is a second"},
		{Input{Text: "\xff"}, false, "not UTF-8"},
		{Input{Text: "a", Explain: -1}, false, "cannot be negative"},
	} {
		err := test.input.Check(test.pair)
		check.Fails(t, err, test.want)
		if !errors.Is(err, ErrInput) {
			t.Errorf("%+v: got the error %v, want one that wraps ErrInput", test.input, err)
		}
	}
	check.OK(t, Input{Text: "a", Text2: " "}.Check(false))
	check.OK(t, Input{Text: "a", Text2: "b"}.Check(true))
}

// withoutPlugins returns a classifier that can only put the machine's answers into words.
func withoutPlugins(m *Model) *Classifier {
	return &Classifier{model: &machine.OpenModel{Model: m.saved}, labels: m.saved.AllLabels(), texts: m.allSentences()}
}

func TestAPredictionNamesItsLabels(t *testing.T) {
	got := withoutPlugins(readTickets(t)).newPrediction(answer{
		machine:  machine.Prediction{Label: 1, LogProbs: []float64{math.Log(0.25), math.Log(0.75)}},
		decision: head.Decision{Label: 1},
	})
	if got.Label != "delivery" {
		t.Errorf("got the label %q, want delivery", got.Label)
	}
	check.Near(t, "the probability of billing", got.Probabilities["billing"], 0.25, 1e-12)
}

func TestATextOutsideTheOneClassHasAScoreAndNoProbabilities(t *testing.T) {
	m := readTickets(t)
	m.saved.Type = contract.OneClass
	got := withoutPlugins(m).newPrediction(answer{machine: machine.Prediction{Label: contract.Outside, Decision: -0.5}})
	if want := (Prediction{Label: "not billing", Value: new(-0.5)}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAnUnreadableTextGetsNoAnswer(t *testing.T) {
	got := withoutPlugins(readTickets(t)).newPrediction(answer{flags: machine.Flags{Unreadable: true}})
	if want := (Prediction{Unreadable: true}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAnExplanationListsTheFirstSharesAndFoldsTheRest(t *testing.T) {
	m := readTickets(t)
	m.saved.Support[1].Anchor = true
	c := withoutPlugins(m)
	terms := machine.Explanation{Decision: 8.25, Bias: 1, Shares: []float64{-2, 9, 0.25}}
	got := c.newExplanation(terms, c.ranked(answer{}, terms.Shares), 1)
	want := &Explanation{
		Decision: 8.25,
		Bias:     1,
		Support:  []Share{{Text: "I was charged twice.", Label: "billing", Share: -2}},
		Rest:     9.25,
		Anchors:  9,
	}
	check.DeepEqual(t, "the explanation", got, want)
}

func TestAWordIsDeletedWhereverItIsAndInAnyCase(t *testing.T) {
	const text = "Card lost! I can't find my card, or cards. 卡丢了 (café)"
	words := differentWords(contract.Item{Text: text, Text2: "LOST"})
	want := []string{"Card", "lost", "I", "can't", "find", "my", "or", "cards", "卡", "丢", "了", "café"}
	check.DeepEqual(t, "the words", words, want)
	shorter := withoutWords(text, []string{"CARD", "can't", "丢"})
	check.Equal(t, "the text", shorter, "lost! I find my , or cards. 卡了 (café)")
}
