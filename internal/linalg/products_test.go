package linalg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func newSquare(n int) [][]float64 {
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = make([]float64, n)
	}
	return rows
}

// newTriangle returns the lower triangle of a square, with the diagonal.
func newTriangle(n int) [][]float64 {
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = make([]float64, i+1)
	}
	return rows
}

func TestProductsMatchPlainGoAndHaveTheSameBitsInAnyBlock(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for _, c := range []struct{ count, dimensions int }{{1, 1}, {7, 3}, {50, 257}, {13, 600}, {270, 18}} {
			vectors := randomVectors(rng, c.count, c.dimensions)
			square := newSquare(c.count)
			k.products(square, vectors, vectors)
			for i, row := range square {
				for j, got := range row {
					want := dotGo(vectors[i], vectors[j])
					check.Near(t, "a product", got, want, 1e-6*float64(c.dimensions))
					check.Near(t, "a dot product", k.dot(vectors[i], vectors[j]), want, 1e-11)
					if got != square[j][i] {
						t.Fatalf("%+v: [%d,%d] is %v, but [%d,%d] is %v", c, i, j, got, j, i, square[j][i])
					}
				}
			}

			first := c.count / 3
			triangle := newTriangle(c.count)
			k.products(triangle[first:], vectors[first:], vectors)
			for i := first; i < c.count; i++ {
				for j, got := range triangle[i] {
					if got != square[i][j] {
						t.Fatalf("%+v: [%d,%d] is %v in a triangle, and %v in a square", c, i, j, got, square[i][j])
					}
				}
			}
		}
	})
}

func BenchmarkProducts(b *testing.B) {
	const n, dimensions = 2200, 1536
	vectors := randomVectors(newRand(), n, dimensions)
	triangle := newTriangle(n)
	for b.Loop() {
		Products(triangle, vectors, vectors)
	}
	b.ReportMetric(1e-9*float64(b.N)*n*n*dimensions/b.Elapsed().Seconds(), "GFLOP/s")
}

func TestTransposeMatchesPlainGoAndStaysInItsColumns(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for _, n := range []int{1, 4, 7, 64} {
			rows := [lanes][]float32(randomVectors(rng, lanes, n))
			got := slices.Repeat([]float32{untouched}, (n+1)*panelWidth)
			want := slices.Clone(got)
			k.transpose(got, rows)
			transposeGo(want, rows)
			if !slices.Equal(got, want) {
				t.Errorf("rows of %d values: got %v, want %v", n, got, want)
			}
		}
	})
}
