package machine

import (
	"context"
	"encoding/json"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

// strictSolver gives each point its kernel value with the problem's first point as its weight, so a
// wrong row gives a wrong answer. It keeps only a triangle, and so needs rows in rising order.
type strictSolver struct {
	t        *testing.T
	gram     [][]float64
	received int
	busy     atomic.Bool
	// restart makes the next Solve lose the points.
	restart bool
}

func (*strictSolver) Traits() plugin.Traits { return plugin.Traits{} }

func (s *strictSolver) enter() (leave func()) {
	if s.busy.Swap(true) {
		s.t.Error("the solver got two calls at once")
	}
	runtime.Gosched()
	return func() { s.busy.Store(false) }
}

func (s *strictSolver) Extend(_ context.Context, keep int, rows [][]float64) error {
	defer s.enter()()
	s.gram = append(s.gram[:keep], rows...)
	s.received += len(rows)
	return nil
}

func (s *strictSolver) Solve(_ context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	defer s.enter()()
	if s.restart {
		s.restart = false
		s.gram = nil
		return nil, host.ErrStateLost
	}
	solutions := make([]plugin.Solution, len(problems))
	for i, p := range problems {
		if !slices.IsSorted(p.Rows) {
			s.t.Errorf("got the rows %v, want them in rising order", p.Rows)
			return solutions, context.Canceled
		}
		for _, row := range p.Rows {
			solutions[i].Weights = append(solutions[i].Weights, s.gram[row][p.Rows[0]])
		}
	}
	return solutions, nil
}

var fixedC = Settings{Search: Search{C: 1, Folds: 2}, Uncalibrated: true}

func wantWeights(t *testing.T, f *Fit, want ...float64) {
	t.Helper()
	if got := f.machines[0].Weights; !slices.Equal(got, want) {
		t.Errorf("got the weights %v, want %v", got, want)
	}
}

func TestChainsShareOneCopyOfTheSeeds(t *testing.T) {
	examples := onALine(t, NewSpace(linear), -1, 2, 3, 4, 5, 6, 7, 8)
	solver := &strictSolver{t: t}
	seeds := learn(t, solver, fixedC, examples[:2])
	var chains sync.WaitGroup
	for _, e := range examples[2:] {
		chains.Go(func() {
			f, err := seeds.At(seeds.Fit()).Try(t.Context(), e)
			if err != nil {
				t.Error(err)
				return
			}
			wantWeights(t, f, 1, -2, -float64(e.Vector[0]))
		})
	}
	chains.Wait()
	if solver.received != len(examples) {
		t.Errorf("the solver was sent %d rows, want one for each of the %d points", solver.received, len(examples))
	}
}

func TestARejectedPointLeavesTheSolverAndOtherChainsKeepTheirs(t *testing.T) {
	space := NewSpace(linear)
	examples := onALine(t, space, -1, 2, 3, 4, 5)
	solver := &strictSolver{t: t}
	seeds := learn(t, solver, fixedC, examples[:2])
	chain := seeds.At(seeds.Fit())
	check.Must(seeds.Try(t.Context(), examples[2]))(t)
	chain.Keep(check.Must(chain.Try(t.Context(), examples[3]))(t))
	space.Forget(examples[2].Point)
	wantWeights(t, check.Must(chain.Try(t.Context(), examples[4]))(t), 1, -2, -4, -5)
	if len(solver.gram) != 4 {
		t.Errorf("the solver holds %d points, want 4", len(solver.gram))
	}
}

func TestExamplesInAnotherOrderStillHaveRisingRows(t *testing.T) {
	examples := onALine(t, NewSpace(linear), -1, 2, 3, 4)
	l := learn(t, &strictSolver{t: t}, fixedC, examples)
	reordered := []Example{examples[1], examples[3], examples[0], examples[2]}
	wantWeights(t, check.Must(l.Refit(t.Context(), l.Fit(), reordered))(t), 4, 8, -2, 6)
}

func TestARestartedSolverGetsEachChainsPointsAgain(t *testing.T) {
	examples := onALine(t, NewSpace(linear), -1, 2, 3, 4, 5)
	solver := &strictSolver{t: t}
	seeds := learn(t, solver, fixedC, examples[:2])
	chain := seeds.At(seeds.Fit())
	chain.Keep(check.Must(chain.Try(t.Context(), examples[2]))(t))
	solver.restart = true
	wantWeights(t, check.Must(seeds.Try(t.Context(), examples[3]))(t), 1, -2, -4)
	wantWeights(t, check.Must(chain.Try(t.Context(), examples[4]))(t), 1, -2, -3, -5)
}

func TestRequestsThatAreServedTogetherGetTheirOwnSolutions(t *testing.T) {
	space := NewSpace(linear)
	examples := onALine(t, space, -1, 2, 3)
	problems := []plugin.Problem{{Rows: []int{0, 1}}}
	first := &solveRequest{examples: examples[:2], problems: problems}
	second := &solveRequest{examples: examples[1:], problems: problems}
	space.share(&strictSolver{t: t}, 0).serve(t.Context(), []*solveRequest{first, second})
	got := slices.Concat(first.solutions, second.solutions)
	want := []plugin.Solution{{Weights: []float64{1, -2}}, {Weights: []float64{4, 6}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestASearchOfManyLabelsGoesInBoundedBatches(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const labels = 400
	positions := make([]float32, 2*labels)
	for i := range positions {
		positions[i] = float32(i%17 - 8)
	}
	examples := onALine(t, NewSpace(linear), positions...)
	for i := range examples {
		examples[i].Label = i / 2
	}
	settings := Settings{Scheme: Scheme{Classes: labels}, Search: Search{C0: []float64{labels, 2 * labels}, Folds: 2}}
	solver := &meansSolver{}
	f := learn(t, solver, settings, examples).Fit()

	for _, batch := range solver.batches {
		if rows := len(batch) * len(batch[0].Rows); rows > batchRows+len(examples) || batch[0].Follows {
			t.Errorf("a batch has %d rows, want about %d at most, from the start of a series", rows, batchRows)
		}
	}
	// With C = 1, a label's f(x) is x times its own position less the others', among the other fold.
	settings.Type = plugin.Classification
	fold, _ := folds(examples, settings)
	for i, x := range positions {
		sum := float32(0)
		own := make([]float32, labels)
		for j, other := range positions {
			if fold[j] != fold[i] {
				sum += other
				own[j/2] = other
			}
		}
		for label, got := range f.heldOut[i] {
			if want := float64(x * (2*own[label] - sum)); got != want {
				t.Fatalf("example %d has the held-out value %g for label %d, want %g", i, got, label, want)
			}
		}
	}
}

// ownSideSolver gives weight only to a problem's positive points.
type ownSideSolver struct{ meansSolver }

func (s *ownSideSolver) Solve(ctx context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	solutions, err := s.meansSolver.Solve(ctx, problems)
	for _, solution := range solutions {
		for i, w := range solution.Weights {
			solution.Weights[i] = max(0, w)
		}
	}
	return solutions, err
}

// threeLabels returns a learner of four examples, and a fifth example.
func threeLabels(t *testing.T, solver plugin.Solver) (*Learner, Example) {
	examples := onALine(t, NewSpace(linear), -1, 1, 5, 2, 6)
	examples[2].Label = 2
	examples[4].Label = 2
	settings := fixedC
	settings.Classes = 3
	return learn(t, solver, settings, examples[:4]), examples[4]
}

func TestAFitOfManyProblemsKeepsOnlyTheirSupportAndStartsFromIt(t *testing.T) {
	solver := &ownSideSolver{}
	l, next := threeLabels(t, solver)
	if got, want := l.Fit().machines[1].Rows, []int{1, 3}; !slices.Equal(got, want) {
		t.Errorf("the second problem keeps the rows %v, want %v", got, want)
	}
	if got := l.Fit().Plane().Of; got != 4 {
		t.Errorf("the plane is of %d examples, want all 4", got)
	}
	check.Must(l.Try(t.Context(), next))(t)
	got := solver.batches[len(solver.batches)-1][1].Start
	if want := []float64{0, 1, 0, 1, 0}; !slices.Equal(got, want) {
		t.Errorf("the refit starts from %v, want %v", got, want)
	}
}

func TestASavedFitIsReadBackPackedOrPlain(t *testing.T) {
	l, _ := threeLabels(t, &ownSideSolver{})
	want := l.Fit().Save()
	want.Decisions = [][]float64{{0.1, 1e-300}}
	for name, form := range map[string]any{"packed": want, "plain": plainFit(want)} {
		var got SavedFit
		check.OK(t, json.Unmarshal(check.Must(json.Marshal(form))(t), &got))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestRepeatedWeightsTakeLittleRoomWhenSaved(t *testing.T) {
	const weights = 100_000
	saved := SavedFit{Problems: []SavedProblem{{Bounds: slices.Repeat([]float64{1.0 / 3}, weights)}}}
	if size := len(check.Must(json.Marshal(saved))(t)); size > weights {
		t.Errorf("%d equal bounds take %d bytes, want less than one each", weights, size)
	}
}
