package machine

import (
	"context"
	"fmt"
	"math"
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

var linear = Lens{Kernel: plugin.KernelFunc(func(a, b plugin.Point) float64 { return numeric.Dot(a.Vector, b.Vector) })}

// onALine puts examples at the given positions. Those above 0 have the second label.
func onALine(t *testing.T, space *Space, positions ...float32) (out []Example) {
	t.Helper()
	for _, x := range positions {
		e := Example{Point: check.Must(space.Add(t.Context(), []plugin.Point{{Item: plugin.Item{Text: fmt.Sprint(x)}, Vector: []float32{x}}}))(t)[0]}
		if x > 0 {
			e.Label = 1
		}
		out = append(out, e)
	}
	return out
}

func learn(t *testing.T, solver plugin.Solver, settings Settings, examples []Example) *Learner {
	t.Helper()
	settings.Type, settings.Classes = plugin.Classification, max(2, settings.Classes)
	return check.Must(NewLearner(t.Context(), NewSpace(linear), []plugin.Solver{solver}, settings, examples))(t)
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
		fold, count := folds(examples, Settings{Scheme: Scheme{Classes: 2}, Search: Search{Folds: 5}, Seed: seed})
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

func TestAPointsAlphaIsSummedOverItsProblemsAndOnlyThoseAreRefitted(t *testing.T) {
	examples := onALine(t, NewSpace(linear), -1, 1, 5, 6)
	examples[2].Label, examples[3].Label = 2, 2
	for oneVsOne, want := range map[bool]int{false: 3, true: 2} {
		solver := &meansSolver{}
		l := learn(t, solver, Settings{Scheme: Scheme{Classes: 3, OneVsOne: oneVsOne}, Search: Search{C: 1, Folds: 2}}, examples[:3])
		f := check.Must(l.Try(t.Context(), examples[3]))(t)
		if refitted := len(solver.batches[len(solver.batches)-1]); refitted != want || f.Alpha(0) != float64(want) || f.Alpha(3) != float64(want) {
			t.Errorf("one-vs-one %t: %d refitted, and α = %g", oneVsOne, refitted, f.Alpha(3))
		}
	}
}

func TestTheAverageIsTheMeanOfTheChainsFunctions(t *testing.T) {
	examples := onALine(t, NewSpace(linear), -1, -2, 1, 2, -7, 4, 9)
	seeds := learn(t, &meansSolver{}, Settings{Search: Search{C0: []float64{8}, Folds: 2}}, examples[:4])
	a, b := seeds.Fork([]plugin.Solver{&meansSolver{}}), seeds.Fork([]plugin.Solver{&meansSolver{}})
	a.Keep(check.Must(a.Try(t.Context(), examples[4]))(t))
	b.Keep(check.Must(b.Try(t.Context(), examples[5]))(t))
	mean, x := check.Must(Average(t.Context(), []*Learner{a, b}))(t), examples[6].Point
	check.Near(t, "f", mean.Judge(x).Decision, (a.Fit().Judge(x).Decision+b.Fit().Judge(x).Decision)/2, 1e-12)
	check.Near(t, "a seed's α", mean.Alpha(0), 8.0/5, 1e-12)
	check.Near(t, "one chain's α", mean.Alpha(5), 4.0/5, 1e-12)
}

func TestPairForms(t *testing.T) {
	for form, want := range map[string][]float32{
		PairDifference: {-3, 1}, PairAbsolute: {3, 1}, PairProduct: {0, 20}, PairCosine: {0.8}, PairConcat: {3, 4, 0, 5},
	} {
		if got := pairForms[form]([]float32{3, 4}, []float32{0, 5}); !slices.Equal(got, want) {
			t.Errorf("%s: got %v", form, got)
		}
	}
}

func TestAStandardisedBlockIsCentredAndAsLongAsItsWeight(t *testing.T) {
	for how, ratio := range map[Standardize]float64{StandardizeBlock: -200, StandardizeCoordinates: -1} {
		s := Shape{Weight: 3}
		s.standardize(how, [][]float32{{1, 100, 7}, {3, 500, 7}})
		got := s.appendShaped(nil, []float32{3, 100, 7})
		check.Near(t, "the length", math.Sqrt(numeric.Dot(got, got)), 3, 1e-6)
		check.Near(t, "the coordinates' ratio", float64(got[1]/got[0]), ratio, 1e-4)
		check.Near(t, "the constant coordinate", float64(got[2]), 0, 0)
	}
}

func TestThePlaneShowsTheDecisionAndTheWidestOtherDirection(t *testing.T) {
	// The classes differ along the first axis, and spread more along the second than the third.
	space := NewSpace(linear)
	var examples []Example
	for i := range 8 {
		vector := []float32{float32(2*(i&1) - 1), float32(3 * (i&2 - 1)), float32(i&4/2-1) / 2}
		point := check.Must(space.Add(t.Context(), []plugin.Point{{Item: plugin.Item{Text: fmt.Sprint(i)}, Vector: vector}}))(t)[0]
		examples = append(examples, Example{Point: point, Label: i & 1})
	}
	points := learn(t, &meansSolver{}, Settings{Search: Search{C: 0.25, Folds: 2}}, examples).Fit().Plane().Points
	up := math.Copysign(1, float64(points[2].Y))
	for i, e := range examples {
		check.Near(t, "across", float64(points[i].X), 2*float64(e.Vector[0]), 1e-6)
		check.Near(t, "up", up*float64(points[i].Y), float64(e.Vector[1]), 1e-5)
	}
}
