package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestElementwiseKernelsMatchPlainGoAndStayInBounds(t *testing.T) {
	const nanIndex = 1
	a := []float32{-1e4, nanIndex: float32(math.NaN())}
	for x := float32(-85); x < 85; x += 0.0371 {
		a = append(a, x)
	}
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		b := randomVector(rng, len(a))
		for name, c := range map[string]struct{ kernel, reference elementwise[float32] }{
			"add":      {k.add, portable.add},
			"affine":   {k.affine, portable.affine},
			"multiply": {k.multiply, portable.multiply},
			"exp":      {k.exp, portable.exp},
			"gelu":     {k.gelu, portable.gelu},
			"swiGLU":   {k.swiGLU, portable.swiGLU},
			"quantize": {k.quantize, portable.quantize},
		} {
			for _, n := range []int{0, 1, 7, 8, 9, 24, 37, len(a)} {
				got := slices.Repeat([]float32{untouched}, n+lanes)
				want := slices.Clone(got)
				c.kernel(got[:n], a, b, 0.9, 0.3)
				c.reference(want[:n], a, b, 0.9, 0.3)
				for i := range got {
					same := nearlyEqual(got[i], want[i])
					if name == "quantize" {
						// Its results are integers, and no integer stands for NaN.
						same = math.Float32bits(got[i]) == math.Float32bits(want[i]) || i == nanIndex
					}
					if !same {
						t.Fatalf("%s of %d values: value %d is %v, want %v", name, n, i, got[i], want[i])
					}
				}
			}
		}
	})
}

func TestRoughKernelsStayNearPlainGo(t *testing.T) {
	x := []float32{-1e30, 100}
	for v := float32(-200); v < 20; v += 0.0137 {
		x = append(x, v)
	}
	eachImplementation(t, func(t *testing.T, k *kernels, _ *rand.Rand) {
		got, want := make([]float32, len(x)), make([]float32, len(x))
		k.roughExp2(got, x, x, 0.7, -100)
		portable.roughExp2(want, x, x, 0.7, -100)
		for i := range x {
			check.Near(t, "roughExp2", float64(got[i]), float64(want[i]), 1e-4*float64(want[i])+2e-38)
		}

		k.roughGELU(got, x, x, 0, 0)
		portable.gelu(want, x, x, 0, 0)
		for i := range x {
			check.Near(t, "roughGELU", float64(got[i]), float64(want[i]), 7e-4)
		}
	})
}

// A stored vector must be computed again exactly, on any CPU of the same architecture that has assembly kernels.
func TestWiderVectorsChangeNoBit(t *testing.T) {
	x := randomVector(newRand(), 16*4+16+8+3)
	results := func(k kernels) (all []float32) {
		for _, kernel := range []elementwise[float32]{k.exp, k.gelu, k.swiGLU, k.roughExp2, k.roughGELU} {
			out := make([]float32, len(x))
			kernel(out, x, x, 0.9, -5)
			all = append(all, out...)
		}
		return all
	}
	for _, k := range supported() {
		if k.name != portable.name && !slices.Equal(results(k), results(active)) {
			t.Errorf("%s and %s give different bits", k.name, active.name)
		}
	}
}

// nearlyEqual allows for a few roundings in float32, and takes NaN as equal to NaN.
func nearlyEqual(got, want float32) bool {
	if math.IsNaN(float64(want)) {
		return math.IsNaN(float64(got))
	}
	return within(got, float64(want), 5e-7*max(1, math.Abs(float64(want))))
}

func TestReductionsMatchPlainGo(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for n := 1; n < 80; n++ {
			// With values around −5 no result is near 0, and a maximum that wrongly starts from 0 is caught.
			x := randomVector(rng, n)
			portable.affine(x, x, x, 1, -5)
			for name, c := range map[string]struct{ kernel, reference reduction }{
				"sum":        {k.sum, portable.sum},
				"sumSquares": {k.sumSquares, portable.sumSquares},
				"max":        {k.max, portable.max},
				"maxAbs":     {k.maxAbs, portable.maxAbs},
			} {
				got, want := c.kernel(x), c.reference(x)
				if !within(got/want, 1, 1e-6) {
					t.Fatalf("%s of %d values is %v, want %v", name, n, got, want)
				}
			}
		}
	})
}

func TestSoftmaxSurvivesLargeInputs(t *testing.T) {
	x := []float32{2000, 2000 + 2*math.Ln2, -5000}
	check.Near(t, "LogSumExp", LogSumExp(x, 0.5), 1000+math.Log(3), 1e-4)
	Softmax(x, 0.5)
	check.Near(t, "the first probability", float64(x[0]), 1.0/3, 1e-4)
	check.Near(t, "the second probability", float64(x[1]), 2.0/3, 1e-4)
	check.Near(t, "the third probability", float64(x[2]), 0, 1e-30)
}

func TestExpIsGoodToItsLastBitsAtAnyPlace(t *testing.T) {
	x := []float64{0, 1e300, 2000}
	for v := -1400.0; v < 1400; v += 0.731 {
		x = append(x, v)
	}
	eachImplementation(t, func(t *testing.T, k *kernels, _ *rand.Rand) {
		got := make([]float64, len(x))
		k.exp64(got, x, x, -0.5, 0)
		for i, v := range x {
			alone := []float64{v}
			k.exp64(alone, alone, alone, -0.5, 0)
			check.Near(t, "exp alone", alone[0], got[i], 0)

			want := math.Exp(-v / 2)
			check.Near(t, "exp", got[i], want, (2+math.Abs(v)/100)*2e-16*want)
		}
	})
}
