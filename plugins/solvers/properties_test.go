package solvers

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/linalg"
)

// kktViolation returns how far a solution is from its KKT conditions, in the units of f, where f(i) is the decision
// value at point i. The solver must have its default options.
func kktViolation(name string, p plugin.Problem, s plugin.Solution, f func(i int) float64) float64 {
	if name == "ridge" || name == "gp" {
		return ridgeViolation(p, s, f)
	}
	const epsilon, nu = 0.1, 0.5
	worst := 0.0
	excess := floats.Sum(s.Weights)
	for i, w := range s.Weights {
		// It would pay to raise w while the residual is above riseAbove, and to lower it while below fallBelow.
		residual := p.Targets[i] - f(i)
		low, high := -p.Bounds[i], p.Bounds[i]
		var riseAbove, fallBelow float64
		switch name {
		case "svm":
			low = min(0, p.Targets[i]*p.Bounds[i])
			high = max(0, p.Targets[i]*p.Bounds[i])
		case "svr":
			riseAbove = math.Copysign(epsilon, w+1e-12)
			fallBelow = math.Copysign(epsilon, w-1e-12)
		case "one-class":
			residual = -f(i)
			low, high = 0, 1
			excess -= nu
		}

		slack := 1e-7 * (high - low)
		switch {
		case w < low || w > high:
			return math.Inf(1)
		case w < high-slack && residual > riseAbove:
			worst = max(worst, residual-riseAbove)
		case w > low+slack && residual < fallBelow:
			worst = max(worst, fallBelow-residual)
		}
	}
	return max(worst, 1e6*math.Abs(excess))
}

// ridgeViolation returns the largest error in yᵢ − f(xᵢ) = wᵢ/(2Cᵢ).
func ridgeViolation(p plugin.Problem, s plugin.Solution, f func(i int) float64) float64 {
	worst := 0.0
	for i, w := range s.Weights {
		residual := p.Targets[i] - f(i)
		worst = max(worst, math.Abs(residual-w/(2*p.Bounds[i])))
	}
	return worst
}

func TestSolutionsMeetTheKKTConditionsWarmAndColdOnBothForms(t *testing.T) {
	for _, name := range []string{"svm", "svr", "one-class", "ridge", "gp"} {
		for seed := range uint64(12) {
			rng := newRand(seed)
			x, y := blobs(rng, 4+rng.IntN(50), 1+rng.IntN(20))
			gram := gramOf(t, "linear", "{}", x)
			cold := randomProblem(rng, name, y, math.Pow(10, float64(seed%4)-3))
			warm := cold
			for range y {
				warm.Start = append(warm.Start, 3*rng.NormFloat64())
			}

			exact := onGram(t, name, "{}", gram)
			want := solve(t, exact, cold).Objective
			forms := map[string]plugin.RemoteSolver{"Gram matrix": exact, "features": onFeatures(t, name, x)}
			for form, s := range forms {
				for start, p := range map[string]plugin.Problem{"cold": cold, "warm": warm} {
					what := fmt.Sprintf("%s, seed %d, %s, %s", name, seed, form, start)
					got := solve(t, s, p)
					f := func(i int) float64 { return decision(gram, got, i) }
					check.Near(t, what+": the violation", kktViolation(name, p, got, f), 0, 1e-3)
					check.Near(t, what+": the objective", got.Objective, want, 1e-5*max(1e-1, math.Abs(want)))
				}
			}
		}
	}
}

func TestMoreRowsThanAWorkingSetHoldsStillConverge(t *testing.T) {
	const width = 8
	for _, name := range []string{"svm", "svr", "one-class"} {
		rng := newRand(1)
		x, y := blobs(rng, 6*maxWorkingSet, width)
		p := randomProblem(rng, name, y, 0.1)
		got := solve(t, onFeatures(t, name, x), p)

		primal := make([]float64, width)
		for i, w := range got.Weights {
			linalg.AddScaled(primal, w, x[i])
		}
		f := func(i int) float64 { return linalg.DotMixed(primal, x[i]) + got.Bias }
		check.Near(t, name+": the violation", kktViolation(name, p, got, f), 0, 1e-3)
		wantStop(t, name, got, plugin.StopConverged)
	}
}

func TestFalkonApproachesRidgeAsLandmarksAreAdded(t *testing.T) {
	rng := newRand(1)
	x, y := blobs(rng, 120, 3)
	gram := gramOf(t, "rbf", "{}", x)
	p := randomProblem(rng, "ridge", y, 2)
	exact := solve(t, onGram(t, "ridge", "{}", gram), p)
	p.Follows = true
	series := []plugin.Problem{newProblem(p.Targets, 0.1), p}

	lastError := math.Inf(1)
	for _, m := range []int{4, 16, 48, 120} {
		s, rows := onLandmarks(t, gram, m)
		cold := solve(t, s, p)
		warm := check.Must(s.Solve(t.Context(), series))(t)[1]
		var meanError float64
		for i, row := range rows {
			value := linalg.DotMixed(cold.Primal, row)
			meanError += math.Abs(value-decision(gram, exact, i)) / float64(len(rows))
			check.Near(t, "the warm value", linalg.DotMixed(warm.Primal, row), value, 1e-3)
		}

		what := fmt.Sprintf("falkon with %d landmarks", m)
		wantStop(t, what, cold, plugin.StopConverged)
		if !(meanError < lastError) {
			t.Errorf("%s has the error %g, want less than %g", what, meanError, lastError)
		}
		if cold.Objective < exact.Objective*(1-1e-6) {
			t.Errorf("%s has the objective %g, want at least ridge's %g", what, cold.Objective, exact.Objective)
		}
		lastError = meanError
	}
	check.Near(t, "the last error", lastError, 0, 1e-4)
}

func TestVarianceIsTheSameOnBothForms(t *testing.T) {
	// The solver holds 12 points, of which the problem has 10. The query is a 13th.
	for _, width := range []int{3, 30} { // The first uses the primal system, and the second the dual.
		rng := newRand(1)
		x, y := blobs(rng, 13, width)
		gram := gramOf(t, "linear", "{}", x)
		p := randomProblem(rng, "gp", y[:10], 1)
		query := make([]float64, width)
		linalg.AddScaled(query, 1, x[12])

		want := check.Must(onGram(t, "gp", "{}", gram[:12]).Variance(t.Context(), p, gram[12:]))(t)[0]
		got := check.Must(onFeatures(t, "gp", x[:12]).Variance(t.Context(), p, [][]float64{query}))(t)[0]
		check.Near(t, "the variance on features", got, want, 1e-9)
		if want <= 0 {
			t.Errorf("got the variance %g, want a positive one", want)
		}
		if prior := gram[12][12]; want >= prior {
			t.Errorf("got the variance %g, want less than the prior's %g", want, prior)
		}
	}
}

// duplicatesAndContradictions returns ten points three times over. The last five have the opposite targets.
func duplicatesAndContradictions() (x [][]float32, y []float64) {
	x, y = blobs(newRand(1), 10, 2)
	x = slices.Repeat(x, 3)
	y = slices.Repeat(y, 3)
	floats.Scale(-1, y[25:])
	return x, y
}

func TestNoSolverHangsOnAHugeCWithDuplicatesAndContradictions(t *testing.T) {
	x, y := duplicatesAndContradictions()
	p := newProblem(y, 1e10/float64(len(y)))
	linear := gramOf(t, "linear", "{}", x)
	rbf := gramOf(t, "rbf", "{}", x)
	stops := []plugin.Stop{plugin.StopConverged, plugin.StopIterationLimit, plugin.StopJittered}

	for _, c := range Components() {
		var forms []plugin.RemoteSolver
		if c.Name == "falkon" {
			onLinear, _ := onLandmarks(t, linear, len(x))
			onRBF, _ := onLandmarks(t, rbf, len(x))
			forms = append(forms, onLinear, onRBF)
		} else {
			forms = append(forms, onGram(t, c.Name, "{}", linear), onGram(t, c.Name, "{}", rbf))
			forms = append(forms, onFeatures(t, c.Name, x))
		}
		for _, s := range forms {
			got := solve(t, s, p) // The client refuses a solution that is not finite.
			if !slices.Contains(stops, got.Stop) {
				t.Errorf("%s stopped as %q, want one of %q", c.Name, got.Stop, stops)
			}
		}
	}
}

func TestRidgeSaysWhenItsSystemWasSingular(t *testing.T) {
	x, y := duplicatesAndContradictions()
	s := onGram(t, "ridge", "{}", gramOf(t, "linear", "{}", x))
	wantStop(t, "a singular system", solve(t, s, newProblem(y, 1e30)), plugin.StopJittered)
}

func TestConformance(t *testing.T) {
	for _, c := range Components() {
		plugintest.New(t, Components()...).Check(plugin.KindSolver, c.Name, "{}", plugin.Env{})
	}
}
