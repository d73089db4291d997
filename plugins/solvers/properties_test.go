package solvers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

// onFeatures opens a solver with x as its rows.
func onFeatures(t *testing.T, name string, x [][]float32) *plugin.Remote {
	t.Helper()
	s := plugintest.New(t, Components()...).Open(plugin.KindSolver, name, "{}", plugin.Env{})
	check.OK(t, s.ExtendFeatures(t.Context(), 0, x))
	return s
}

// onLandmarks opens falkon with the first m points of a Gram matrix as landmarks.
func onLandmarks(t *testing.T, gram [][]float64, m int) (*plugin.Remote, [][]float32) {
	t.Helper()
	rows := make([][]float32, len(gram))
	for i := range rows {
		for j := range m {
			rows[i] = append(rows[i], float32(gram[max(i, j)][min(i, j)]))
		}
	}
	s := onFeatures(t, "falkon", rows)
	check.OK(t, s.Extend(t.Context(), 0, gram[:m]))
	return s, rows
}

// problemFor draws targets that suit a solver, and bounds of about c.
func problemFor(rng *rand.Rand, name string, y []float64, c float64) plugin.Problem {
	p := whole(slices.Clone(y), c)
	for i := range y {
		if p.Bounds[i] *= 0.5 + rng.Float64(); name == "one-class" {
			p.Targets[i] = 1
		} else if name != "svm" {
			p.Targets[i] += rng.NormFloat64() / 2
		}
	}
	return p
}

// violation returns how far a solution is from its KKT conditions, in the units of f.
func violation(name string, p plugin.Problem, s plugin.Solution, f func(i int) float64) (worst float64) {
	total := floats.Sum(s.Weights)
	for i, w := range s.Weights {
		// w may rise only while the residual is above up, and fall only while it is below down.
		residual, low, high, up, down := p.Targets[i]-f(i), -p.Bounds[i], p.Bounds[i], 0.0, 0.0
		switch name {
		case "svm":
			low, high = min(0, p.Targets[i]*p.Bounds[i]), max(0, p.Targets[i]*p.Bounds[i])
		case "svr":
			up, down = math.Copysign(0.1, w+1e-12), math.Copysign(0.1, w-1e-12)
		case "one-class":
			residual, low, high, total = -f(i), 0, 1, total-0.5
		default:
			worst, total = max(worst, math.Abs(residual-w/(2*p.Bounds[i]))), 0
			continue
		}
		if slack := 1e-7 * (high - low); w < low || w > high {
			return math.Inf(1)
		} else if w < high-slack && residual > up {
			worst = max(worst, residual-up)
		} else if w > low+slack && residual < down {
			worst = max(worst, down-residual)
		}
	}
	return max(worst, 1e6*math.Abs(total))
}

func TestSolutionsMeetTheKKTConditionsWarmAndColdOnBothForms(t *testing.T) {
	for _, name := range []string{"svm", "svr", "one-class", "ridge", "gp"} {
		for seed := range uint64(12) {
			rng := rand.New(rand.NewPCG(seed, 0))
			x, y := blobs(rng, 4+rng.IntN(50), 1+rng.IntN(20))
			exact, gram := holding(t, name, "{}", "linear", "{}", x)
			p := problemFor(rng, name, y, math.Pow(10, float64(seed%4)-3))
			first := solve(t, exact, p)
			for form, s := range map[string]*plugin.Remote{"Gram matrix": exact, "features": onFeatures(t, name, x)} {
				for range 2 {
					got, what := solve(t, s, p), fmt.Sprintf("%s, seed %d, %s, warm %t", name, seed, form, p.Start != nil)
					check.Near(t, what+": the violation", violation(name, p, got, func(i int) float64 { return decision(gram, got, i) }), 0, 1e-3)
					check.Near(t, what+": the objective", got.Objective, first.Objective, 1e-5*max(1e-1, math.Abs(first.Objective)))
					if p.Start != nil {
						p.Start = nil
						break
					}
					for range y {
						p.Start = append(p.Start, 3*rng.NormFloat64())
					}
				}
			}
		}
	}
}

func TestMoreRowsThanABlockHoldsStillConverge(t *testing.T) {
	for _, name := range []string{"svm", "svr", "one-class"} {
		rng := rand.New(rand.NewPCG(1, 0))
		x, y := blobs(rng, 6*blockPoints, 8)
		p := problemFor(rng, name, y, 0.1)
		got, primal := solve(t, onFeatures(t, name, x), p), make([]float64, 8)
		for i, w := range got.Weights {
			numeric.AddWide(primal, w, x[i])
		}
		check.Near(t, name+": the violation", violation(name, p, got, func(i int) float64 { return numeric.DotWide(primal, x[i]) + got.Bias }), 0, 1e-3)
		if got.Stop != plugin.StopConverged {
			t.Errorf("%s: %s", name, got.Stop)
		}
	}
}

func TestFalkonApproachesRidgeAsLandmarksAreAdded(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	x, y := blobs(rng, 120, 3)
	ridge, gram := holding(t, "ridge", "{}", "rbf", "{}", x)
	p := problemFor(rng, "ridge", y, 2)
	want, last := solve(t, ridge, p), math.Inf(1)
	for _, m := range []int{4, 16, 48, 120} {
		s, rows := onLandmarks(t, gram, m)
		other := whole(p.Targets, 0.1)
		p.Follows = true
		cold, warm := solve(t, s, p), check.Must(s.Solve(t.Context(), []plugin.Problem{other, p}))(t)[1]
		var off float64
		for i, row := range rows {
			off += math.Abs(numeric.DotWide(cold.Primal, row)-decision(gram, want, i)) / float64(len(rows))
			check.Near(t, "the warm value", numeric.DotWide(warm.Primal, row), numeric.DotWide(cold.Primal, row), 1e-3)
		}
		if !(off < last) || cold.Stop != plugin.StopConverged || cold.Objective < want.Objective*(1-1e-6) {
			t.Errorf("%d landmarks: off by %g after %g; %s at %g", m, off, last, cold.Stop, cold.Objective)
		}
		last = off
	}
	check.Near(t, "the last error", last, 0, 1e-4)
}

func TestVarianceIsTheSameOnBothForms(t *testing.T) {
	for _, width := range []int{3, 30} { // fewer features than rows, and more
		rng := rand.New(rand.NewPCG(1, 0))
		x, y := blobs(rng, 13, width)
		exact, _ := holding(t, "gp", "{}", "linear", "{}", x[:12])
		_, gram := holding(t, "gp", "{}", "linear", "{}", x)
		p, query := problemFor(rng, "gp", y[:10], 1), make([]float64, width)
		numeric.AddWide(query, 1, x[12])
		want := check.Must(exact.Variance(t.Context(), p, gram[12:]))(t)[0]
		check.Near(t, "the variance", check.Must(onFeatures(t, "gp", x[:12]).Variance(t.Context(), p, [][]float64{query}))(t)[0], want, 1e-9)
		if want <= 0 || want >= gram[12][12] {
			t.Errorf("the variance is %g, and was %g before the data", want, gram[12][12])
		}
	}
}

func TestNoSolverHangsOnAHugeCWithDuplicatesAndContradictions(t *testing.T) {
	x, y := blobs(rand.New(rand.NewPCG(1, 0)), 10, 2)
	x, y = slices.Repeat(x, 3), slices.Repeat(y, 3)
	floats.Scale(-1, y[25:])
	p := whole(y, 1e10/float64(len(y)))
	for _, c := range Components() {
		var forms []*plugin.Remote
		for _, kernel := range []string{"linear", "rbf"} {
			s, gram := holding(t, c.Name, "{}", kernel, "{}", x)
			if c.Name == "falkon" {
				s, _ = onLandmarks(t, gram, len(x))
			}
			forms = append(forms, s)
		}
		if c.Name != "falkon" {
			forms = append(forms, onFeatures(t, c.Name, x))
		}
		for _, s := range forms {
			// The client refuses a solution that is not finite.
			if got := solve(t, s, p); !slices.Contains([]plugin.Stop{plugin.StopConverged, plugin.StopIterationLimit, plugin.StopJittered}, got.Stop) {
				t.Errorf("%s stopped as %q", c.Name, got.Stop)
			}
		}
	}
	s, _ := holding(t, "ridge", "{}", "linear", "{}", x)
	if got := solve(t, s, whole(y, 1e30)); got.Stop != plugin.StopJittered {
		t.Errorf("a singular system stopped as %q", got.Stop)
	}
}

func TestConformance(t *testing.T) {
	for _, c := range Components() {
		plugintest.New(t, Components()...).Check(plugin.KindSolver, c.Name, "{}", plugin.Env{})
	}
}
