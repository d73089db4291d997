package machine

import (
	"context"
	"errors"
	"slices"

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

// taught does some work once a solver holds the examples. If the solver is restarted meanwhile, which
// the host allows only so often, it is given them all again.
func taught[T any](ctx context.Context, s *Space, solver plugin.Solver, k int, examples []Example, held int, work func() (T, error)) (out T, err error) {
	for ; ; held = 0 {
		if err = s.teach(ctx, solver, k, examples, held); err == nil {
			out, err = work()
		}
		if !errors.Is(err, host.ErrStateLost) {
			return out, err
		}
	}
}

// teach makes a solver hold the examples as lens k of a space sees them. It holds the first ones already.
func (s *Space) teach(ctx context.Context, solver plugin.Solver, k int, examples []Example, held int) error {
	lens := s.lenses[k]
	if held == 0 && len(lens.Landmarks) > 0 {
		rows, err := lens.Kernel.Gram(ctx, plugin.Block{Rows: lens.Landmarks, Triangle: true})
		if err == nil {
			err = solver.Extend(ctx, 0, rows)
		}
		if err != nil {
			return err
		}
	}
	// While the examples are in the order of their ids, as seeds are, their rows are at hand.
	inOrder := 0
	for inOrder < len(examples) && examples[inOrder].id == inOrder {
		inOrder++
	}
	for batch := range slices.Chunk(examples[held:], gramRows) {
		var kernels [][]float64
		var features [][]float32
		for i, e := range batch {
			x := e.sights[k]
			if held+i >= inOrder {
				x = e.sight(k, examples[:held+i+1])
			}
			kernels, features = append(kernels, x.kernel), append(features, x.features)
		}
		var err error
		if lens.exact() {
			err = solver.Extend(ctx, held, kernels)
		} else {
			err = solver.(plugin.FeatureSolver).ExtendFeatures(ctx, held, features)
		}
		if held += len(batch); err != nil {
			return err
		}
	}
	return nil
}
