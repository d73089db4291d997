package machine

import (
	"context"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// Lens is a fitted kernel, and the form in which a solver sees points through it: as their own
// features, as their kernel values with landmarks, or else exactly, as a Gram matrix.
type Lens struct {
	Kernel plugin.Kernel
	// Mapped says that Kernel is a [plugin.Mapper].
	Mapped    bool
	Landmarks []plugin.Point
}

// NewLens fits a kernel to points, and chooses the form that suits it and a solver.
func NewLens(ctx context.Context, kernel *host.Component, solver plugin.Traits, points []plugin.Point, seed uint64) (Lens, error) {
	fitted, err := kernel.Fitted(ctx, points)
	if err != nil {
		return Lens{}, err
	}
	l := Lens{Kernel: fitted, Mapped: solver.Landmarks == 0 && !Exact(fitted.Traits(), solver)}
	for _, i := range random.New(seed, "landmarks").Perm(len(points))[:min(solver.Landmarks, len(points))] {
		l.Landmarks = append(l.Landmarks, points[i])
	}
	return l, nil
}

// Exact reports whether a kernel and a solver need the whole Gram matrix.
func Exact(kernel, solver plugin.Traits) bool {
	return solver.Landmarks == 0 && (!kernel.Maps || !solver.Features)
}

func (l Lens) exact() bool { return !l.Mapped && len(l.Landmarks) == 0 }

// sight is a point through a lens: its features, or else its kernel values with other points.
type sight struct {
	features []float32
	kernel   []float64
}

// see looks at a block's rows. Only an exact lens uses its columns.
func (l Lens) see(ctx context.Context, b plugin.Block) ([]sight, error) {
	out := make([]sight, len(b.Rows))
	if l.Mapped {
		rows, err := l.Kernel.(plugin.Mapper).Map(ctx, b.Rows)
		for i, row := range rows {
			out[i].features = row
		}
		return out, err
	}
	if !l.exact() {
		b = plugin.Block{Rows: b.Rows, Columns: l.Landmarks}
	}
	rows, err := l.Kernel.Gram(ctx, b)
	for i, row := range rows {
		if l.exact() {
			out[i].kernel = row
		} else {
			out[i].features = numeric.Narrow(row)
		}
	}
	return out, err
}
