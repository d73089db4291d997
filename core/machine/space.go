// Package machine owns the kernel machine: features, the Gram matrix, many classes, the search,
// calibration, and the classifier that a run saves. Kernels and solvers are plugins.
package machine

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// gramRows bounds the rows of one request to a kernel or a solver.
const gramRows = 256

// Point is an item with its features and its place in a [Space].
type Point struct {
	plugin.Point
	id int
	// sights has one for each lens. Kernel values are those with the point itself and the earlier
	// points that were held, by their ids.
	sights []sight
	// forgotten tells a solver that holds the point to drop it.
	forgotten bool
}

// ID numbers the points of a space in the order they were added.
func (p *Point) ID() int { return p.id }

// sight returns the point through lens k, with kernel values in the order of the examples.
func (p *Point) sight(k int, examples []Example) sight {
	if p.sights[k].features != nil {
		return p.sights[k]
	}
	values := make([]float64, len(examples))
	for i, e := range examples {
		values[i] = p.kernelValue(k, e.Point)
	}
	return sight{kernel: values}
}

// kernelValue returns that of two points through exact lens k. The later of the two has it.
func (p *Point) kernelValue(k int, other *Point) float64 {
	if p.id < other.id {
		return other.sights[k].kernel[p.id]
	}
	return p.sights[k].kernel[other.id]
}

// sightsAmong returns what gives each example's own sight, which is valid until the next is asked for.
func sightsAmong(examples []Example, k int) func(i int) sight {
	ids, rows, values := make([]int, len(examples)), make([][]float64, len(examples)), make([]float64, len(examples))
	for i, e := range examples {
		ids[i], rows[i] = e.id, e.sights[k].kernel
	}
	return func(i int) sight {
		if rows[i] == nil {
			return examples[i].sights[k]
		}
		own, row := ids[i], rows[i]
		for j, id := range ids {
			if own < id {
				values[j] = rows[j][own]
			} else {
				values[j] = row[id]
			}
		}
		return sight{kernel: values}
	}
}

// Example is a labelled point.
type Example struct {
	*Point
	Label int
	// Value, if set, is its target in a regression, in place of its label's level.
	Value *float64
	// Weight, if not 0, multiplies its bound on α.
	Weight float64
	// Source says where the text came from.
	Source string
	// Origin is the example that this one was made from by Edits small edits, or nil.
	Origin *Point
	Edits  int
	// Steps is how many its chain had taken once it joined.
	Steps int
}

// Root returns the point that the example descends from by edits, or its own.
func (e Example) Root() *Point {
	if e.Origin != nil {
		return e.Origin
	}
	return e.Point
}

// Space holds points as each kernel of a search sees them. Every value is computed once, for all
// chains, folds and values of C.
type Space struct {
	lenses []Lens
	held   []*Point
	next   int
}

// NewSpace returns an empty space.
func NewSpace(lenses ...Lens) *Space { return &Space{lenses: lenses} }

// Add places points in the space. It returns a [*MemoryError] if they would not fit.
func (s *Space) Add(ctx context.Context, points []plugin.Point) ([]*Point, error) {
	first := len(s.held)
	exact := len(slices.DeleteFunc(slices.Clone(s.lenses), func(l Lens) bool { return !l.exact() }))
	if len(points) > 0 {
		w := Workload{Seeds: float64(first + len(points)), Width: len(points[0].Vector), ExactKernels: exact}
		if err := w.Check(); err != nil {
			return nil, err
		}
	}
	for batch := range slices.Chunk(points, gramRows) {
		block := plugin.Block{Rows: slices.Clone(batch), Triangle: true}
		for i := 0; i < len(s.held) && exact > 0; i++ {
			block.Columns = append(block.Columns, s.held[i].Point)
		}
		for i, p := range batch {
			p.Key = uint64(s.next + 1)
			block.Rows[i] = p
			s.held, s.next = append(s.held, &Point{Point: p, id: s.next}), s.next+1
		}
		for _, lens := range s.lenses {
			sights, err := lens.see(ctx, block)
			if err != nil {
				return nil, err
			}
			for i, p := range s.held[len(s.held)-len(batch):] {
				p.sights = append(p.sights, s.byID(sights[i], p))
			}
		}
	}
	return slices.Clone(s.held[first:]), nil
}

// byID spreads out kernel values that are in the order of the points held.
func (s *Space) byID(x sight, p *Point) sight {
	if x.features != nil || len(x.kernel) == p.id+1 {
		return x
	}
	spread := make([]float64, p.id+1)
	for j, v := range x.kernel {
		spread[s.held[j].id] = v
	}
	return sight{kernel: spread}
}

// Forget drops a point that will not be used again. No learner may be at work meanwhile.
func (s *Space) Forget(p *Point) {
	p.forgotten = true
	s.held = slices.DeleteFunc(s.held, func(other *Point) bool { return other == p })
}
