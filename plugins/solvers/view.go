package solvers

import "sync"

// A view keeps its columns in slabs of this many values, and at most so many slabs.
const slabValues, mostSlabs = 1 << 15, 1 << 10

var slabs = sync.Pool{New: func() any { return new([slabValues]float64) }}

// view is the Gram matrix of some of the points, of which only the columns asked for are formed.
type view struct {
	*store
	points   []int
	diagonal []float64
	// columns is nil where the points are the first of a Gram matrix, in order.
	columns [][]float64
	// held counts the values in the columns. They lie in slabs, of which room is what is left of the last.
	held  int
	slabs []*[slabValues]float64
	room  []float64
}

func (s *store) view(points []int) *view {
	v := &view{store: s, points: points, diagonal: make([]float64, len(points))}
	for i, p := range points {
		if v.diagonal[i] = s.between(p, p); (p != i || s.features != nil) && v.columns == nil {
			v.columns = make([][]float64, len(points))
		}
	}
	return v
}

// release lets other views have its memory. A nil view has none.
func (v *view) release() {
	for i := 0; v != nil && i < len(v.slabs); i++ {
		slabs.Put(v.slabs[i])
	}
}

func (v *view) column(i int) []float64 {
	if v.columns == nil {
		return v.gram[i][:len(v.points)]
	}
	if v.columns[i] == nil {
		v.form(i)
	}
	return v.columns[i]
}

func (v *view) form(i int) {
	n := len(v.points)
	if v.held += n; v.held > mostSlabs*slabValues {
		v.held, v.slabs = n, nil // the caller may still be reading a column, so they are not released
		clear(v.columns)
	}
	if n > slabValues {
		v.room = make([]float64, n)
	} else if n > len(v.room) {
		v.slabs = append(v.slabs, slabs.Get().(*[slabValues]float64))
		v.room = v.slabs[len(v.slabs)-1][:]
	}
	column := v.room[:n]
	if v.columns[i], v.room = column, v.room[n:]; v.features != nil {
		for j, p := range v.points {
			column[j] = v.between(v.points[i], p)
		}
		return
	}
	row := v.gram[v.points[i]]
	for j, p := range v.points {
		column[j] = row[p]
	}
}
