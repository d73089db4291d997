package contract

import "context"

// Kernel computes blocks of a Gram matrix.
type Kernel interface {
	Gram(ctx context.Context, block Block) ([][]float64, error)
}

// Block asks for k(Rows[i], Columns[j]). If Triangle is set, row i continues with k(Rows[i], Rows[j]) for j ≤ i.
// Those are the rows that the lower triangle of the Gram matrix of Columns gains when Rows join it.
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

// Zeros returns rows of zeros in the shape of the block's values. They share one allocation.
func (b Block) Zeros() [][]float64 {
	size := 0
	for i := range b.Rows {
		size += b.Width(i)
	}
	rest := make([]float64, size)
	rows := make([][]float64, len(b.Rows))
	for i := range rows {
		width := b.Width(i)
		rows[i] = rest[:width:width]
		rest = rest[width:]
	}
	return rows
}

// Mapper is a kernel that is the dot product of explicit features. A [FeatureSolver] is given those features, and
// no Gram matrix is formed.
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
