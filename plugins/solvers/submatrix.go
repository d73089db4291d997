package solvers

import (
	"sync"

	"gonum.org/v1/gonum/floats"
)

const (
	// slabValues is the size of a slab, which is a piece of memory that holds cached columns.
	slabValues = 1 << 15
	// maxSlabs limits the submatrices of one Gram matrix to 64 MB in all, however many cores are at work.
	// A column that finds no room is gathered again each time, which costs about as much as using it.
	maxSlabs = 1 << 8
)

var slabPool = sync.Pool{New: func() any { return new([slabValues]float64) }}

// submatrix is the Gram matrix of some of a store's points. Like LIBSVM's kernel cache, it forms a column only when
// that is asked for, and keeps it if there is room.
type submatrix struct {
	*store
	// points has the store's index of each of the submatrix's points.
	points   []int
	diagonal []float64
	// leading counts the first points for which points[i] == i, as holds for a chain's seeds. That part of a
	// column can be read straight from the store's Gram matrix.
	leading int
	// columns has the cached columns, and nil for the others. They lie in slabs. free is the rest of the last slab.
	columns [][]float64
	slabs   []*[slabValues]float64
	free    []float64
	// scratch has the last two columns that were not cached, with the latest first. SMO reads two at a time.
	scratch [2][]float64
	// trailing is a buffer for the part of a column after the leading points.
	trailing []float64
}

// newSubmatrix returns the Gram matrix of some points. The caller must release it.
func (s *store) newSubmatrix(points []int) *submatrix {
	m := &submatrix{store: s, points: points, diagonal: make([]float64, len(points))}
	for i, p := range points {
		m.diagonal[i] = s.kernel(p, p)
	}
	for s.features == nil && m.leading < len(points) && points[m.leading] == m.leading {
		m.leading++
	}
	if m.leading < len(points) {
		m.columns = make([][]float64, len(points))
		m.trailing = make([]float64, len(points)-m.leading)
	}
	return m
}

// release returns the submatrix's slabs to the pool. It may be called on nil.
func (m *submatrix) release() {
	if m == nil {
		return
	}
	for _, slab := range m.slabs {
		slabPool.Put(slab)
	}
	m.slabsInUse.Add(-int64(len(m.slabs)))
}

// column returns column i, which is valid until two more have been asked for.
func (m *submatrix) column(i int) []float64 {
	if m.leading == len(m.points) {
		return m.gram[i][:m.leading]
	}
	if m.columns[i] != nil {
		return m.columns[i]
	}
	column := m.allocate()
	m.columns[i] = column
	if column == nil {
		column = m.nextScratch()
	}
	if m.leading > 0 {
		copy(column, m.gram[m.points[i]][:m.leading])
	}
	m.gather(column[m.leading:], i)
	return column
}

// addColumn adds scale times column i to sum. It caches no column of a Gram matrix, because a warm start reads
// most of them only once.
func (m *submatrix) addColumn(sum []float64, scale float64, i int) {
	if m.leading == len(m.points) || m.columns[i] != nil || m.features != nil {
		floats.AddScaled(sum, scale, m.column(i))
		return
	}
	floats.AddScaled(sum[:m.leading], scale, m.gram[m.points[i]][:m.leading])
	m.gather(m.trailing, i)
	floats.AddScaled(sum[m.leading:], scale, m.trailing)
}

// gather fills in the part of column i after the leading points.
func (m *submatrix) gather(trailing []float64, i int) {
	points := m.points[m.leading:]
	if m.features != nil {
		for j, p := range points {
			trailing[j] = m.kernel(m.points[i], p)
		}
		return
	}
	row := m.gram[m.points[i]]
	for j, p := range points {
		trailing[j] = row[p]
	}
}

// allocate returns room in the cache for a column, or nil if there is none left.
func (m *submatrix) allocate() []float64 {
	n := len(m.points)
	if n > len(m.free) {
		// The limit does not apply to features. Their columns are costly to compute, and their submatrices are small.
		cacheIsFull := m.features == nil && m.slabsInUse.Load() >= maxSlabs
		if n > slabValues || cacheIsFull {
			return nil
		}
		m.slabsInUse.Add(1)
		slab := slabPool.Get().(*[slabValues]float64)
		m.slabs = append(m.slabs, slab)
		m.free = slab[:]
	}
	column := m.free[:n]
	m.free = m.free[n:]
	return column
}

// nextScratch returns the older of the two scratch columns, to be overwritten.
func (m *submatrix) nextScratch() []float64 {
	older := m.scratch[1]
	if older == nil {
		older = make([]float64, len(m.points))
	}
	m.scratch = [2][]float64{older, m.scratch[0]}
	return older
}
