package kernels

// The kernels in this file get a whole block from one matrix product in float32, if the vectors are as
// wide as embeddings are. Narrow ones, whose coordinates may have any scale, are summed in float64.

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// wide is the width from which a matrix product is used.
const wide = 256

// profile turns a row of numbers into kernel values, in place.
type profile func(row []float64)

func eachOf(f func(float64) float64) profile {
	return func(row []float64) {
		for i, v := range row {
			row[i] = f(v)
		}
	}
}

// block returns k of pair for each two points. For wide vectors, fromDots first turns a row of dot
// products into the values of pair.
func (k profile) block(ctx context.Context, b plugin.Block, pair function, fromDots func(vectors [][]float32) func(row []float64, own int)) ([][]float64, error) {
	points := slices.Concat(b.Columns, b.Rows)
	if err := checkLengths(points); err != nil || len(points) == 0 {
		return nil, err
	}
	out, vectors := b.Zeros(), make([][]float32, len(points))
	for i, p := range points {
		vectors[i] = p.Vector
	}
	fill := func(row []float64, own int) {
		for j := range row {
			row[j] = pair(vectors[own], vectors[j])
		}
	}
	if len(vectors[0]) >= wide {
		numeric.Products(out, vectors[len(b.Columns):], vectors)
		fill = fromDots(vectors)
	}
	numeric.Parallel(len(out), func(i int) {
		if ctx.Err() == nil {
			fill(out[i], len(b.Columns)+i)
			k(out[i])
		}
	})
	return out, ctx.Err()
}

// ofDot is a kernel that is a function of a·b.
type ofDot profile

func (k ofDot) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	return profile(k).block(ctx, b, numeric.Dot, func(vectors [][]float32) func([]float64, int) {
		return func(row []float64, own int) {
			for j, dot := range row {
				if dot*0 != 0 { // beyond float32
					row[j] = numeric.Dot(vectors[own], vectors[j])
				}
			}
		}
	})
}

// ofDistance is a kernel that is a function of ‖a − b‖².
type ofDistance profile

// near is the share of ‖a‖² + ‖b‖² below which taking 2a·b from it would lose too many digits.
const near = 0.02

func (k ofDistance) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	return profile(k).block(ctx, b, squaredDistance, func(vectors [][]float32) func([]float64, int) {
		squares := make([]float64, len(vectors))
		numeric.Parallel(len(vectors), func(j int) { squares[j] = numeric.Dot(vectors[j], vectors[j]) })
		return func(row []float64, own int) {
			for j, dot := range row {
				both := squares[own] + squares[j]
				if row[j] = both - 2*dot; !(row[j] > near*both && both > 1e-30 && both < 1e38) {
					row[j] = squaredDistance(vectors[own], vectors[j])
				}
			}
		}
	})
}
