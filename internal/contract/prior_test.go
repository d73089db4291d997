package contract

import (
	"context"
	"math"
	"reflect"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// echoModel replies with the user's message, at a cost of one token. It runs out of tokens on the message "long".
// It gives any text the probability 1/n, where n is the length of the user's message.
type echoModel struct{}

func (echoModel) Generate(_ context.Context, batch []Generation) ([]Completion, error) {
	replies := make([]Completion, len(batch))
	for i, request := range batch {
		replies[i] = Completion{Text: " " + request.Prompt.User, Finish: FinishStop, OutputTokens: 1}
		if request.Prompt.User == "long" {
			replies[i].Finish = FinishLength
		}
	}
	return replies, nil
}

func (echoModel) Score(_ context.Context, batch []Continuation) ([]Score, error) {
	scores := make([]Score, len(batch))
	for i, request := range batch {
		scores[i].LogProbs = []float64{-math.Log(float64(len(request.Prompt.User)))}
	}
	return scores, nil
}

func prompts(messages ...string) []Prompt {
	list := make([]Prompt, len(messages))
	for i, message := range messages {
		list[i].User = message
	}
	return list
}

func proposeOne(t *testing.T, prior Prior, move Move) Candidate {
	t.Helper()
	return check.Must(prior.Propose(t.Context(), echoModel{}, []Move{move}))(t)[0]
}

func TestThePriorDrawsUniformlyFromTheLabelsOwnPrompts(t *testing.T) {
	const n = 2000
	prior := Prior{Prompts: [][]Prompt{prompts("other"), prompts("a", "b")}}
	shares := map[string]float64{}
	for seed := range uint64(n) {
		shares[proposeOne(t, prior, Move{Label: 1, Seed: seed}).Text] += 1.0 / n
	}
	check.Near(t, "the share of a", shares["a"], 0.5, 0.04)
	check.Near(t, "the share of a and b", shares["a"]+shares["b"], 1, 1e-9)
}

func TestWhatThePriorProposes(t *testing.T) {
	second := [][]Prompt{prompts("after {text}")}
	swapWords := []Edit{{Moves: []string{"swap-words"}}}
	for name, c := range map[string]struct {
		prior Prior
		want  Candidate
	}{
		"a single text keeps its braces": {
			Prior{Prompts: second},
			Candidate{Item: Item{Text: "after {text}"}, Tokens: 1},
		},
		"a pair costs both its texts": {
			Prior{Prompts: second, FirstPrompts: prompts("one")},
			Candidate{Item: Item{Text: "one", Text2: "after one"}, Tokens: 2},
		},
		"a given first text costs nothing": {
			Prior{Prompts: second, FirstTexts: []string{"one"}},
			Candidate{Item: Item{Text: "one", Text2: "after one"}, Tokens: 1},
		},
		"a first text that is cut off gets no second": {
			Prior{Prompts: second, FirstPrompts: prompts("long")},
			Candidate{Item: Item{Text: "long"}, Fault: FaultCutOff, Tokens: 1},
		},
		"an edit changes a pair's second text": {
			Prior{Prompts: second, FirstTexts: []string{"one"}, Edit: swapWords},
			Candidate{Item: Item{Text: "one", Text2: "one after"}, Tokens: 1},
		},
		"a text that allows no edit is declined": {
			Prior{Prompts: [][]Prompt{prompts("word")}, Edit: swapWords},
			Candidate{Fault: FaultDeclined, Tokens: 1},
		},
	} {
		if got := proposeOne(t, c.prior, Move{}); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestThePriorsDensityIsTheMeanOverItsPrompts(t *testing.T) {
	single := [][]Prompt{prompts("ab", "abcd"), prompts("abcdefgh")}
	second := [][]Prompt{prompts("a{text}")}
	for name, c := range map[string]struct {
		prior Prior
		label int
		want  float64
	}{
		"one label":     {Prior{Prompts: single}, 0, (1.0/2 + 1.0/4) / 2},
		"any label":     {Prior{Prompts: single}, AnyLabel, (3.0/8 + 1.0/8) / 2},
		"first prompts": {Prior{Prompts: second, FirstPrompts: prompts("abcde")}, 0, 1.0 / 5 / 4},
		"first texts":   {Prior{Prompts: second, FirstTexts: []string{"one", "two", "six"}}, 0, 1.0 / 3 / 4},
	} {
		item := Item{Text: "one", Text2: "more"}
		transition := Transition{From: item, To: item, FromLabel: c.label, ToLabel: c.label}
		got := check.Must(c.prior.Density(t.Context(), echoModel{}, []Transition{transition}))(t)[0]
		check.Near(t, name+", forward", math.Exp(got.Forward.Sum), c.want, 1e-12)
		check.Near(t, name+", backward", math.Exp(got.Backward.Sum), c.want, 1e-12)
	}
}

func TestAPriorNeedsAPromptForEveryLabel(t *testing.T) {
	prior := Prior{Prompts: [][]Prompt{prompts("a"), nil}}
	_, err := prior.Propose(t.Context(), echoModel{}, nil)
	check.Fails(t, err, "every label needs a prompt")
	_, err = prior.Density(t.Context(), echoModel{}, nil)
	check.Fails(t, err, "every label needs a prompt")
}

func TestAPriorThatEditsHasNoDensity(t *testing.T) {
	prior := Prior{Prompts: [][]Prompt{prompts("a")}, Edit: []Edit{{Moves: []string{"slip"}}}}
	_, err := prior.Density(t.Context(), echoModel{}, nil)
	check.Fails(t, err, "edited text is not known")
}

func TestATextIsSpacedOnlyAfterAWord(t *testing.T) {
	spacedAfter := map[string]string{"It was": " ok", "": "ok", "It was ": "ok", `He said "`: "ok", "(": "ok"}
	for start, want := range spacedAfter {
		if got := (Prompt{Start: start}).Spaced("ok"); got != want {
			t.Errorf("after %q: got %q, want %q", start, got, want)
		}
	}
}
