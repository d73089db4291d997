package classify

import (
	"errors"
	"math"
	"reflect"
	"testing"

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
func withoutPlugins(m *Model) *Classifier { return &Classifier{model: m.saved, texts: m.Support()} }

func TestAPredictionNamesItsLabels(t *testing.T) {
	answer := machine.Prediction{Label: 1, LogProbs: []float64{math.Log(0.25), math.Log(0.75)}}
	got := withoutPlugins(readTickets(t)).newPrediction(answer, machine.Flags{}, 0)
	if got.Label != "delivery" {
		t.Errorf("got the label %q, want delivery", got.Label)
	}
	check.Near(t, "the probability of billing", got.Probabilities["billing"], 0.25, 1e-12)
}

func TestATextOutsideTheOneClassHasAScoreAndNoProbabilities(t *testing.T) {
	m := readTickets(t)
	m.saved.Type = contract.OneClass
	answer := machine.Prediction{Label: contract.Outside, Decision: -0.5}
	got := withoutPlugins(m).newPrediction(answer, machine.Flags{}, 0)
	if want := (Prediction{Label: "not billing", Value: new(-0.5)}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAnUnreadableTextGetsNoAnswer(t *testing.T) {
	answer := machine.Prediction{Label: 1, LogProbs: []float64{-2, -1}, Explanation: &machine.Explanation{}}
	got := withoutPlugins(readTickets(t)).newPrediction(answer, machine.Flags{Unreadable: true}, 1)
	if want := (Prediction{Unreadable: true}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAnExplanationListsTheLargestSharesAndSumsTheRest(t *testing.T) {
	terms := &machine.Explanation{Decision: 0.25, Bias: 1, Toward: 1, Shares: []float64{-2, 0.25, 1}}
	got := withoutPlugins(readTickets(t)).newExplanation(terms, 2)
	want := &Explanation{
		Decision: 0.25,
		Toward:   "delivery",
		Bias:     1,
		Support: []Share{
			{Text: "I was charged twice.", Label: "billing", Share: -2},
			{Text: "(private row 1)", Label: "delivery", Share: 1},
		},
		Rest: 0.25,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
