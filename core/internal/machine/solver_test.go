package machine

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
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

// enter fails the test if another call is under way.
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

func (s *strictSolver) Solve(_ context.Context, problems []contract.Problem) ([]contract.Solution, error) {
	defer s.enter()()
	if s.restart {
		s.restart = false
		s.gram = nil
		return nil, component.ErrStateLost
	}
	solutions := make([]contract.Solution, len(problems))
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

func wantWeights(t *testing.T, f *Fit, want ...float64) {
	t.Helper()
	wantSlice(t, "the weights", f.expansions[0].Weights, want...)
}

func TestChainsShareOneCopyOfTheSeeds(t *testing.T) {
	examples := onALine(t, newLinearCache(), -1, 2, 3, 4, 5, 6, 7, 8)
	solver := &strictSolver{t: t}
	seeds := learn(t, solver, fixedC, examples[:2])
	var chains sync.WaitGroup
	for _, e := range examples[2:] {
		chains.Go(func() {
			f, err := seeds.WithFit(seeds.Fit()).Try(t.Context(), e)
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
	cache := newLinearCache()
	examples := onALine(t, cache, -1, 2, 3, 4, 5)
	solver := &strictSolver{t: t}
	seeds := learn(t, solver, fixedC, examples[:2])
	chain := seeds.WithFit(seeds.Fit())
	check.Must(seeds.Try(t.Context(), examples[2]))(t)
	chain.Keep(check.Must(chain.Try(t.Context(), examples[3]))(t))
	cache.Forget(examples[2].Point)
	wantWeights(t, check.Must(chain.Try(t.Context(), examples[4]))(t), 1, -2, -4, -5)
	if len(solver.gram) != 4 {
		t.Errorf("the solver holds %d points, want 4", len(solver.gram))
	}
}

func TestExamplesInAnotherOrderStillHaveRisingRows(t *testing.T) {
	examples := onALine(t, newLinearCache(), -1, 2, 3, 4)
	l := learn(t, &strictSolver{t: t}, fixedC, examples)
	reordered := []Example{examples[1], examples[3], examples[0], examples[2]}
	wantWeights(t, check.Must(l.Refit(t.Context(), l.Fit(), reordered))(t), 4, 8, -2, 6)
}

func TestARestartedSolverGetsEachChainsPointsAgain(t *testing.T) {
	examples := onALine(t, newLinearCache(), -1, 2, 3, 4, 5)
	solver := &strictSolver{t: t}
	seeds := learn(t, solver, fixedC, examples[:2])
	chain := seeds.WithFit(seeds.Fit())
	chain.Keep(check.Must(chain.Try(t.Context(), examples[2]))(t))
	solver.restart = true
	wantWeights(t, check.Must(seeds.Try(t.Context(), examples[3]))(t), 1, -2, -4)
	wantWeights(t, check.Must(chain.Try(t.Context(), examples[4]))(t), 1, -2, -3, -5)
}

func TestRequestsThatAreServedTogetherGetTheirOwnSolutions(t *testing.T) {
	cache := newLinearCache()
	examples := onALine(t, cache, -1, 2, 3)
	problems := []contract.Problem{{Rows: []int{0, 1}}}
	first := &solveRequest{examples: examples[:2], problems: problems}
	second := &solveRequest{examples: examples[1:], problems: problems}
	newSharedSolver(&strictSolver{t: t}, cache, 0).serve(t.Context(), []*solveRequest{first, second})
	got := slices.Concat(first.solutions, second.solutions)
	want := []contract.Solution{{Weights: []float64{1, -2}}, {Weights: []float64{4, 6}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
