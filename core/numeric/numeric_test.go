package numeric

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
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
		if w.SetRow(o, raw); format == Int8 {
			w.Row(plain.Row(o), o)
		}
	}
	fill(rng, w.Bias())
	return w, plain
}

func TestApplyMatchesTheDefinitionAndStaysInBounds(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for trial := range 90 {
			rows, outputs, inputs := 1+trial/3%30, 1+rng.IntN(150), 1+rng.IntN(300)
			w, plain := randomLayer(rng, outputs, inputs, Format(trial%3))
			x, y := randomMatrix(rng, rows, inputs), NewMatrix(rows+1, outputs)
			for i := range y.data {
				y.data[i] = 42
			}
			w.apply(k, nil, y, x)
			tolerance := 1e-4
			if w.format == Int8 {
				tolerance += 6e-5 * float64(inputs) // six deviations of the inputs' rounding
			}
			for r := range rows {
				for o, got := range y.Row(r) {
					if want := Dot(x.Row(r), plain.Row(o)) + float64(w.Bias()[o]); !(math.Abs(float64(got)-want) < tolerance) {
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
		for _, format := range []Format{Float32, BFloat16, Int8} {
			w, _ := randomLayer(rng, 40, 2051, format)
			x, batch, one, alone := randomMatrix(rng, 131, 2051), &Matrix{}, NewMatrix(1, 2051), &Matrix{}
			team := NewTeam()
			w.apply(k, team, batch, x)
			team.Close()
			for r := range 131 {
				copy(one.Row(0), x.Row(r))
				if w.apply(k, nil, alone, one); !slices.Equal(alone.Row(0), batch.Row(r)) {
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
			padded := make([]float32, (len(dots)+3)&^3)
			k.dots(padded, q, NewRows(vectors), offset)
			copy(dots, padded)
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

func TestInt8KeepsWeightsWithinHalfAStepAndCannotOverflow(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		const inputs = 16385
		w, x, y, got := NewWeights(3, inputs, Int8), NewMatrix(3, inputs), &Matrix{}, make([]float32, inputs)
		for o, row := range [][]float32{slices.Repeat([]float32{2}, inputs), make([]float32, inputs), fill(rng, make([]float32, inputs))} {
			raw, _ := binary.Append(nil, binary.LittleEndian, row)
			w.SetRow(o, raw)
			w.Row(got, o)
			step := max(slices.Max(row), -slices.Min(row)) / 127
			for i, v := range row {
				if !(max(got[i]-v, v-got[i]) <= step*0.5001) {
					t.Fatalf("%v became %v", v, got[i])
				}
			}
		}
		copy(x.Row(0), slices.Repeat([]float32{3}, inputs))
		x.Row(1)[inputs-1] = -1e6
		w.apply(k, nil, y, x)
		for r, want := range []float64{6 * inputs, -2e6, 0} {
			if !(math.Abs(float64(y.Row(r)[0])-want) <= 1e-3*math.Abs(want)) || y.Row(r)[1] != 0 {
				t.Errorf("row %d gave %v, want %v and 0", r, y.Row(r), want)
			}
		}
	})
}

func TestLanewiseKernelsMatchPlainGoAndStayInBounds(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		a := []float32{-1e4, float32(math.NaN())}
		for x := float32(-85); x < 85; x += 0.0371 {
			a = append(a, x)
		}
		b := fill(rng, make([]float32, len(a)))
		for name, f := range map[string][2]lanewise[float32]{
			"add": {k.add, portable.add}, "multiply": {k.multiply, portable.multiply}, "affine": {k.affine, portable.affine},
			"exp": {k.exp, portable.exp}, "gate": {k.gate, portable.gate}, "gelu": {k.gelu, portable.gelu}, "pair": {k.pair, portable.pair},
		} {
			for _, n := range []int{0, 1, 7, 8, 9, 24, 37, len(a)} {
				got, want := slices.Repeat([]float32{42}, n+lanes), slices.Repeat([]float32{42}, n+lanes)
				f[0](got[:n], a, b, 0.9, 0.3)
				f[1](want[:n], a, b, 0.9, 0.3)
				for i := range got {
					same := math.Abs(float64(got[i]-want[i])) < 5e-7*max(1, math.Abs(float64(want[i]))) || (got[i] != got[i] && want[i] != want[i])
					if name == "pair" {
						same = math.Float32bits(got[i]) == math.Float32bits(want[i]) || i == 1 // no whole number stands for NaN
					}
					if !same {
						t.Fatalf("%s of %d values: %d is %v, want %v", name, n, i, got[i], want[i])
					}
				}
			}
		}
		for name, f := range map[string][2]func([]float32) float32{"sum": {k.sum, portable.sum}, "squares": {k.squares, portable.squares}, "largest": {k.largest, portable.largest}} {
			for n := 1; n < 80; n++ {
				x := fill(rng, make([]float32, n))
				portable.affine(x, x, x, 1, -5)
				if got, want := f[0](x), f[1](x); !(math.Abs(float64(got/want-1)) < 1e-6) {
					t.Fatalf("%s of %d values is %v, want %v", name, n, got, want)
				}
			}
		}
	})
}

func TestATeamDoesEachIndexOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	team := NewTeam()
	defer team.Close()
	for n := range 200 {
		counts := make([]int, n)
		team.Each(n, func(i int) { counts[i]++ })
		if slices.ContainsFunc(counts, func(c int) bool { return c != 1 }) {
			t.Fatalf("got %v", counts)
		}
	}
}

func TestSoftmaxSurvivesLargeInputs(t *testing.T) {
	x := []float32{2000, 2000 + 2*math.Ln2, -5000}
	logSum := LogSumExp(x, 0.5)
	Softmax(x, 0.5)
	if math.Abs(float64(x[0])-1.0/3) > 1e-4 || math.Abs(float64(x[1])-2.0/3) > 1e-4 || x[2] > 1e-30 || math.Abs(logSum-1000-math.Log(3)) > 1e-4 {
		t.Errorf("got %v and %v", x, logSum)
	}
}

// BenchmarkApply has the default models' shapes. The largest is more than any cache holds.
func BenchmarkApply(b *testing.B) {
	rate := func(b *testing.B, rows, outputs, inputs int, format Format) float64 {
		rng := rand.New(rand.NewPCG(1, 2))
		w, _ := randomLayer(rng, outputs, inputs, format)
		x, y, team := randomMatrix(rng, rows, inputs), &Matrix{}, NewTeam()
		defer team.Close()
		for b.Loop() {
			w.Apply(team, y, x)
		}
		return 2e-9 * float64(b.N*rows*outputs*inputs) / b.Elapsed().Seconds()
	}
	for _, c := range []struct {
		rows, outputs, inputs int
		format                Format
	}{{1, 49152, 960, BFloat16}, {5, 49152, 960, BFloat16}, {64, 49152, 960, BFloat16}, {192, 960, 2560, BFloat16}, {384, 1536, 384, Float32}, {384, 384, 1536, Float32}} {
		for _, format := range []Format{c.format, Int8} {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", c.rows, c.outputs, c.inputs, []string{"float32", "bfloat16", "int8"}[format]), func(b *testing.B) {
				b.ReportMetric(rate(b, c.rows, c.outputs, c.inputs, format), "GFLOP/s")
			})
		}
	}
}
