package numeric

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func eachImplementation(t *testing.T, test func(t *testing.T, k *kernels, rng *rand.Rand)) {
	for _, k := range supported() {
		t.Run(k.name, func(t *testing.T) { test(t, &k, rand.New(rand.NewPCG(1, 2))) })
	}
}

func fill(rng *rand.Rand, x []float32) []float32 {
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	return x
}

func randomMatrix(rng *rand.Rand, rows, cols int) *Matrix {
	m := NewMatrix(rows, cols)
	for i := range rows {
		fill(rng, m.Row(i))
	}
	return m
}

// randomLayer also returns the weights unpacked.
func randomLayer(rng *rand.Rand, outputs, inputs int, format Format) (*Weights, *Matrix) {
	w, plain := NewWeights(outputs, inputs, format), randomMatrix(rng, outputs, inputs)
	for o := range outputs {
		var raw []byte
		for k, v := range plain.Row(o) {
			if bits := math.Float32bits(v); format == BFloat16 {
				raw = binary.LittleEndian.AppendUint16(raw, uint16(bits>>16))
				plain.Row(o)[k] = math.Float32frombits(bits &^ 0xffff)
			} else {
				raw = binary.LittleEndian.AppendUint32(raw, bits)
			}
		}
		w.SetRow(o, raw)
	}
	fill(rng, w.Bias())
	return w, plain
}

func TestApplyMatchesTheDefinitionAndStaysInBounds(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for trial := range 120 {
			rows, outputs, inputs := 1+trial/2%30, 1+rng.IntN(150), 1+rng.IntN(300)
			w, plain := randomLayer(rng, outputs, inputs, Format(trial%2))
			x, y := randomMatrix(rng, rows, inputs), NewMatrix(rows+1, outputs)
			for i := range y.data {
				y.data[i] = 42
			}
			w.apply(k, y, x)
			for r := range rows {
				for o, got := range y.Row(r) {
					if want := Dot(x.Row(r), plain.Row(o)) + float64(w.Bias()[o]); !(math.Abs(float64(got)-want) < 1e-4) {
						t.Fatalf("%d×%d×%d: y[%d,%d] = %v, want %v", rows, outputs, inputs, r, o, got, want)
					}
				}
			}
			for i, v := range y.data {
				if guard := i/y.stride == rows || i%y.stride >= panelsFor(outputs)*panelWidth; guard && v != 42 {
					t.Fatalf("%d×%d×%d: wrote outside the result at %d", rows, outputs, inputs, i)
				}
			}
		}
	})
}

func TestARowGivesTheSameBitsInAnyBatch(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for _, format := range []Format{Float32, BFloat16} {
			w, _ := randomLayer(rng, 170, 2051, format)
			x, batch, one, alone := randomMatrix(rng, 131, 2051), &Matrix{}, NewMatrix(1, 2051), &Matrix{}
			w.apply(k, batch, x)
			for r := range 131 {
				copy(one.Row(0), x.Row(r))
				if w.apply(k, alone, one); !slices.Equal(alone.Row(0), batch.Row(r)) {
					t.Fatalf("row %d differs alone and in a batch", r)
				}
			}
		}
	})
}

func TestRowReturnsWhatWasStored(t *testing.T) {
	for _, format := range []Format{Float32, BFloat16} {
		w, plain := randomLayer(rand.New(rand.NewPCG(3, 4)), 70, 9, format)
		got := make([]float32, 9)
		for o := range 70 {
			if w.Row(got, o); !slices.Equal(got, plain.Row(o)) {
				t.Fatalf("format %d, row %d: got %v, want %v", format, o, got, plain.Row(o))
			}
		}
	}
}

func TestDotsAndMixMatchTheDefinition(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for _, n := range []int{1, 16, 32, 48, 64, 128} {
			const offset = 5
			vectors := make([][]float32, 1+rng.IntN(20))
			for i := range vectors {
				vectors[i] = fill(rng, make([]float32, offset+n))
			}
			q, dots, mixed := fill(rng, make([]float32, n)), make([]float32, len(vectors)), fill(rng, make([]float32, n))
			k.dots(dots, q, NewRows(vectors), offset)
			k.mix(mixed, dots, NewRows(vectors), offset)
			want := make([]float64, n)
			for i, v := range vectors {
				if !(math.Abs(float64(dots[i])-Dot(q, v[offset:])) < 1e-4) {
					t.Fatalf("n=%d: dot %d = %v, want %v", n, i, dots[i], Dot(q, v[offset:]))
				}
				for j := range want {
					want[j] += float64(dots[i]) * float64(v[offset+j])
				}
			}
			for j := range want {
				if !(math.Abs(float64(mixed[j])-want[j]) < 1e-3) {
					t.Fatalf("n=%d: mix %d = %v, want %v", n, j, mixed[j], want[j])
				}
			}
		}
	})
}

func TestActivationsMatchPlainGoAtAnyPosition(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, _ *rand.Rand) {
		inputs := []float32{-1e4, float32(math.NaN())}
		for x := float32(-85); x < 85; x += 0.0371 {
			inputs = append(inputs, x)
		}
		for name, f := range map[string][2]func([]float32){
			"exp": {k.exp, portable.exp}, "silu": {k.silu, portable.silu}, "gelu": {k.gelu, portable.gelu},
		} {
			got, want := slices.Clone(inputs), slices.Clone(inputs)
			f[0](got)
			f[1](want)
			for i, x := range inputs {
				alone := []float32{x}
				f[0](alone)
				if x != x {
					if got[i] == got[i] {
						t.Errorf("%s(NaN) = %v", name, got[i])
					}
				} else if alone[0] != got[i] || !(math.Abs(float64(got[i]-want[i])) < 5e-7*max(1, math.Abs(float64(want[i])))) {
					t.Fatalf("%s(%v) = %v, alone %v, want %v", name, x, got[i], alone[0], want[i])
				}
			}
		}
	})
}

func TestSoftmaxSurvivesLargeInputs(t *testing.T) {
	x := []float32{2000, 2000 + 2*math.Ln2, -5000}
	logSum := Softmax(x, 0.5)
	if math.Abs(float64(x[0])-1.0/3) > 1e-4 || math.Abs(float64(x[1])-2.0/3) > 1e-4 || x[2] > 1e-30 || math.Abs(logSum-1000-math.Log(3)) > 1e-4 {
		t.Errorf("got %v and %v", x, logSum)
	}
}

func BenchmarkApply(b *testing.B) {
	for _, k := range supported() {
		for _, c := range []struct {
			rows, outputs, inputs int
			format                Format
		}{{1, 49152, 960, BFloat16}, {5, 49152, 960, BFloat16}, {48, 49152, 960, BFloat16}, {256, 960, 2560, BFloat16}, {512, 1536, 384, Float32}} {
			b.Run(fmt.Sprintf("%s/%dx%dx%d", k.name, c.rows, c.outputs, c.inputs), func(b *testing.B) {
				rng := rand.New(rand.NewPCG(1, 2))
				w, _ := randomLayer(rng, c.outputs, c.inputs, c.format)
				x, y := randomMatrix(rng, c.rows, c.inputs), &Matrix{}
				for b.Loop() {
					w.apply(&k, y, x)
				}
				b.ReportMetric(2e-9*float64(b.N*c.rows*c.outputs*c.inputs)/b.Elapsed().Seconds(), "GFLOP/s")
			})
		}
	}
}
