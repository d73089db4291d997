package linalg

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// hadamardRow returns a row of Sylvester's matrix, from its definition.
func hadamardRow(i int) []float32 {
	row := make([]float32, blockSize)
	for j := range row {
		row[j] = float32(1 - 2*(bits.OnesCount(uint(i&j))%2))
	}
	return row
}

// unrotated returns the block that a rotation turns into the given one.
func unrotated(block []float32) []float32 {
	x := make([]float32, blockSize)
	for i := range x {
		x[i] = float32(Dot(hadamardRow(i), block) / blockSize)
	}
	return x
}

func w8a8Layer(t *testing.T, weights ...[]float32) *Linear {
	layer := NewLinear(len(weights), len(weights[0]), W8A8)
	for o, row := range weights {
		layer.SetRow(o, check.Must(binary.Append(nil, binary.LittleEndian, row))(t))
	}
	return layer
}

func applyToRow(k *kernels, layer *Linear, row []float32) []float32 {
	x := newMatrix(1, len(row))
	copy(x.Row(0), row)
	var y Matrix
	layer.apply(k, nil, &y, x)
	return y.Row(0)
}

func TestRotateMultipliesEachBlockByTheHadamardMatrix(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		x := randomVector(rng, 3*blockSize)
		rotated := slices.Clone(x)
		k.rotate(rotated)
		for i, got := range rotated {
			block := x[roundDown(i, blockSize):][:blockSize]
			check.Near(t, "a rotated value", float64(got), Dot(hadamardRow(i%blockSize), block), 1e-4)
		}
	})
}

func TestRoundBlocksGivesTheBitsOfPlainGo(t *testing.T) {
	const blocks = 200
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		x := randomVector(rng, blocks*blockSize)
		for range blocks {
			x[rng.IntN(len(x))] *= 1000
		}
		clear(x[:blockSize])

		got := slices.Repeat([]float32{untouched}, blocks*roundedWords+1)
		want := slices.Clone(got)
		k.roundBlocks(got, x)
		roundBlocksGo(want, x)
		for i := range want {
			if gotBits, wantBits := math.Float32bits(got[i]), math.Float32bits(want[i]); gotBits != wantBits {
				t.Fatalf("word %d of block %d is %#x, want %#x", i%roundedWords, i/roundedWords, gotBits, wantBits)
			}
		}
	})
}

func TestW8A8TilesAgreeWithPlainGo(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for rows := 1; rows <= k.tileRows[W8A8]; rows++ {
			inputs := 1 + rng.IntN(400)
			layer, _ := randomLayer(rng, 50, inputs, W8A8)
			x := randomMatrix(rng, rows, inputs)
			var got, want Matrix
			layer.apply(k, nil, &got, x)
			layer.apply(&portable, nil, &want, x)
			for r := range rows {
				for o, v := range want.Row(r) {
					// The sums of integers are equal. Only plain Go may round a product before it adds it.
					check.Near(t, "an output", float64(got.Row(r)[o]), float64(v), 2e-5)
				}
			}
		}
	})
}

// A cache's keys and a saved model name the instruction set, but not whether the CPU had dot products.
func TestDotProductsChangeNoBitOfW8A8(t *testing.T) {
	rng := newRand()
	layer, _ := randomLayer(rng, 70, 300, W8A8)
	x := randomVector(rng, 300)
	first := map[string][]float32{}
	for _, k := range supported() {
		got := applyToRow(&k, layer, x)
		if want, seen := first[k.name]; seen && !slices.Equal(got, want) {
			t.Errorf("%s gives %v with dot products, and %v without", k.name, want, got)
		}
		first[k.name] = got
	}
}

func TestW8A8DoesNotSaturate(t *testing.T) {
	// After the rotation, every weight is the largest or the smallest. The inputs have the largest possible pairs.
	largest := unrotated(slices.Repeat([]float32{1}, blockSize))
	smallest := unrotated(slices.Repeat([]float32{-1}, blockSize))
	layer := w8a8Layer(t, largest, smallest)
	eachImplementation(t, func(t *testing.T, k *kernels, _ *rand.Rand) {
		for _, pair := range [][]float32{{1, 1}, {-1, -1}, {1, 0}, {0, -1}} {
			x := unrotated(slices.Repeat(pair, blockSize/2))
			y := applyToRow(k, layer, x)
			check.Near(t, "the product with the largest weights", float64(y[0]), Dot(x, largest), 0.01)
			check.Near(t, "the product with the smallest weights", float64(y[1]), Dot(x, smallest), 0.01)
		}
	})
}

func TestAHugeInputLeavesOtherBlocksOfW8A8Alone(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		weights := randomVector(rng, 3*blockSize)
		clear(weights[:blockSize])
		x := randomVector(rng, 3*blockSize)
		x[5] = 1e6
		got := applyToRow(k, w8a8Layer(t, weights), x)[0]
		check.Near(t, "the output", float64(got), Dot(x, weights), 0.5)
	})
}

func TestW8A8KeepsZerosAndNaN(t *testing.T) {
	const inputs = 100
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		layer := w8a8Layer(t, randomVector(rng, inputs), make([]float32, inputs))
		check.Near(t, "a product with inputs of 0", float64(applyToRow(k, layer, make([]float32, inputs))[0]), 0, 0)

		x := randomVector(rng, inputs)
		check.Near(t, "a product with weights of 0", float64(applyToRow(k, layer, x)[1]), 0, 0)

		x[70] = float32(math.NaN())
		if got := applyToRow(k, layer, x)[0]; !math.IsNaN(float64(got)) {
			t.Errorf("an input of NaN gave %v", got)
		}
	})
}

func TestRowOfW8A8IsNearWhatWasStored(t *testing.T) {
	const inputs = 150
	layer, plain := randomLayer(newRand(), 40, inputs, W8A8)
	row := make([]float32, inputs)
	for o := range layer.Outputs() {
		layer.Row(row, o)
		for i, want := range plain.Row(o) {
			check.Near(t, "a weight", float64(row[i]), float64(want), 0.04)
		}
	}
}
