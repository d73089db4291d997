package chain

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestBatchSizeChangesNothing(t *testing.T) {
	for _, q := range []contract.Q{contract.QExact, contract.QPrior} {
		for _, parent := range []string{ParentLast, ParentAlpha} {
			traceWith := func(batch int) []Row {
				y := newToy(q, 40)
				y.Count = 3
				y.Batch = batch
				y.Parent = parent
				y.Label = LabelInherited
				trace, _ := y.run(t)
				return trace
			}
			want := traceWith(1)
			for _, batch := range []int{3, 64} {
				if !reflect.DeepEqual(traceWith(batch), want) {
					t.Errorf("with q %s and parent %s, a batch of %d gives another trace", q, parent, batch)
				}
			}
		}
	}
}

func TestFreshTextsAreDrawnInFullBatchesAndNeverScoredUnderThePrior(t *testing.T) {
	y := newToy(contract.QPrior, 32)
	y.Count = 4
	y.Batch = 64
	y.Prior = true
	var progress []int
	y.Progress = func(done int) { progress = append(progress, done) }
	y.run(t)

	check.Equal(t, "batches", y.proposer.batches, 2)
	check.Equal(t, "transitions scored", y.proposer.scored, 0)
	if want := []int{64, 127, 128}; !slices.Equal(progress, want) {
		t.Errorf("progress: got %v, want %v", progress, want)
	}
}

func TestEveryPointIsEitherKeptOrForgotten(t *testing.T) {
	y := newToy(contract.QPrior, 32)
	y.Count = 4
	y.Batch = 64
	y.Prior = true
	trace, examples := y.run(t)

	kept := len(examples) - len(y.Seeds)
	if kept == 0 {
		t.Fatal("no point was kept")
	}
	check.Equal(t, "kept and forgotten points", kept+y.machine.forgotten, len(trace))
}

// traceOfShownTexts runs two chains whose proposer asks for three support vectors of each label. The proposer lists
// the texts that it was shown as the candidate's second text.
func traceOfShownTexts(t *testing.T, batch int) []Row {
	y := newToy(contract.QPrior, 30)
	y.Count = 2
	y.Batch = batch
	y.Accept = AcceptAll
	y.Label = LabelInherited
	y.proposer.shows = 3
	y.proposer.write = func(m contract.Move) contract.Candidate {
		var shown []string
		for _, e := range m.Support {
			shown = append(shown, e.Text)
		}
		return contract.Candidate{Item: contract.Item{Text: fmt.Sprint("2 ", m.Seed), Text2: strings.Join(shown, ",")}}
	}
	trace, _ := y.run(t)
	return trace
}

func TestAProposerIsShownTheSupportVectorsOfTheLastRefresh(t *testing.T) {
	trace := traceOfShownTexts(t, 64)
	if !reflect.DeepEqual(trace, traceOfShownTexts(t, 1)) {
		t.Error("batches of 1 and of 64 give different traces")
	}

	for _, row := range trace {
		// The toy machine misclassifies every example of label 0, so only those of label 1 may be shown.
		lastRefresh := row.Step - row.Step%10
		allowed := []string{"1 seed"}
		for _, earlier := range trace {
			if earlier.Chain == row.Chain && earlier.Step < lastRefresh && earlier.Label == 1 {
				allowed = append(allowed, earlier.Item.Text)
			}
		}

		shown := slices.Compact(slices.Sorted(strings.SplitSeq(row.Item.Text2, ",")))
		check.Equal(t, "different texts shown", len(shown), min(3, len(allowed)))
		for _, text := range shown {
			if !slices.Contains(allowed, text) {
				t.Fatalf("chain %d was shown %q at step %d, want one of %q", row.Chain, text, row.Step, allowed)
			}
		}
	}
}
