package chain

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestScreenedDrawsAreRecordedAndTheStepIsGivenUpAfterTen(t *testing.T) {
	candidates := map[Reason]contract.Candidate{
		ReasonEmpty:     {Item: contract.Item{Text: " … "}},
		ReasonStopWord:  {Item: contract.Item{Text: "The."}},
		ReasonDuplicate: {Item: contract.Item{Text: " 1 SEED "}},
		ReasonGarbled:   {Item: contract.Item{Text: "2 \x00"}},
		ReasonCutOff:    {Item: contract.Item{Text: "2 and"}, Fault: contract.FaultCutOff},
		ReasonDeclined:  {Fault: contract.FaultDeclined},
	}
	for reason, candidate := range candidates {
		t.Run(string(reason), func(t *testing.T) {
			y := newToy(contract.QExact, 2)
			y.proposer.write = func(contract.Move) contract.Candidate { return candidate }
			trace, _ := y.run(t)

			check.Equal(t, "rows for two steps", len(trace), 20)
			for _, row := range trace {
				check.Equal(t, "reason", row.Reason, reason)
				check.Equal(t, "log A", row.LogAccept, nil)
				check.Equal(t, "accepted", row.Accepted, false)
			}
		})
	}
}

func TestCaseAndTheFormOfAnAccentDoNotMakeATextNew(t *testing.T) {
	decomposed := Key(contract.Item{Text: "CAFE\u0301 Straße"})
	composed := Key(contract.Item{Text: "café STRASSE "})
	check.Equal(t, "key", decomposed, composed)
}

func TestAPairNeedsTwoDifferentTexts(t *testing.T) {
	reasons := map[string]Reason{"": ReasonEmpty, "It": ReasonStopWord, "a FILM.": ReasonDuplicate, "A play": ""}
	for second, want := range reasons {
		candidate := contract.Candidate{Item: contract.Item{Text: "A film", Text2: second}}
		check.Equal(t, fmt.Sprintf("the reason for %q", second), textSet{}.screen(candidate, true), want)
	}
}

func TestEachLabellerGivesItsOwnLabel(t *testing.T) {
	type outcome struct {
		label  int
		reason Reason
	}
	// The reference classifier always says 1. The first step's parent has the label 0, and the second's has 1.
	outcomes := map[string][]outcome{
		LabelPredicted: {{1, ReasonUnconditional}, {1, ReasonUnconditional}},
		LabelInherited: {{0, ReasonUnconditional}, {1, ReasonUnconditional}},
		LabelAgreed:    {{0, ReasonDisagreed}, {1, ReasonUnconditional}},
	}
	for name, want := range outcomes {
		t.Run(name, func(t *testing.T) {
			y := newToy(contract.QExact, 2)
			y.Label = name
			y.Accept = AcceptAll
			trace, _ := y.run(t)
			for step := range want {
				got := outcome{trace[step].Label, trace[step].Reason}
				check.Equal(t, fmt.Sprint("step ", step), got, want[step])
			}
		})
	}
}

func TestReferenceIsTheFitOfThePreviousChainAtTheLastRefresh(t *testing.T) {
	const chains, steps, refresh = 3, 12, 5
	// A decision value tells whose fit gave it, and after how many steps.
	decision := func(chain, stepsTaken int) float64 { return float64(100*chain + stepsTaken) }

	for _, reference := range []string{ReferencePrevious, ReferenceOwn} {
		t.Run(reference, func(t *testing.T) {
			y := newToy(contract.QExact, steps)
			y.Count = chains
			y.Refresh = refresh
			y.Accept = AcceptAll
			y.Reference = reference
			y.machine.decision = func(f *toyFit, _ *machine.Point) float64 {
				return decision(f.chain, len(f.examples)-len(y.Seeds))
			}
			trace, examples := y.run(t)

			for _, row := range trace {
				want := decision((row.Chain+chains-1)%chains, row.Step/refresh*refresh)
				if reference == ReferenceOwn {
					want = decision(row.Chain, row.Step)
				}
				check.Equal(t, "g(x′)", *row.DecisionReference, want)
			}
			check.Equal(t, "searches for C", y.learners[0].tunes, 3)
			check.Equal(t, "examples", len(examples), len(y.Seeds)+chains*steps)
		})
	}
}

func TestParentsAreDrawnInProportionToAlpha(t *testing.T) {
	y := newToy(contract.QExact, 6000)
	y.Seeds = append(y.Seeds, exampleOf("2 seed", 1), exampleOf("3 seed", 1), exampleOf("4 seed", 1))
	y.Parent = ParentAlpha
	y.machine.decision = constantDecision(2) // Every point is beyond the margin, so nothing is accepted.
	trace, _ := y.run(t)

	// State 0 is the only member of class 0, so it takes half of the steps.
	target := slices.Clone(toyAlpha)
	target[0] = floats.Sum(toyAlpha[1:])
	check.Near(t, "the distance from the target", distanceFromTarget(trace, target), 0, 0.02)
}

func TestAProposersFailureIsAnErrorAndNoRejection(t *testing.T) {
	y := newToy(contract.QExact, 3)
	y.proposer.err = errors.New("out of quota")
	y.Record = func(Row) error { return errors.New("a row was recorded") }
	_, err := Run(t.Context(), y.config())
	check.Fails(t, err, "out of quota")
}

func TestARunResumesFromAnyOfItsStates(t *testing.T) {
	const steps = 25
	for _, q := range []contract.Q{contract.QExact, contract.QPrior} {
		newRun := func() *toy {
			y := newToy(q, steps)
			y.Count = 3
			y.Label = LabelInherited
			return y
		}
		var states []State
		whole := newRun()
		whole.AfterStep = func(s State) error {
			states = append(states, s)
			return nil
		}
		wholeTrace, _ := whole.run(t)
		check.Equal(t, "states", len(states), steps)

		for _, state := range states {
			var want []Row
			for _, row := range wholeTrace {
				if row.Step >= state.Steps {
					want = append(want, row)
				}
			}
			resumed := newRun()
			resumed.From = state
			if got, _ := resumed.run(t); !reflect.DeepEqual(got, want) {
				t.Errorf("with q %s, resuming after %d steps gives another trace", q, state.Steps)
			}
		}
	}
}
