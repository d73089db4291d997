package plugin

import (
	"context"

	"github.com/langkern/langkern/core/numeric"
)

// Kernel computes blocks of a Gram matrix.
type Kernel interface {
	Gram(ctx context.Context, block Block) ([][]float64, error)
}

// Block asks for k(Rows[i], Columns[j]). With Triangle, row i goes on with k(Rows[i], Rows[j]) for
// j ≤ i: the rows that a Gram matrix of Columns gains when Rows join it.
type Block struct {
	Rows, Columns []Point
	Triangle      bool
}

// Width returns the number of values in row i.
func (b Block) Width(i int) int {
	if b.Triangle {
		return len(b.Columns) + i + 1
	}
	return len(b.Columns)
}

// Zeros returns room for the block's values, in one piece.
func (b Block) Zeros() [][]float64 {
	rows, size := make([][]float64, len(b.Rows)), 0
	for i := range rows {
		size += b.Width(i)
	}
	all := make([]float64, size)
	for i := range rows {
		rows[i], all = all[:b.Width(i):b.Width(i)], all[b.Width(i):]
	}
	return rows
}

// KernelFunc makes a [Kernel] of a function of two points, which it calls on all cores.
type KernelFunc func(a, b Point) float64

// Gram implements [Kernel].
func (k KernelFunc) Gram(ctx context.Context, b Block) ([][]float64, error) {
	others := append(b.Columns[:len(b.Columns):len(b.Columns)], b.Rows...)
	out := b.Zeros()
	numeric.Parallel(len(b.Rows), func(i int) {
		if ctx.Err() != nil {
			return
		}
		for j := range out[i] {
			out[i][j] = k(b.Rows[i], others[j])
		}
	})
	return out, ctx.Err()
}

// Mapper is a kernel that is the dot product of features, which it can give. A [FeatureSolver] then
// gets those, and no Gram matrix is formed.
type Mapper interface {
	Kernel
	Map(ctx context.Context, points []Point) ([][]float32, error)
}

// Stationary is a kernel of the form k(a, b) = k(0, 0)·E cos(ω·(a − b)), which random Fourier
// features can approximate. Frequencies draws count vectors ω of the given width.
type Stationary interface {
	Kernel
	Frequencies(ctx context.Context, count, width int, seed uint64) ([][]float32, error)
}
