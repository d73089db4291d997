package machine

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestSearchIsOneBatchAndTiesGoToTheSmallerC(t *testing.T) {
	examples := onALine(t, newLinearCache(), -3, -2, -1, -4, -5, 1, 2, 3, 4, 5)
	solver := &meansSolver{flipAbove: 50}
	f := learn(t, solver, Settings{Search: Search{C0: []float64{1000, 20, 5}, Folds: 5}}, examples).Fit()

	check.Equal(t, "C₀", f.C0, 5)
	check.Equal(t, "C", f.C, 0.5)
	check.Equal(t, "the held-out accuracy", f.HeldOut, 1)
	check.Equal(t, "the batches, one to search and one to fit", len(solver.batches), 2)
	check.Equal(t, "the search's problems", len(solver.batches[0]), 3*5)
}

func TestWithOneMemberInAClassC0IsTheGridsMiddle(t *testing.T) {
	examples := onALine(t, newLinearCache(), -1, 1, 2)
	f := learn(t, &meansSolver{}, Settings{Search: Search{C0: []float64{1, 10, 100}, Folds: 5}}, examples).Fit()
	check.Equal(t, "C₀", f.C0, 10)
	if !math.IsNaN(f.HeldOut) {
		t.Errorf("got the held-out accuracy %g, want NaN", f.HeldOut)
	}
}

func TestFoldsAreStratifiedAndKeepATextWithItsEdits(t *testing.T) {
	examples := onALine(t, newLinearCache(), -1, -2, -3, 1, 2, 3, 4, 5, 6, -7, -8)
	examples[9].Origin = examples[0].Point
	examples[10].Origin = examples[0].Point
	sorted := func(folds []int) []int { return slices.Sorted(slices.Values(folds)) }

	foldsOfFirst := map[int]bool{}
	for seed := range uint64(20) {
		settings := Settings{Scheme: Scheme{Classes: 2}, Search: Search{Folds: 5}, Seed: seed}
		foldOf, folds := assignFolds(examples, settings)
		check.Equal(t, "the number of folds", folds, 3)
		wantSlice(t, "the first class's folds", sorted(foldOf[:3]), 0, 1, 2)
		wantSlice(t, "the second class's folds", sorted(foldOf[3:9]), 0, 0, 1, 1, 2, 2)
		wantSlice(t, "the edits' folds", foldOf[9:], foldOf[0], foldOf[0])
		foldsOfFirst[foldOf[0]] = true
	}
	check.Equal(t, "the folds that different seeds give the first example", len(foldsOfFirst), 3)
}

func TestASearchOfManyLabelsGoesInBoundedBatches(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const labels = 400
	positions := make([]float32, 2*labels)
	for i := range positions {
		positions[i] = float32(i%17 - 8)
	}
	examples := onALine(t, newLinearCache(), positions...)
	for i := range examples {
		examples[i].Label = i / 2
	}
	settings := Settings{
		Scheme: Scheme{Type: contract.Classification, Classes: labels},
		Search: Search{C0: []float64{labels, 2 * labels}, Folds: 2},
	}
	solver := &meansSolver{}
	f := learn(t, solver, settings, examples).Fit()

	for _, batch := range solver.batches {
		if rows := len(batch) * len(batch[0].Rows); rows > batchRows+len(examples) {
			t.Errorf("a batch has %d rows, want about %d at most", rows, batchRows)
		}
		check.Equal(t, "Follows of a batch's first problem", batch[0].Follows, false)
	}

	// With C = 1, a label's f(x) is x times its own position minus all the others, among the other fold.
	foldOf, _ := assignFolds(examples, settings)
	for i, x := range positions {
		sum := float32(0)
		own := make([]float32, labels)
		for j, other := range positions {
			if foldOf[j] != foldOf[i] {
				sum += other
				own[j/2] = other
			}
		}
		for label, got := range f.heldOutDecisions[i] {
			if want := float64(x * (2*own[label] - sum)); got != want {
				t.Fatalf("example %d has the held-out value %g for label %d, want %g", i, got, label, want)
			}
		}
	}
}
