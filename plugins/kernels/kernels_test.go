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

// split takes a kernel as a spec would write it, in JSON.
func split(t *testing.T, kernel string) (name, options string) {
	t.Helper()
	var keys map[string]any
	check.OK(t, json.Unmarshal([]byte(kernel), &keys))
	name = keys["plugin"].(string)
	delete(keys, "plugin")
	return name, string(check.Must(json.Marshal(keys))(t))
}

// gram fits a kernel to the first points, and returns its matrix on all of them.
func gram(t *testing.T, kernel string, points []plugin.Point, fitted int) *mat.Dense {
	t.Helper()
	name, options := split(t, kernel)
	k := plugintest.New(t, Components()...).Fitted(plugin.KindKernel, name, options, points[:fitted])
	out := mat.NewDense(len(points), len(points), nil)
	for i, row := range check.Must(k.Gram(t.Context(), plugin.Block{Rows: points, Columns: points}))(t) {
		out.SetRow(i, row)
	}
	// A matrix that grows by rows must have the same bits.
	for i, row := range check.Must(k.Gram(t.Context(), plugin.Block{Rows: points[2:], Columns: points[:2], Triangle: true}))(t) {
		for j, value := range row {
			check.Near(t, kernel+" in a triangle", value, out.At(2+i, j), 0)
		}
	}
	return out
}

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
		t.Fatal("the reference is short of cases")
	}
	for _, c := range reference.Cases {
		var points []plugin.Point
		for _, v := range c.Vectors {
			points = append(points, plugin.Point{Vector: v})
		}
		for _, text := range c.Texts {
			points = append(points, plugin.Point{Item: plugin.Item{Text: text}})
		}
		got, tolerance := gram(t, string(c.Kernel), points, c.Fitted), 1e-11
		if strings.Contains(string(c.Kernel), "nystrom") {
			tolerance = 1e-6 // features are float32
		}
		for i, row := range c.Gram {
			for j, want := range row {
				check.Near(t, fmt.Sprintf("%s at %d, %d", c.Kernel, i, j), got.At(i, j), want, tolerance*max(1, want))
			}
		}
	}
}

func TestEveryKernelIsSymmetricAndPositiveSemiDefinite(t *testing.T) {
	kernels := []string{
		`{"plugin": "matern", "nu": 0.3}`, `{"plugin": "matern", "nu": 7}`, `{"plugin": "laplace", "norm": "l1"}`,
		`{"plugin": "periodic", "period": 0.7, "length": 2}`, `{"plugin": "ntk", "depth": 5, "bias": 0.5}`,
		`{"plugin": "nystrom", "rank": 5, "kernel": {"plugin": "tfidf"}}`,
		`{"plugin": "product", "kernels": [{"plugin": "spectrum", "k": 2}, {"plugin": "scale", "factor": 3, "kernel": {"plugin": "fourier"}}]}`,
	}
	for _, c := range Components() {
		kernels = append(kernels, fmt.Sprintf(`{"plugin": %q}`, c.Name))
	}
	for _, kernel := range kernels {
		for seed := range uint64(6) {
			rng := rand.New(rand.NewPCG(seed, 0))
			points := randomPoints(rng, 24, 1+rng.IntN(12), math.Pow(10, float64(seed%3)-1))
			points[1] = points[0]
			clear(points[2].Vector)
			k := gram(t, kernel, points, 16)
			var eigen mat.EigenSym
			if !mat.Equal(k, k.T()) || !eigen.Factorize(mat.NewSymDense(len(points), k.RawMatrix().Data), false) {
				t.Fatalf("%s, seed %d: not symmetric", kernel, seed)
			}
			if values := eigen.Values(nil); !(values[0] > -1e-9*values[len(values)-1]) {
				t.Errorf("%s, seed %d: the eigenvalues run from %g to %g", kernel, seed, values[0], values[len(values)-1])
			}
		}
	}
}

// finiteTangent returns the dot products of a random network's gradients at each of the inputs.
func finiteTangent(rng *rand.Rand, points []plugin.Point, depth, width int, beta float64) *mat.Dense {
	n := len(points)
	input := mat.NewDense(n, len(points[0].Vector), nil)
	input.Apply(func(i, j int, _ float64) float64 { return float64(points[i].Vector[j]) }, input)
	// Layer l turns inputs[l], which is already scaled, into outputs[l].
	inputs, weights, outputs := []*mat.Dense{input}, []*mat.Dense{}, []*mat.Dense{}
	scale := math.Sqrt(2 / float64(width))
	for l := range depth + 1 {
		_, in := inputs[l].Dims()
		out := map[bool]int{true: 1, false: width}[l == depth]
		w, bias, h, next := mat.NewDense(in, out, nil), make([]float64, out), &mat.Dense{}, &mat.Dense{}
		w.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, w)
		for j := range bias {
			bias[j] = beta * rng.NormFloat64()
		}
		h.Mul(inputs[l], w)
		h.Apply(func(_, j int, v float64) float64 { return v + bias[j] }, h)
		next.Apply(func(_, _ int, v float64) float64 { return scale * max(v, 0) }, h)
		inputs, weights, outputs = append(inputs, next), append(weights, w), append(outputs, h)
	}
	tangent, delta := mat.NewDense(n, n, nil), mat.NewDense(n, 1, nil)
	delta.Apply(func(int, int, float64) float64 { return 1 }, delta)
	for l := depth; l >= 0; l-- {
		var deltas, products, back mat.Dense
		deltas.Mul(delta, delta.T())
		products.Mul(inputs[l], inputs[l].T())
		tangent.Apply(func(i, j int, v float64) float64 { return v + deltas.At(i, j)*(products.At(i, j)+beta*beta) }, tangent)
		if back.Mul(delta, weights[l].T()); l > 0 {
			back.Apply(func(i, j int, v float64) float64 { return v * scale * max(0, math.Copysign(1, outputs[l-1].At(i, j))) }, &back)
		}
		delta = &back
	}
	return tangent
}

func relativeError(got, want mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(got, want)
	return mat.Norm(&difference, 2) / mat.Norm(want, 2)
}

func TestNTKIsTheLimitOfAWideNetwork(t *testing.T) {
	const networks, width = 24, 768
	rng := rand.New(rand.NewPCG(1, 0))
	points := randomPoints(rng, 5, 3, 1)
	for depth, beta := range map[int]float64{1: 0, 3: 0.7} {
		rng, mean := rand.New(rand.NewPCG(2, 0)), mat.NewDense(5, 5, nil)
		for range networks {
			mean.Add(mean, finiteTangent(rng, points, depth, width, beta))
		}
		mean.Scale(1.0/networks, mean)
		off := relativeError(mean, gram(t, fmt.Sprintf(`{"plugin": "ntk", "depth": %d, "bias": %g}`, depth, beta), points, 5))
		if t.Logf("depth %d: off by %.4f", depth, off); !(off < 0.04) {
			t.Error("that is too far")
		}
	}
}

func TestApproximationsImproveWithTheirRank(t *testing.T) {
	points := randomPoints(rand.New(rand.NewPCG(1, 0)), 64, 3, 1)
	both := `"kernels": [{"plugin": "scale", "factor": 4, "kernel": {"plugin": "rbf", "gamma": 2}}, {"plugin": "laplace"}]`
	for _, c := range []struct {
		outer  string
		ranks  []int
		within float64
		inner  []string
	}{
		{"nystrom", []int{2, 8, 24, 64}, 1e-4, []string{`"rbf"`, `"ntk"`, `"spectrum"`, `"sum", ` + both}},
		{"fourier", []int{16, 256, 8192}, 0.1, []string{
			`"rbf"`, `"laplace"`, `"laplace", "norm": "l1"`, `"matern", "nu": 0.8`, `"matern", "nu": 2.5`,
			`"periodic"`, `"periodic", "period": 1.5, "length": 2`, `"sum", ` + both, `"product", ` + both,
		}},
	} {
		for _, inner := range c.inner {
			inner = `{"plugin": ` + inner + `}`
			exact, last := gram(t, inner, points, len(points)), math.Inf(1)
			for _, rank := range c.ranks {
				off := relativeError(gram(t, fmt.Sprintf(`{"plugin": %q, "rank": %d, "kernel": %s}`, c.outer, rank, inner), points, len(points)), exact)
				if !(off < last) {
					t.Errorf("%s over %s: the error rose from %g to %g at rank %d", c.outer, inner, last, off, rank)
				}
				last = off
			}
			check.Near(t, c.outer+" over "+inner+": the last error", last, 0, c.within)
		}
	}
}

func TestFourierRefusesAKernelThatItCannotApproximate(t *testing.T) {
	for _, inner := range []string{`{"plugin": "linear"}`, `{"plugin": "sum"}`} {
		_, err := plugintest.New(t, Components()...).Try(plugin.KindKernel, "fourier", `{"kernel": `+inner+`}`, plugin.Env{})
		check.Fails(t, err, "nystrom takes any kernel")
	}
}

func TestConformance(t *testing.T) {
	for _, c := range Components() {
		plugintest.New(t, Components()...).Check(plugin.KindKernel, c.Name, "{}", plugin.Env{})
	}
}

func TestWideVectorsGiveTheKernelOfTheirNarrowForm(t *testing.T) {
	for _, scale := range []float64{1e-20, 1, 1e20} {
		narrow := randomPoints(rand.New(rand.NewPCG(1, 0)), 70, 200, scale)
		// Near and equal points must keep their distance, though a difference of squares would not.
		narrow[1].Vector, narrow[2].Vector = slices.Clone(narrow[0].Vector), narrow[0].Vector
		narrow[1].Vector[0] *= 1.001
		padded := slices.Clone(narrow)
		for i, p := range narrow {
			padded[i].Vector = slices.Concat(p.Vector[:100], make([]float32, 400), p.Vector[100:])
		}
		for _, kernel := range []string{`{"plugin": "rbf", "gamma": "median"}`, `{"plugin": "laplace"}`, `{"plugin": "attention"}`} {
			got, want := gram(t, kernel, padded, 70), gram(t, kernel, narrow, 70)
			if !mat.EqualApprox(got, want, 2e-6) || !mat.Equal(got, got.T()) || got.At(0, 2) != got.At(0, 0) {
				t.Errorf("%s differs at the scale %g", kernel, scale)
			}
		}
	}
}

func TestPointsThatAKernelKeptGiveTheSameValues(t *testing.T) {
	k := plugintest.New(t, Components()...).Open(plugin.KindKernel, "sum", `{"kernels": [{"plugin": "linear"}, {"plugin": "spectrum"}]}`, plugin.Env{})
	// The larger blocks go through a file.
	points := randomPoints(rand.New(rand.NewPCG(1, 0)), 400, 200, 1)
	keyed := slices.Clone(points)
	for i := range keyed {
		keyed[i].Key = uint64(i + 1)
	}
	for _, c := range [][3]int{{0, 0, 3}, {0, 3, 390}, {5, 390, 400}, {0, 9, 12}, {2, 300, 301}} {
		block := func(points []plugin.Point) [][]float64 {
			return check.Must(k.Gram(t.Context(), plugin.Block{Columns: points[c[0]:c[1]], Rows: points[c[1]:c[2]], Triangle: true}))(t)
		}
		got, last := block(keyed), points[c[2]-1:c[2]]
		alone := check.Must(k.Gram(t.Context(), plugin.Block{Rows: last, Columns: points[c[0]:][:1]}))(t)
		if !reflect.DeepEqual(got, block(points)) || got[len(got)-1][0] != alone[0][0] {
			t.Errorf("the block %v differs", c)
		}
	}
}
