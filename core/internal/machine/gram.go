package machine

import (
	"context"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

// maxRequestPoints is the most points in one request to a kernel, or in one upload to a solver.
const maxRequestPoints = 256

// GramCache holds the training points, each with its row under every kernel of the search. So a kernel value is
// computed once, however many chains, folds and values of C use it.
//
// The Gram matrix is stored as a lower triangle: each [Point] has its values with the points before it.
type GramCache struct {
	kernels []FittedKernel
	// points are those that have been added and not forgotten, in the order of their IDs.
	points []*Point
	nextID int
}

// NewGramCache returns an empty cache for some kernels.
func NewGramCache(kernels ...FittedKernel) *GramCache { return &GramCache{kernels: kernels} }

// Add computes the kernel rows of some points, and caches them. It returns a [*MemoryError] if they would not fit.
func (g *GramCache) Add(ctx context.Context, points []contract.Point) ([]*Point, error) {
	if err := g.checkMemory(points); err != nil {
		return nil, err
	}
	first := len(g.points)
	for batch := range slices.Chunk(points, maxRequestPoints) {
		if err := g.addBatch(ctx, batch); err != nil {
			return nil, err
		}
	}
	return slices.Clone(g.points[first:]), nil
}

func (g *GramCache) checkMemory(added []contract.Point) error {
	if len(added) == 0 {
		return nil
	}
	workload := Workload{
		Seeds:        float64(len(g.points) + len(added)),
		Width:        len(added[0].Vector),
		ExactKernels: g.countExactKernels(),
	}
	return workload.Check()
}

func (g *GramCache) countExactKernels() int {
	count := 0
	for _, kernel := range g.kernels {
		if kernel.exact() {
			count++
		}
	}
	return count
}

// addBatch makes one request to each kernel.
func (g *GramCache) addBatch(ctx context.Context, batch []contract.Point) error {
	block := contract.Block{Rows: slices.Clone(batch), Triangle: true}
	if g.countExactKernels() > 0 {
		for _, p := range g.points {
			block.Columns = append(block.Columns, p.Point)
		}
	}

	first := len(g.points)
	for i := range block.Rows {
		block.Rows[i].Key = uint64(g.nextID + 1) // The key 0 means none.
		g.points = append(g.points, &Point{Point: block.Rows[i], id: g.nextID})
		g.nextID++
	}

	for _, kernel := range g.kernels {
		rows, err := kernel.evaluate(ctx, block)
		if err != nil {
			return err
		}
		for i, p := range g.points[first:] {
			p.rows = append(p.rows, g.indexByID(rows[i], p))
		}
	}
	return nil
}

// indexByID takes a point's row with its values in the order of g.points, and moves each value to the index of
// its point's ID. The two differ once a point has been forgotten.
func (g *GramCache) indexByID(row kernelRow, p *Point) kernelRow {
	if row.features != nil || len(row.values) == p.id+1 {
		return row
	}
	values := make([]float64, p.id+1)
	for j, value := range row.values {
		values[g.points[j].id] = value
	}
	return kernelRow{values: values}
}

// Forget drops a point that will not be used again, such as a rejected proposal.
// No learner may be at work during the call.
func (g *GramCache) Forget(p *Point) {
	p.forgotten = true
	g.points = slices.DeleteFunc(g.points, func(other *Point) bool { return other == p })
}

// Point is an item with its features, which has been added to a [GramCache].
type Point struct {
	contract.Point
	id int
	// rows has an entry for each of the cache's kernels. An exact kernel's values are indexed by the other point's
	// ID, up to this point's own.
	rows []kernelRow
	// forgotten tells a solver that holds the point to drop it.
	forgotten bool
}

// ID numbers the points of a cache from 0, in the order in which they were added.
func (p *Point) ID() int { return p.id }

// kernelValue returns the value of an exact kernel for two points. The later of the two stores it.
func (p *Point) kernelValue(kernel int, other *Point) float64 {
	if p.id < other.id {
		return other.rows[kernel].values[p.id]
	}
	return p.rows[kernel].values[other.id]
}

// rowAgainst returns the point's row under a kernel, with any values in the order of the examples.
func (p *Point) rowAgainst(kernel int, examples []Example) kernelRow {
	if p.rows[kernel].features != nil {
		return p.rows[kernel]
	}
	values := make([]float64, len(examples))
	for i, e := range examples {
		values[i] = p.kernelValue(kernel, e.Point)
	}
	return kernelRow{values: values}
}

// gramRows returns a function that gives row i of the examples' own Gram matrix. It is a faster
// [Point.rowAgainst] for many rows. It reuses one buffer, so a row is valid only until the next call.
func gramRows(examples []Example, kernel int) func(i int) kernelRow {
	ids := make([]int, len(examples))
	triangle := make([][]float64, len(examples))
	for i, e := range examples {
		ids[i] = e.id
		triangle[i] = e.rows[kernel].values
	}
	buffer := make([]float64, len(examples))
	return func(i int) kernelRow {
		ownID, ownValues := ids[i], triangle[i]
		if ownValues == nil {
			return examples[i].rows[kernel]
		}
		for j, id := range ids {
			if ownID < id {
				buffer[j] = triangle[j][ownID]
			} else {
				buffer[j] = ownValues[id]
			}
		}
		return kernelRow{values: buffer}
	}
}
