package kernels

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// nameAndOptions splits a kernel that is written as in a spec, but in JSON.
func nameAndOptions(t *testing.T, kernel string) (name, options string) {
	t.Helper()
	var keys map[string]any
	check.OK(t, json.Unmarshal([]byte(kernel), &keys))
	name = keys["plugin"].(string)
	delete(keys, "plugin")
	return name, string(check.Must(json.Marshal(keys))(t))
}

// gramOf fits a kernel to the first points, and returns its Gram matrix on all of them. It also checks that a matrix
// which grows by rows has the very same values.
func gramOf(t *testing.T, kernel string, points []plugin.Point, fitted int) *mat.Dense {
	t.Helper()
	name, options := nameAndOptions(t, kernel)
	k := plugintest.New(t, Components()...).FittedKernel(name, options, points[:fitted])
	gram := mat.NewDense(len(points), len(points), nil)
	for i, row := range check.Must(k.Gram(t.Context(), plugin.Block{Rows: points, Columns: points}))(t) {
		gram.SetRow(i, row)
	}

	triangle := plugin.Block{Rows: points[2:], Columns: points[:2], Triangle: true}
	for i, row := range check.Must(k.Gram(t.Context(), triangle))(t) {
		for j, value := range row {
			check.Near(t, kernel+" in a triangle", value, gram.At(2+i, j), 0)
		}
	}
	return gram
}

// randomPoints draws pairs of short texts, with normal vectors whose standard deviation is scale.
func randomPoints(rng *rand.Rand, n, width int, scale float64) []plugin.Point {
	vocabulary := strings.Fields("the a cat dog sat ran far über 映画")
	points := make([]plugin.Point, n)
	for i := range points {
		for range width {
			points[i].Vector = append(points[i].Vector, float32(scale*rng.NormFloat64()))
		}
		for range 1 + rng.IntN(5) {
			points[i].Text += vocabulary[rng.IntN(len(vocabulary))] + " "
		}
		points[i].Text2 = vocabulary[rng.IntN(len(vocabulary))]
	}
	return points
}

func relativeError(got, want mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(got, want)
	return mat.Norm(&difference, 2) / mat.Norm(want, 2)
}

func TestKernelsAgreeWithScikitLearn(t *testing.T) {
	var reference struct {
		Cases []struct {
			Kernel  json.RawMessage
			Vectors [][]float32
			Texts   []string
			Fitted  int
			Gram    [][]float64
		}
	}
	check.OK(t, json.Unmarshal(check.Must(os.ReadFile("testdata/kernels.json"))(t), &reference))
	if len(reference.Cases) < 20 {
		t.Fatalf("the reference has %d cases, want at least 20", len(reference.Cases))
	}
	for _, c := range reference.Cases {
		var points []plugin.Point
		for _, vector := range c.Vectors {
			points = append(points, plugin.Point{Vector: vector})
		}
		for _, text := range c.Texts {
			points = append(points, plugin.Point{Item: plugin.Item{Text: text}})
		}
		tolerance := 1e-11
		if strings.Contains(string(c.Kernel), "nystrom") {
			tolerance = 1e-6 // Features are float32.
		}

		got := gramOf(t, string(c.Kernel), points, c.Fitted)
		for i, row := range c.Gram {
			for j, want := range row {
				check.Near(t, fmt.Sprintf("%s at %d, %d", c.Kernel, i, j), got.At(i, j), want, tolerance*max(1, want))
			}
		}
	}
}

func TestEveryKernelIsSymmetricAndPositiveSemiDefinite(t *testing.T) {
	kernels := []string{
		`{"plugin": "matern", "nu": 0.3}`,
		`{"plugin": "matern", "nu": 7}`,
		`{"plugin": "laplace", "norm": "l1"}`,
		`{"plugin": "periodic", "period": 0.7, "length": 2}`,
		`{"plugin": "ntk", "depth": 5, "bias": 0.5}`,
		`{"plugin": "nystrom", "rank": 5, "kernel": {"plugin": "tfidf"}}`,
		`{"plugin": "product", "kernels": [
			{"plugin": "spectrum", "k": 2},
			{"plugin": "scale", "factor": 3, "kernel": {"plugin": "fourier"}}]}`,
	}
	for _, c := range Components() {
		kernels = append(kernels, fmt.Sprintf(`{"plugin": %q}`, c.Name))
	}
	for _, kernel := range kernels {
		for seed := range uint64(6) {
			// The points include a duplicate and the origin.
			rng := newRand(seed)
			points := randomPoints(rng, 24, 1+rng.IntN(12), math.Pow(10, float64(seed%3)-1))
			points[1] = points[0]
			clear(points[2].Vector)
			wantPositiveSemiDefinite(t, fmt.Sprintf("%s, seed %d", kernel, seed), gramOf(t, kernel, points, 16))
		}
	}
}

func wantPositiveSemiDefinite(t *testing.T, what string, gram *mat.Dense) {
	t.Helper()
	if !mat.Equal(gram, gram.T()) {
		t.Fatalf("%s: got a matrix that is not symmetric, want one that is", what)
	}
	n, _ := gram.Dims()
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, gram.RawMatrix().Data), false) {
		t.Fatalf("%s: the eigenvalues cannot be computed", what)
	}
	values := eigen.Values(nil)
	smallest, largest := values[0], values[n-1]
	if !(smallest > -1e-9*largest) {
		t.Errorf("%s: got eigenvalues from %g to %g, want none below 0", what, smallest, largest)
	}
}

func TestApproximationsImproveWithTheirRank(t *testing.T) {
	points := randomPoints(newRand(1), 64, 3, 1)
	const parts = `"kernels": [
		{"plugin": "scale", "factor": 4, "kernel": {"plugin": "rbf", "gamma": 2}},
		{"plugin": "laplace"}]`
	for _, test := range []struct {
		name     string
		ranks    []int
		maxError float64
		inner    []string
	}{
		{"nystrom", []int{2, 8, 24, 64}, 1e-4, []string{`"rbf"`, `"ntk"`, `"spectrum"`, `"sum", ` + parts}},
		{"fourier", []int{16, 256, 8192}, 0.1, []string{
			`"rbf"`, `"laplace"`, `"laplace", "norm": "l1"`, `"matern", "nu": 0.8`, `"matern", "nu": 2.5`,
			`"periodic"`, `"periodic", "period": 1.5, "length": 2`, `"sum", ` + parts, `"product", ` + parts,
		}},
	} {
		for _, inner := range test.inner {
			inner = `{"plugin": ` + inner + `}`
			exact := gramOf(t, inner, points, len(points))
			lastError := math.Inf(1)
			for _, rank := range test.ranks {
				kernel := fmt.Sprintf(`{"plugin": %q, "rank": %d, "kernel": %s}`, test.name, rank, inner)
				got := relativeError(gramOf(t, kernel, points, len(points)), exact)
				if !(got < lastError) {
					t.Errorf("%s: got the error %g, want less than the %g of a lower rank", kernel, got, lastError)
				}
				lastError = got
			}
			check.Near(t, test.name+" over "+inner+": the last error", lastError, 0, test.maxError)
		}
	}
}

func TestFourierRefusesAKernelThatItCannotApproximate(t *testing.T) {
	for _, inner := range []string{`{"plugin": "linear"}`, `{"plugin": "sum"}`} {
		options := `{"kernel": ` + inner + `}`
		err := plugintest.New(t, Components()...).Try(plugin.KindKernel, "fourier", options, plugin.Env{})
		check.Fails(t, err, "nystrom takes any kernel")
	}
}

func TestConformance(t *testing.T) {
	for _, c := range Components() {
		plugintest.New(t, Components()...).Check(plugin.KindKernel, c.Name, "{}", plugin.Env{})
	}
}

func TestWideVectorsGiveTheKernelOfTheirNarrowForm(t *testing.T) {
	kernels := []string{`{"plugin": "rbf", "gamma": "median"}`, `{"plugin": "laplace"}`, `{"plugin": "attention"}`}
	for _, scale := range []float64{1e-20, 1, 1e20} {
		// Point 1 is near point 0, and point 2 equals it. A difference of squares would lose their distances.
		narrow := randomPoints(newRand(1), 70, 200, scale)
		narrow[1].Vector = slices.Clone(narrow[0].Vector)
		narrow[1].Vector[0] *= 1.001
		narrow[2].Vector = narrow[0].Vector
		// Zeros make the vectors long enough for a matrix product.
		padded := slices.Clone(narrow)
		for i, p := range narrow {
			padded[i].Vector = slices.Concat(p.Vector[:100], make([]float32, 400), p.Vector[100:])
		}

		for _, kernel := range kernels {
			what := fmt.Sprintf("%s at the scale %g", kernel, scale)
			got := gramOf(t, kernel, padded, len(padded))
			want := gramOf(t, kernel, narrow, len(narrow))
			if !mat.EqualApprox(got, want, 2e-6) {
				t.Errorf("%s: got a relative error of %g, want each value within 2e-6", what, relativeError(got, want))
			}
			if !mat.Equal(got, got.T()) {
				t.Errorf("%s: got a matrix that is not symmetric, want one that is", what)
			}
			check.Near(t, what+": the value of two equal points", got.At(0, 2), got.At(0, 0), 0)
		}
	}
}

func TestPointsThatAKernelKeptGiveTheSameValues(t *testing.T) {
	const options = `{"kernels": [{"plugin": "linear"}, {"plugin": "spectrum"}]}`
	k := plugintest.New(t, Components()...).Kernel("sum", options, plugin.Env{})
	evaluate := func(b plugin.Block) [][]float64 { return check.Must(k.Gram(t.Context(), b))(t) }
	points := randomPoints(newRand(1), 400, 200, 1)
	keyed := slices.Clone(points)
	for i := range keyed {
		keyed[i].Key = uint64(i + 1)
	}

	// A block's columns are the points from first to middle, and its rows those from there to end. The larger blocks
	// go through a file.
	spans := []struct{ first, middle, end int }{{0, 0, 3}, {0, 3, 390}, {5, 390, 400}, {0, 9, 12}, {2, 300, 301}}
	for _, s := range spans {
		blockOf := func(points []plugin.Point) plugin.Block {
			return plugin.Block{Columns: points[s.first:s.middle], Rows: points[s.middle:s.end], Triangle: true}
		}
		got := evaluate(blockOf(keyed))
		alone := evaluate(plugin.Block{Rows: points[s.end-1 : s.end], Columns: points[s.first : s.first+1]})
		if want := evaluate(blockOf(points)); !reflect.DeepEqual(got, want) {
			t.Errorf("block %+v: got other values with keys, want the same as without", s)
		}
		check.Near(t, fmt.Sprintf("block %+v: the last row's first value", s), got[len(got)-1][0], alone[0][0], 0)
	}
}
