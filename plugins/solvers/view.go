package solvers

import (
	"sync"

	"gonum.org/v1/gonum/floats"
)

// Views keep their columns in slabs of this many values. Those of one Gram matrix have at most so many
// slabs together, which is 64 MB, however many cores are at work. A column that finds no room is
// gathered again each time, which costs about as much as using it.
const slabValues, mostSlabs = 1 << 15, 1 << 8

var slabs = sync.Pool{New: func() any { return new([slabValues]float64) }}

// view is the Gram matrix of some of the points, of which only the columns asked for are formed.
type view struct {
	*store
	points   []int
	diagonal []float64
	// leading counts the points that are the first of a Gram matrix, in order, as a chain's seeds are.
	// That part of a column can be read where it lies.
	leading int
	// columns has those that are kept. They lie in slabs, of which room is what is left of the last.
	columns [][]float64
	slabs   []*[slabValues]float64
	room    []float64
	// scratch has the last two columns that were not kept, the latest first. SMO reads two at a time.
	scratch [2][]float64
	// trailing is room for the part of a column after the leading points.
	trailing []float64
}

func (s *store) view(points []int) *view {
	v := &view{store: s, points: points, diagonal: make([]float64, len(points))}
	for i, p := range points {
		v.diagonal[i] = s.between(p, p)
	}
	for s.features == nil && v.leading < len(points) && points[v.leading] == v.leading {
		v.leading++
	}
	if v.leading < len(points) {
		v.columns = make([][]float64, len(points))
		v.trailing = make([]float64, len(points)-v.leading)
	}
	return v
}

// release lets other views have its memory. A nil view has none.
func (v *view) release() {
	if v == nil {
		return
	}
	for _, slab := range v.slabs {
		slabs.Put(slab)
	}
	v.slabsInUse.Add(-int64(len(v.slabs)))
}

// column returns column i, which is valid until two more have been asked for.
func (v *view) column(i int) []float64 {
	if v.leading == len(v.points) {
		return v.gram[i][:v.leading]
	}
	if v.columns[i] != nil {
		return v.columns[i]
	}
	column := v.allocate()
	v.columns[i] = column
	if column == nil {
		column = v.nextScratch()
	}
	if v.leading > 0 {
		copy(column, v.gram[v.points[i]][:v.leading])
	}
	v.gather(column[v.leading:], i)
	return column
}

// addColumn adds a multiple of column i to sum. A warm start reads most columns only this once, so it
// forms none.
func (v *view) addColumn(sum []float64, scale float64, i int) {
	if v.leading == len(v.points) || v.columns[i] != nil || v.features != nil {
		floats.AddScaled(sum, scale, v.column(i))
		return
	}
	floats.AddScaled(sum[:v.leading], scale, v.gram[v.points[i]][:v.leading])
	v.gather(v.trailing, i)
	floats.AddScaled(sum[v.leading:], scale, v.trailing)
}

// gather fills in the part of column i after the leading points.
func (v *view) gather(trailing []float64, i int) {
	points := v.points[v.leading:]
	if v.features != nil {
		for j, p := range points {
			trailing[j] = v.between(v.points[i], p)
		}
		return
	}
	row := v.gram[v.points[i]]
	for j, p := range points {
		trailing[j] = row[p]
	}
}

// allocate returns room for a column that is kept, or nil if there is none left.
func (v *view) allocate() []float64 {
	n := len(v.points)
	if n > len(v.room) {
		// A column of features is dear to compute, and their views are small, so it is always kept.
		if n > slabValues || (v.features == nil && v.slabsInUse.Load() >= mostSlabs) {
			return nil
		}
		v.slabsInUse.Add(1)
		slab := slabs.Get().(*[slabValues]float64)
		v.slabs = append(v.slabs, slab)
		v.room = slab[:]
	}
	column := v.room[:n]
	v.room = v.room[n:]
	return column
}

// nextScratch returns the older of the two scratch columns, to be overwritten.
func (v *view) nextScratch() []float64 {
	older := v.scratch[1]
	if older == nil {
		older = make([]float64, len(v.points))
	}
	v.scratch = [2][]float64{older, v.scratch[0]}
	return older
}
