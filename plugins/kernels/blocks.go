package kernels

// This file has the ways to compute a block of the Gram matrix, from which the kernels are built.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// blockPoints returns a block's columns and then its rows. Value j of any row is with point j of this list, both in
// a rectangle and in a triangle.
func blockPoints(b plugin.Block) []plugin.Point { return slices.Concat(b.Columns, b.Rows) }

// checkLengths requires the points' vectors to be equally long, and not empty.
func checkLengths(points []plugin.Point) error {
	for _, p := range points {
		if len(p.Vector) == 0 || len(p.Vector) != len(points[0].Vector) {
			return fmt.Errorf("vectors of %d and %d values cannot be compared", len(points[0].Vector), len(p.Vector))
		}
	}
	return nil
}

// pairwise returns a block of k, where items has what each of the blockPoints has been turned into.
func pairwise[T any](b plugin.Block, items []T, k func(a, b T) float64) [][]float64 {
	rows := items[len(b.Columns):]
	gram := b.Zeros()
	linalg.Parallel(len(rows), func(i int) {
		for j := range gram[i] {
			gram[i][j] = k(rows[i], items[j])
		}
	})
	return gram
}

// vectorFunc is a function of two vectors. As a kernel, it is evaluated one pair at a time.
type vectorFunc func(a, b []float32) float64

func (k vectorFunc) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	if err := checkLengths(blockPoints(b)); err != nil {
		return nil, err
	}
	onPoints := plugin.KernelFunc(func(a, b plugin.Point) float64 { return k(a.Vector, b.Vector) })
	return onPoints.Gram(ctx, b)
}

// minProductWidth is the length of vector from which a block is computed by one matrix product in float32. That is
// meant for embeddings. Shorter vectors, whose coordinates may have any scale, are summed in float64.
const minProductWidth = 256

// elementwise returns a function that applies f to each number of a row, in place.
func elementwise(f func(float64) float64) func(row []float64) {
	return func(row []float64) {
		for i, v := range row {
			row[i] = f(v)
		}
	}
}

// dotKernel is a kernel that depends only on a·b. The function turns a row of dot products into kernel values, in
// place.
type dotKernel func(row []float64)

func (k dotKernel) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	vectors, err := blockVectors(b)
	if err != nil || len(vectors) == 0 {
		return nil, err
	}
	gram, hasProducts := startGram(b, vectors)
	err = forEachRow(ctx, b, gram, func(row []float64, self int) {
		for j, dot := range row {
			overflowed := math.IsNaN(dot - dot) // This holds for infinities and NaN.
			if !hasProducts || overflowed {
				row[j] = linalg.Dot(vectors[self], vectors[j])
			}
		}
		k(row)
	})
	return gram, err
}

// distanceKernel is a kernel that depends only on ‖a − b‖². The function turns a row of squared distances into kernel
// values, in place.
type distanceKernel func(row []float64)

func (k distanceKernel) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	vectors, err := blockVectors(b)
	if err != nil || len(vectors) == 0 {
		return nil, err
	}
	gram, hasProducts := startGram(b, vectors)
	var squaredNorms []float64
	if hasProducts {
		squaredNorms = make([]float64, len(vectors))
		linalg.Parallel(len(vectors), func(j int) { squaredNorms[j] = linalg.Dot(vectors[j], vectors[j]) })
	}
	err = forEachRow(ctx, b, gram, func(row []float64, self int) {
		if hasProducts {
			dotsToSquaredDistances(row, self, vectors, squaredNorms)
		} else {
			for j := range row {
				row[j] = squaredDistance(vectors[self], vectors[j])
			}
		}
		k(row)
	})
	return gram, err
}

// dotsToSquaredDistances uses ‖a − b‖² = ‖a‖² + ‖b‖² − 2a·b, where a is vectors[self]. It computes a distance
// directly if that would be inaccurate: for near points, and for lengths beyond the range of float32.
func dotsToSquaredDistances(row []float64, self int, vectors [][]float32, squaredNorms []float64) {
	// Below this fraction of ‖a‖² + ‖b‖², the subtraction loses too many digits.
	const minFraction = 0.02
	for j, dot := range row {
		norms := squaredNorms[self] + squaredNorms[j]
		row[j] = norms - 2*dot
		inRange := norms > 1e-30 && norms < 1e38
		accurate := inRange && row[j] > minFraction*norms
		switch {
		case inRange && j == self:
			row[j] = 0
		case !accurate:
			row[j] = squaredDistance(vectors[self], vectors[j])
		}
	}
}

// blockVectors returns the vectors of the blockPoints.
func blockVectors(b plugin.Block) ([][]float32, error) {
	points := blockPoints(b)
	if err := checkLengths(points); err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(points))
	for i, p := range points {
		vectors[i] = p.Vector
	}
	return vectors, nil
}

// startGram returns room for a block. If the vectors are long enough, it has their dot products, from float32.
func startGram(b plugin.Block, vectors [][]float32) (gram [][]float64, hasProducts bool) {
	gram = b.Zeros()
	if len(vectors[0]) < minProductWidth {
		return gram, false
	}
	linalg.Products(gram, vectors[len(b.Columns):], vectors)
	return gram, true
}

// forEachRow visits a block's rows in parallel. self is the index of the row's own point among the blockPoints.
func forEachRow(ctx context.Context, b plugin.Block, gram [][]float64, visit func(row []float64, self int)) error {
	linalg.Parallel(len(gram), func(i int) {
		if ctx.Err() == nil {
			visit(gram[i], len(b.Columns)+i)
		}
	})
	return ctx.Err()
}

// squaredDistance subtracts before it squares, since ‖a‖² + ‖b‖² − 2a·b is inaccurate for near points.
// It keeps two sums, which the processor can add at the same time.
func squaredDistance(a, b []float32) float64 {
	var even, odd float64
	for ; len(a) >= 2 && len(b) >= 2; a, b = a[2:], b[2:] {
		d0 := float64(a[0]) - float64(b[0])
		d1 := float64(a[1]) - float64(b[1])
		even += d0 * d0
		odd += d1 * d1
	}
	if len(a) == 1 {
		d := float64(a[0]) - float64(b[0])
		even += d * d
	}
	return even + odd
}
