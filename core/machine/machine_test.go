package machine

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

// meansSolver weighs every point by its bound, so f compares the classes' means. Above flipAt it
// gets everything wrong, which gives a search something to avoid.
type meansSolver struct {
	gram    [][]float64
	batches [][]plugin.Problem
	flipAt  float64
}

func (*meansSolver) Traits() plugin.Traits { return plugin.Traits{} }

func (s *meansSolver) Extend(_ context.Context, keep int, rows [][]float64) error {
	s.gram = append(s.gram[:keep], rows...)
	return nil
}

func (s *meansSolver) Solve(_ context.Context, problems []plugin.Problem) (out []plugin.Solution, _ error) {
	s.batches = append(s.batches, problems)
	for _, p := range problems {
		var solution plugin.Solution
		for i, y := range p.Targets {
			if s.flipAt > 0 && p.Bounds[i] > s.flipAt {
				y = -y
			}
			solution.Weights = append(solution.Weights, y*p.Bounds[i])
		}
		out = append(out, solution)
	}
	return out, nil
}

var linear = plugin.KernelFunc(func(a, b plugin.Point) float64 { return numeric.Dot(a.Vector, b.Vector) })

// onALine puts examples at the given positions. Those above 0 have the second label.
func onALine(t *testing.T, space *Space, positions ...float32) (out []Example) {
	t.Helper()
	for _, x := range positions {
		e := Example{Point: check.Must(space.Add(t.Context(), []plugin.Point{{Vector: []float32{x}}}))(t)[0]}
		if x > 0 {
			e.Label = 1
		}
		out = append(out, e)
	}
	return out
}

func learn(t *testing.T, solver plugin.Solver, settings Settings, examples []Example) *Learner {
	t.Helper()
	settings.Classes = 2
	return check.Must(NewLearner(t.Context(), solver, settings, examples))(t)
}

func TestSearchIsOneBatchAndTiesGoToTheSmallerC(t *testing.T) {
	examples := onALine(t, NewSpace(linear), -3, -2, -1, -4, -5, 1, 2, 3, 4, 5)
	solver := &meansSolver{flipAt: 50}
	f := learn(t, solver, Settings{Search: Search{C0: []float64{1000, 20, 5}, Folds: 5}}, examples).Fit()
	if f.C0 != 5 || f.C != 0.5 || f.HeldOut != 1 || len(solver.batches) != 2 || len(solver.batches[0]) != 15 {
		t.Errorf("C₀ = %g, C = %g, held out %g, in %d batches", f.C0, f.C, f.HeldOut, len(solver.batches))
	}
}

func TestWithOneMemberInAClassC0IsTheGridsMiddle(t *testing.T) {
	f := learn(t, &meansSolver{}, Settings{Search: Search{C0: []float64{1, 10, 100}, Folds: 5}}, onALine(t, NewSpace(linear), -1, 1, 2)).Fit()
	if f.C0 != 10 || !math.IsNaN(f.HeldOut) {
		t.Errorf("C₀ = %g, held out %g", f.C0, f.HeldOut)
	}
}

func TestBalancedClassesPullEqually(t *testing.T) {
	f := learn(t, &meansSolver{}, Settings{Balanced: true, Search: Search{C: 2, Folds: 2}}, onALine(t, NewSpace(linear), -1, 1, 2, 3)).Fit()
	check.Near(t, "the lone point's α", f.Alpha(0), 4, 1e-12)
	check.Near(t, "the other class's α", f.Alpha(1)+f.Alpha(2)+f.Alpha(3), 4, 1e-12)
	check.Near(t, "the entropy", f.Stats().Entropy, math.Log(2)/2+math.Log(6)/2, 1e-12)
}

func TestARejectedTryLeavesNoTrace(t *testing.T) {
	space, solver := NewSpace(linear), &meansSolver{}
	l := learn(t, solver, Settings{Search: Search{C: 1, Folds: 2}}, onALine(t, space, -1, 2))
	before, extra := l.Fit(), onALine(t, space, 7, 3)
	check.Must(l.Try(t.Context(), extra[0]))(t)
	if l.Fit() != before || len(before.Examples) != 2 {
		t.Error("a try changed the learner")
	}
	space.Forget(extra[0].Point)
	l.Keep(check.Must(l.Try(t.Context(), extra[1]))(t))
	if want := []float64{1, -2, 4, -3, 6, 9}; !slices.Equal(slices.Concat(solver.gram...), want) {
		t.Errorf("the solver holds %v", solver.gram)
	}
	if start := solver.batches[len(solver.batches)-1][0].Start; !slices.Equal(start, []float64{-1, 1, 0}) {
		t.Errorf("the refit started from %v", start)
	}
	check.Near(t, "f(2)", l.Fit().Judge(before.Examples[1].Point).Decision, 2*(1+2+3), 1e-12)
}

func TestFoldsAreStratifiedAndKeepATextWithItsEdits(t *testing.T) {
	examples := onALine(t, NewSpace(linear), -1, -2, -3, 1, 2, 3, 4, 5, 6, -7, -8)
	examples[9].Origin, examples[10].Origin = examples[0].Point, examples[0].Point
	seen := map[int]bool{}
	for seed := range uint64(20) {
		fold, count := folds(examples, Settings{Classes: 2, Search: Search{Folds: 5}, Seed: seed})
		seen[fold[0]] = true
		if count != 3 || fold[9] != fold[0] || fold[10] != fold[0] ||
			!slices.Equal(slices.Sorted(slices.Values(fold[:3])), []int{0, 1, 2}) || !slices.Equal(slices.Sorted(slices.Values(fold[3:9])), []int{0, 0, 1, 1, 2, 2}) {
			t.Fatalf("%d folds: %v", count, fold)
		}
	}
	if len(seen) != 3 {
		t.Error("the seed does not decide the folds")
	}
}

func TestCalibrationFindsTheTrueSlopeAndNeverReversesIt(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, slope := range []float64{0.3, 4, -2} {
		examples, decisions := make([]Example, 20000), make([]float64, 20000)
		for i := range examples {
			if decisions[i] = rng.NormFloat64(); rng.Float64() < 1/(1+math.Exp(-slope*decisions[i])) {
				examples[i].Label = 1
			}
		}
		got := calibrate(examples, decisions)
		if check.Near(t, "the slope", got, max(slope, 0), 0.03+0.03*slope*slope/4); got <= 0 {
			t.Errorf("the slope is %g", got)
		}
	}
}
