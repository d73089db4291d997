package machine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestBalancedClassesHaveTheSameTotalWeight(t *testing.T) {
	examples := onALine(t, newLinearCache(), -1, 1, 2, 3)
	f := learn(t, &meansSolver{}, Settings{Balanced: true, Search: Search{C: 2, Folds: 2}}, examples).Fit()
	check.Near(t, "the lone point's α", f.Alpha(0), 4, 1e-12)
	check.Near(t, "the other class's α", f.Alpha(1)+f.Alpha(2)+f.Alpha(3), 4, 1e-12)
	check.Near(t, "the entropy", f.Stats().Entropy, math.Log(2)/2+math.Log(6)/2, 1e-12)
}

func TestARejectedTryLeavesNoTrace(t *testing.T) {
	cache := newLinearCache()
	solver := &meansSolver{}
	l := learn(t, solver, Settings{Search: Search{C: 1, Folds: 2}}, onALine(t, cache, -1, 2))
	before := l.Fit()
	proposals := onALine(t, cache, 7, 3)

	check.Must(l.Try(t.Context(), proposals[0]))(t)
	check.Equal(t, "the learner's fit after a try", l.Fit(), before)
	check.Equal(t, "its examples", len(before.Examples), 2)
	cache.Forget(proposals[0].Point)

	l.Keep(check.Must(l.Try(t.Context(), proposals[1]))(t))
	wantSlice(t, "the solver's Gram matrix", slices.Concat(solver.gram...), 1, -2, 4, -3, 6, 9)
	wantSlice(t, "the refit's start", solver.lastBatch()[0].Start, -1, 1, 0)
	check.Near(t, "f(2)", l.Fit().Predict(before.Examples[1].Point).Decision, 2*(1+2+3), 1e-12)
}

func TestAPointsAlphaIsSummedOverItsProblemsAndOnlyThoseAreRefitted(t *testing.T) {
	for oneVsOne, problemsPerClass := range map[bool]int{false: 3, true: 2} {
		t.Run(fmt.Sprint("one-vs-one ", oneVsOne), func(t *testing.T) {
			examples := onALine(t, newLinearCache(), -1, 1, 5, 6)
			examples[2].Label = 2
			examples[3].Label = 2
			solver := &meansSolver{}
			settings := Settings{Scheme: Scheme{Classes: 3, OneVsOne: oneVsOne}, Search: Search{C: 1, Folds: 2}}
			l := learn(t, solver, settings, examples[:3])

			f := check.Must(l.Try(t.Context(), examples[3]))(t)
			check.Equal(t, "the refitted problems", len(solver.lastBatch()), problemsPerClass)
			check.Equal(t, "an old example's α", f.Alpha(0), float64(problemsPerClass))
			check.Equal(t, "the new example's α", f.Alpha(3), float64(problemsPerClass))
		})
	}
}

// positivesSolver gives weight only to a problem's positive points.
type positivesSolver struct{ meansSolver }

func (s *positivesSolver) Solve(ctx context.Context, problems []contract.Problem) ([]contract.Solution, error) {
	solutions, err := s.meansSolver.Solve(ctx, problems)
	for _, solution := range solutions {
		for i, w := range solution.Weights {
			solution.Weights[i] = max(0, w)
		}
	}
	return solutions, err
}

// learnThreeLabels returns a learner of four examples with the labels 0, 1, 2 and 1, and a fifth example with 2.
func learnThreeLabels(t *testing.T, solver contract.Solver) (*Learner, Example) {
	t.Helper()
	examples := onALine(t, newLinearCache(), -1, 1, 5, 2, 6)
	examples[2].Label = 2
	examples[4].Label = 2
	settings := fixedC
	settings.Classes = 3
	return learn(t, solver, settings, examples[:4]), examples[4]
}

func TestAFitOfManyProblemsKeepsOnlyTheirSupportAndStartsFromIt(t *testing.T) {
	solver := &positivesSolver{}
	l, next := learnThreeLabels(t, solver)
	wantSlice(t, "the second problem's rows", l.Fit().expansions[1].Rows, 1, 3)
	check.Equal(t, "the plane's examples", l.Fit().Plane().Total, 4)

	check.Must(l.Try(t.Context(), next))(t)
	wantSlice(t, "the refit's start", solver.lastBatch()[1].Start, 0, 1, 0, 1, 0)
}
