// Package machine owns the kernel machine: features, the Gram matrix, the search for C,
// calibration, and the classifier that a run saves. Kernels and solvers are plugins.
package machine

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// gramRows bounds the rows of one request to a kernel.
const gramRows = 256

// Point is an item with its features and its place in a [Space].
type Point struct {
	plugin.Point
	id int
	// row holds the kernel's values with itself and the earlier points that were held, by their ids.
	row []float64
}

// Example is a labelled point.
type Example struct {
	*Point
	Label int
	// Source says where the text came from.
	Source string
	// Origin is the example that this one was made from by Edits small edits, or nil.
	Origin *Point
	Edits  int
}

// Root returns the point that the example descends from by edits, or its own.
func (e Example) Root() *Point {
	if e.Origin != nil {
		return e.Origin
	}
	return e.Point
}

// Space holds the kernel's values between points. Each is computed once, for all chains and folds.
type Space struct {
	kernel plugin.Kernel
	held   []*Point
	next   int
}

// NewSpace returns an empty space under a fitted kernel.
func NewSpace(kernel plugin.Kernel) *Space { return &Space{kernel: kernel} }

// Add places points in the space.
func (s *Space) Add(ctx context.Context, points []plugin.Point) ([]*Point, error) {
	first := len(s.held)
	for batch := range slices.Chunk(points, gramRows) {
		columns := make([]plugin.Point, len(s.held))
		for i, p := range s.held {
			columns[i] = p.Point
		}
		rows, err := s.kernel.Gram(ctx, plugin.Block{Rows: batch, Columns: columns, Triangle: true})
		if err != nil {
			return nil, err
		}
		for i, values := range rows {
			p := &Point{Point: batch[i], id: s.next, row: make([]float64, s.next+1)}
			s.held, s.next = append(s.held, p), s.next+1
			for j, v := range values {
				p.row[s.held[j].id] = v
			}
		}
	}
	return slices.Clone(s.held[first:]), nil
}

// Forget drops a point that will not be used again.
func (s *Space) Forget(p *Point) {
	s.held = slices.DeleteFunc(s.held, func(other *Point) bool { return other == p })
}

// between returns k(a, b).
func between(a, b *Point) float64 {
	if a.id < b.id {
		return b.row[a.id]
	}
	return a.row[b.id]
}
