package solvers

import (
	"context"
	"fmt"
)

// gram is a symmetric matrix that grows and shrinks at its end. Both triangles are stored, so that
// a column is one run of memory.
type gram struct {
	rows [][]float64
}

func (g *gram) Extend(_ context.Context, keep int, rows [][]float64) error {
	if keep < 0 || keep > len(g.rows) {
		return fmt.Errorf("cannot keep %d of %d points", keep, len(g.rows))
	}
	for i, row := range rows {
		if len(row) != keep+i+1 {
			return fmt.Errorf("the row of point %d has %d values", keep+i, len(row))
		}
	}
	g.rows = g.rows[:keep]
	for _, row := range rows {
		g.rows = append(g.rows, append(make([]float64, 0, keep+len(rows)), row...))
	}
	for i := range g.rows {
		g.rows[i] = g.rows[i][:max(keep, i+1)]
		for j := len(g.rows[i]); j < len(g.rows); j++ {
			g.rows[i] = append(g.rows[i], g.rows[j][i])
		}
	}
	return nil
}

// view is the matrix of some of the points.
type view struct {
	all      [][]float64
	points   []int
	diagonal []float64
	// gathered holds the columns asked for so far. It is nil where the points are the first ones in order.
	gathered [][]float64
}

func (g *gram) view(points []int) *view {
	v := &view{all: g.rows, points: points, diagonal: make([]float64, len(points))}
	for i, p := range points {
		if v.diagonal[i] = g.rows[p][p]; p != i && v.gathered == nil {
			v.gathered = make([][]float64, len(points))
		}
	}
	return v
}

func (v *view) column(i int) []float64 {
	row := v.all[v.points[i]]
	if v.gathered == nil {
		return row[:len(v.points)]
	}
	if v.gathered[i] == nil {
		v.gathered[i] = make([]float64, len(v.points))
		for j, p := range v.points {
			v.gathered[i][j] = row[p]
		}
	}
	return v.gathered[i]
}
