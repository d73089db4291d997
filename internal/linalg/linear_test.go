package linalg

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

var formatNames = []string{Float32: "float32", BFloat16: "bfloat16", Int8: "int8", W8A8: "w8a8"}

func newMatrix(rows, cols int) *Matrix {
	m := &Matrix{}
	m.Resize(rows, cols)
	return m
}

func randomMatrix(rng *rand.Rand, rows, cols int) *Matrix {
	m := newMatrix(rows, cols)
	for i := range rows {
		fillRandom(rng, m.Row(i))
	}
	return m
}

// randomLayer returns a layer, and its weights as a plain matrix, rounded as the format rounds them.
func randomLayer(rng *rand.Rand, outputs, inputs int, format Format) (*Linear, *Matrix) {
	layer := NewLinear(outputs, inputs, format)
	plain := randomMatrix(rng, outputs, inputs)
	for o := range outputs {
		var raw []byte
		for k, v := range plain.Row(o) {
			bits := math.Float32bits(v)
			if format == BFloat16 {
				raw = binary.LittleEndian.AppendUint16(raw, uint16(bits>>16))
				plain.Row(o)[k] = math.Float32frombits(bits &^ 0xffff)
			} else {
				raw = binary.LittleEndian.AppendUint32(raw, bits)
			}
		}
		layer.SetRow(o, raw)
		if format == Int8 {
			layer.Row(plain.Row(o), o)
		}
	}
	fillRandom(rng, layer.Bias())
	return layer, plain
}

func TestApplyMatchesTheDefinitionAndStaysInBounds(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for trial := range 30 * int(formats) {
			// Each format is tried with 1 to 30 rows.
			format := Format(trial) % formats
			rows := 1 + trial/int(formats)
			outputs := 1 + rng.IntN(150)
			inputs := 1 + rng.IntN(300)
			name := fmt.Sprintf("%s, %d×%d×%d", formatNames[format], rows, outputs, inputs)

			layer, plain := randomLayer(rng, outputs, inputs, format)
			x := randomMatrix(rng, rows, inputs)
			y := newMatrix(rows+1, outputs)
			for i := range y.data {
				y.data[i] = untouched
			}
			layer.apply(k, nil, y, x)

			tolerance := 1e-4
			// Each of these is about six standard deviations of the error that rounding causes.
			switch format {
			case Int8:
				tolerance += 6e-5 * float64(inputs)
			case W8A8:
				tolerance += 0.08 * math.Sqrt(float64(inputs))
			}
			for r := range rows {
				for o, got := range y.Row(r) {
					want := Dot(x.Row(r), plain.Row(o)) + float64(layer.Bias()[o])
					if !within(got, want, tolerance) {
						t.Fatalf("%s: y[%d,%d] = %v, want %v", name, r, o, got, want)
					}
				}
			}
			for i, v := range y.data {
				outside := i/y.stride == rows || i%y.stride >= panelsFor(outputs)*panelWidth
				if outside && v != untouched {
					t.Fatalf("%s: wrote %v outside the result, at %d", name, v, i)
				}
			}
		}
	})
}

func TestARowGivesTheSameBitsInAnyBatch(t *testing.T) {
	const rows, outputs, inputs = 131, 40, 2051
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for format := range formats {
			layer, _ := randomLayer(rng, outputs, inputs, format)
			x := randomMatrix(rng, rows, inputs)
			var inBatch, alone Matrix
			pool := NewWorkerPool()
			layer.apply(k, pool, &inBatch, x)
			pool.Close()

			oneRow := newMatrix(1, inputs)
			for r := range rows {
				copy(oneRow.Row(0), x.Row(r))
				layer.apply(k, nil, &alone, oneRow)
				if !slices.Equal(alone.Row(0), inBatch.Row(r)) {
					t.Fatalf("row %d gives %v alone, and %v in a batch", r, alone.Row(0), inBatch.Row(r))
				}
			}
		}
	})
}

func TestRowReturnsWhatWasStored(t *testing.T) {
	const outputs, inputs = 70, 9
	for _, format := range []Format{Float32, BFloat16} {
		layer, plain := randomLayer(rand.New(rand.NewPCG(3, 4)), outputs, inputs, format)
		got := make([]float32, inputs)
		for o := range outputs {
			layer.Row(got, o)
			if !slices.Equal(got, plain.Row(o)) {
				t.Fatalf("%s, row %d: got %v, want %v", formatNames[format], o, got, plain.Row(o))
			}
		}
	}
}

func TestInt8KeepsWeightsWithinHalfAStepAndCannotOverflow(t *testing.T) {
	const inputs = 16385
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		weights := [][]float32{slices.Repeat([]float32{2}, inputs), make([]float32, inputs), randomVector(rng, inputs)}
		layer := NewLinear(len(weights), inputs, Int8)
		stored := make([]float32, inputs)
		for o, row := range weights {
			layer.SetRow(o, check.Must(binary.Append(nil, binary.LittleEndian, row))(t))
			layer.Row(stored, o)
			step := max(slices.Max(row), -slices.Min(row)) / 127
			for i, v := range row {
				check.Near(t, "a rounded weight", float64(stored[i]), float64(v), float64(step*0.5001))
			}
		}

		// Row 0 gives the largest sum, row 1 has the largest single value, and row 2 is zero.
		x := newMatrix(3, inputs)
		copy(x.Row(0), slices.Repeat([]float32{3}, inputs))
		x.Row(1)[inputs-1] = -1e6
		var y Matrix
		layer.apply(k, nil, &y, x)
		for r, want := range []float64{6 * inputs, -2e6, 0} {
			check.Near(t, fmt.Sprintf("row %d times twos", r), float64(y.Row(r)[0]), want, 1e-3*math.Abs(want))
			check.Near(t, fmt.Sprintf("row %d times zeros", r), float64(y.Row(r)[1]), 0, 0)
		}
	})
}

// BenchmarkApply has the default models' shapes. The largest is more than any cache holds.
func BenchmarkApply(b *testing.B) {
	for _, c := range []struct {
		rows, outputs, inputs int
		format                Format
	}{
		{1, 49152, 960, BFloat16},
		{5, 49152, 960, BFloat16},
		{64, 49152, 960, BFloat16},
		{192, 960, 2560, BFloat16},
		{384, 1536, 384, Float32},
		{384, 384, 1536, Float32},
	} {
		for _, format := range []Format{c.format, Int8, W8A8} {
			name := fmt.Sprintf("%dx%dx%d/%s", c.rows, c.outputs, c.inputs, formatNames[format])
			b.Run(name, func(b *testing.B) { benchmarkApply(b, c.rows, c.outputs, c.inputs, format) })
		}
	}
}

func benchmarkApply(b *testing.B, rows, outputs, inputs int, format Format) {
	rng := newRand()
	layer, _ := randomLayer(rng, outputs, inputs, format)
	x := randomMatrix(rng, rows, inputs)
	var y Matrix
	pool := NewWorkerPool()
	defer pool.Close()
	for b.Loop() {
		layer.Apply(pool, &y, x)
	}
	b.ReportMetric(2e-9*float64(b.N*rows*outputs*inputs)/b.Elapsed().Seconds(), "GFLOP/s")
}
