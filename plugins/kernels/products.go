package kernels

// The kernels in this file get a whole block from one matrix product.

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// profile turns a row of numbers into kernel values, in place.
type profile func(row []float64)

func eachOf(f func(float64) float64) profile {
	return func(row []float64) {
		for i, v := range row {
			row[i] = f(v)
		}
	}
}

// products returns a block's dot products, and the vectors of its columns and then its rows.
func products(ctx context.Context, b plugin.Block) (out [][]float64, vectors [][]float32, _ error) {
	points := slices.Concat(b.Columns, b.Rows)
	if err := checkLengths(points); err != nil {
		return nil, nil, err
	}
	for _, p := range points {
		vectors = append(vectors, p.Vector)
	}
	out = b.Zeros()
	numeric.Products(out, vectors[len(b.Columns):], vectors)
	return out, vectors, ctx.Err()
}

// ofDot is a kernel that is a function of a·b.
type ofDot profile

func (k ofDot) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	out, _, err := products(ctx, b)
	numeric.Parallel(len(out), func(i int) { k(out[i]) })
	return out, err
}

// ofDistance is a kernel that is a function of ‖a − b‖².
type ofDistance profile

// near is the share of ‖a‖² + ‖b‖² below which taking 2a·b from it would lose too many digits.
const near = 1e-4

func (k ofDistance) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	out, vectors, err := products(ctx, b)
	squares := make([]float64, len(vectors))
	for j, v := range vectors {
		squares[j] = numeric.Dot(v, v)
	}
	numeric.Parallel(len(out), func(i int) {
		row, own := out[i], len(b.Columns)+i
		for j, dot := range row {
			both := squares[own] + squares[j]
			if row[j] = both - 2*dot; row[j] < near*both {
				row[j] = squaredDistance(vectors[own], vectors[j])
			}
		}
		k(row)
	})
	return out, err
}
