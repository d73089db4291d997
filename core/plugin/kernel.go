package plugin

import (
	"context"
	"slices"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// NewKernel returns a kernel. [Component] explains the arguments.
func NewKernel[O any](name, summary string, defaults O, open func(context.Context, Env, O) (Kernel, error)) Component {
	return newComponent(KindKernel, name, summary, defaults, open)
}

// Kernel says how alike two points are. It must be symmetric and positive semi-definite. The easiest way to write
// one is [KernelFunc]. A kernel may also be a [Fitter], a [Mapper] or [Stationary].
type Kernel interface {
	// Gram returns the values of a block of the Gram matrix, with one row for each of the block's rows.
	Gram(ctx context.Context, block Block) ([][]float64, error)
}

// Block asks for k(Rows[i], Columns[j]), where Rows and Columns are slices of [Point]. If Triangle is set, row i
// continues with k(Rows[i], Rows[j]) for j ≤ i. With the columns a and b, and the rows c and d, that is:
//
//	k(c, a)  k(c, b)  k(c, c)
//	k(d, a)  k(d, b)  k(d, c)  k(d, d)
//
// These are the rows that the lower triangle of a Gram matrix gains when c and d join it. The method Width(i) gives
// the length of row i, and the method Zeros allocates a result of the right shape.
type Block = contract.Block

// KernelFunc makes a [Kernel] of a function of two points. The function is called on all cores at once.
type KernelFunc func(a, b Point) float64

// Gram implements [Kernel].
func (k KernelFunc) Gram(ctx context.Context, block Block) ([][]float64, error) {
	// Only the rows of a triangle are long enough to reach past the block's own columns.
	columns := slices.Concat(block.Columns, block.Rows)
	values := block.Zeros()
	linalg.Parallel(len(block.Rows), func(i int) {
		if ctx.Err() != nil {
			return
		}
		for j := range values[i] {
			values[i][j] = k(block.Rows[i], columns[j])
		}
	})
	return values, ctx.Err()
}

// Mapper is a kernel that is the dot product of explicit features. A [FeatureSolver] is given those features, and
// no Gram matrix is formed.
type Mapper interface {
	Kernel
	// Map returns the features of each point. All rows have one length.
	Map(ctx context.Context, points []Point) ([][]float32, error)
}

// Stationary is a kernel of the form k(a, b) = k(0, 0)·E cos(ω·(a − b)), where the mean is over random frequencies ω.
// The built-in kernel fourier can approximate it with random features.
type Stationary interface {
	Kernel
	// Frequencies draws count vectors ω, each with width elements. The same seed must give the same vectors.
	Frequencies(ctx context.Context, count, width int, seed uint64) ([][]float32, error)
}

// KernelTraits say what an open kernel can do. The fields Fits, Maps and Stationary say that it is a [Fitter], a
// [Mapper] and [Stationary]. A kernel needs a method Traits only if its options decide which of them work.
type KernelTraits = contract.KernelTraits
