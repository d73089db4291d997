package solvers

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/plugins/kernels"
)

// holding opens a solver, and gives it the Gram matrix of x under a kernel.
func holding(t *testing.T, solver, options, kernel, kernelOptions string, x [][]float32) (*plugin.Remote, [][]float64) {
	t.Helper()
	bench := plugintest.New(t, append(Components(), kernels.Components()...)...)
	points := make([]plugin.Point, len(x))
	for i := range x {
		points[i].Vector = x[i]
	}
	rows := check.Must(bench.Fitted(plugin.KindKernel, kernel, kernelOptions, points).Gram(t.Context(), plugin.Block{Rows: points, Triangle: true}))(t)
	s := bench.Open(plugin.KindSolver, solver, options, plugin.Env{})
	check.OK(t, s.Extend(t.Context(), 0, rows))
	return s, rows
}

func whole(y []float64, c float64) plugin.Problem {
	p := plugin.Problem{Targets: y, Bounds: slices.Repeat([]float64{c}, len(y))}
	for i := range y {
		p.Rows = append(p.Rows, i)
	}
	return p
}

func solve(t *testing.T, s plugin.Solver, p plugin.Problem) plugin.Solution {
	t.Helper()
	return check.Must(s.Solve(t.Context(), []plugin.Problem{p}))(t)[0]
}

// decision returns f at point i, given the lower triangle of the Gram matrix.
func decision(gram [][]float64, s plugin.Solution, i int) float64 {
	f := s.Bias
	for j, w := range s.Weights {
		f += w * gram[max(i, j)][min(i, j)]
	}
	return f
}

// blobs draws two overlapping classes.
func blobs(rng *rand.Rand, n, width int) (x [][]float32, y []float64) {
	for i := range n {
		y, x = append(y, float64(2*(i%2)-1)), append(x, make([]float32, width))
		for j := range width {
			x[i][j] = float32(rng.NormFloat64() + y[i]/2)
		}
	}
	return x, y
}

func TestSVMReachesLIBSVMsObjective(t *testing.T) {
	var reference struct {
		Sets []struct {
			Name  string
			Rows  int
			X     [][]float32
			Y     []float64
			Cases []struct {
				Kernel              string
				C, Gamma, Objective float64
			}
		}
	}
	check.OK(t, json.Unmarshal(check.Must(os.ReadFile("testdata/libsvm.json"))(t), &reference))
	for _, set := range reference.Sets {
		t.Run(set.Name, func(t *testing.T) {
			t.Parallel()
			x, y := set.X, set.Y
			if x == nil {
				file := check.Must(os.Open(check.Data(t, "libsvm/"+set.Name)))(t)
				defer func() { _ = file.Close() }()
				v := check.Must(dataset.ReadVectors(file, 0))(t)
				x = v.Rows[:set.Rows]
				largest := slices.Max(v.Targets[:set.Rows])
				for _, target := range v.Targets[:set.Rows] {
					y = append(y, math.Copysign(1, target-largest))
				}
			}
			var s *plugin.Remote
			var last plugin.Solution
			worst := 0.0
			for i, c := range set.Cases {
				if i == 0 || c.Kernel != set.Cases[i-1].Kernel {
					options := map[string]string{"linear": "{}", "rbf": fmt.Sprintf(`{"gamma": %g}`, c.Gamma)}[c.Kernel]
					s, _ = holding(t, "svm", "{}", c.Kernel, options, x)
				}
				compare := func(name string, start []float64) plugin.Solution {
					p := whole(y, c.C)
					p.Start = start
					got := solve(t, s, p)
					check.Near(t, fmt.Sprintf("%s, C = %g, %s: objective", c.Kernel, c.C, name), got.Objective, c.Objective, 1e-4*c.Objective)
					worst = max(worst, math.Abs(got.Objective/c.Objective-1))
					return got
				}
				// As in a search, one start had another C; as in a chain, one lacks the last points.
				if i > 0 {
					compare("from another C", last.Weights)
				}
				last = compare("cold", nil)
				fewer := whole(y[:len(y)-5], c.C)
				fewer.Start = last.Weights[:len(y)-5]
				compare("from fewer points", append(solve(t, s, fewer).Weights, 0, 0, 0, 0, 0))
			}
			t.Logf("largest relative difference %.1e", worst)
		})
	}
}

func TestSVMSaysWhenItStopsEarly(t *testing.T) {
	x, y := blobs(rand.New(rand.NewPCG(1, 0)), 50, 3)
	s, _ := holding(t, "svm", `{"max_iterations": 3}`, "rbf", "{}", x)
	if got := solve(t, s, whole(y, 10)); got.Stop != plugin.StopIterationLimit || got.Iterations != 3 || got.Gap < 0.1 {
		t.Errorf("got %s after %d iterations with gap %g", got.Stop, got.Iterations, got.Gap)
	}
}

func TestSVMHasASoundBiasWhenEveryAlphaIsAtItsBound(t *testing.T) {
	// Any bias near ±1 is optimal here, and the outlier would pull the interval's middle past 1.
	x, y := [][]float32{{-1}, {-2}, {-1.5}, {1}, {2}, {6}}, []float64{-1, -1, -1, 1, 1, 1}
	s, gram := holding(t, "svm", "{}", "linear", "{}", x)
	got := solve(t, s, whole(y, 1e-6))
	for i := range x {
		if y[i]*decision(gram, got, i) <= 0 {
			t.Errorf("point %d is misclassified", i)
		}
	}
}

func TestTruncatedGramMatrixEqualsAFreshOne(t *testing.T) {
	x, y := blobs(rand.New(rand.NewPCG(2, 0)), 30, 3)
	other, _ := blobs(rand.New(rand.NewPCG(3, 0)), 12, 3)
	fresh, rows := holding(t, "svm", "{}", "linear", "{}", x)
	reused, _ := holding(t, "svm", "{}", "linear", "{}", append(slices.Clone(x[:20]), other...))
	check.OK(t, reused.Extend(t.Context(), 20, rows[20:]))
	if a, b := solve(t, fresh, whole(y, 1)), solve(t, reused, whole(y, 1)); !slices.Equal(a.Weights, b.Weights) {
		t.Error("the solutions differ")
	}
}

func TestSVMRefusesMalformedProblems(t *testing.T) {
	s, _ := holding(t, "svm", "{}", "linear", "{}", [][]float32{{1}, {2}})
	for want, p := range map[string]plugin.Problem{
		"both classes":     whole([]float64{1, 1}, 1),
		"neither +1 nor":   whole([]float64{1, 0.5}, 1),
		"positive number":  whole([]float64{1, -1}, math.NaN()),
		"not among the 2":  whole([]float64{1, -1, 1}, 1),
		"differ in length": {Rows: []int{0, 1}},
	} {
		_, err := s.Solve(t.Context(), []plugin.Problem{p})
		check.Fails(t, err, want)
	}
	check.Fails(t, s.Extend(t.Context(), 3, nil), "cannot keep 3 of 2")
}
