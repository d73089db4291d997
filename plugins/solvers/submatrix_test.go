package solvers

import (
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// storeOfProducts returns a store whose kernel value of points i and j is (i + 1)·(j + 1).
func storeOfProducts(t *testing.T, n int) *store {
	t.Helper()
	rows := make([][]float64, n)
	for i := range rows {
		for j := range i + 1 {
			rows[i] = append(rows[i], float64((i+1)*(j+1)))
		}
	}
	s := &store{}
	check.OK(t, s.Extend(t.Context(), 0, rows))
	s.fillUpperTriangle()
	return s
}

func TestASubmatrixHasTheSameColumnsWithOrWithoutRoomToKeepThem(t *testing.T) {
	for _, inUse := range []int64{0, maxSlabs} {
		s := storeOfProducts(t, 5)
		s.slabsInUse.Store(inUse)
		m := s.newSubmatrix([]int{0, 1, 4})
		sum := []float64{1, 1, 1}
		m.addColumn(sum, 10, 2)
		got := slices.Concat(m.column(1), m.column(2), sum)
		if want := []float64{2, 4, 10, 5, 10, 25, 51, 101, 251}; !slices.Equal(got, want) {
			t.Errorf("with %d slabs in use: got %v, want %v", inUse, got, want)
		}
		if now := s.slabsInUse.Load(); now != max(1, inUse) {
			t.Errorf("%d slabs are in use, want %d", now, max(1, inUse))
		}
		m.release()
		if now := s.slabsInUse.Load(); now != inUse {
			t.Errorf("%d slabs are in use after the release, want %d", now, inUse)
		}
	}
}

func TestASubmatrixPassesOnlyToAProblemOfTheSamePoints(t *testing.T) {
	s := storeOfProducts(t, 4)
	warm := &warmStart{}
	first := warm.submatrixOf(s, []int{1, 2})
	if warm.submatrixOf(s, []int{1, 2}) != first {
		t.Error("the same points got a new submatrix, want the first one again")
	}
	got := warm.submatrixOf(s, []int{1, 3}).column(0)
	if want := []float64{4, 8}; !slices.Equal(got, want) {
		t.Errorf("other points got the column %v, want %v", got, want)
	}
}
