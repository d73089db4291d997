package solvers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/linalg"
)

// store holds a solver's points, as a Gram matrix or as rows of features. Either grows and shrinks only at its end.
// Only falkon has both, and its Gram matrix is that of the landmarks.
type store struct {
	// gram arrives as a lower triangle. Its first symmetricSize points have the upper triangle too, so that a
	// column can be read as a row, from one piece of memory.
	gram          [][]float64
	symmetricSize int
	// fillMu is held while the upper triangle is filled in.
	fillMu sync.Mutex

	features [][]float32

	// slabsInUse counts the slabs of all the store's submatrices.
	slabsInUse atomic.Int64
}

// size returns the number of points.
func (s *store) size() int {
	if s.features != nil {
		return len(s.features)
	}
	return len(s.gram)
}

// kernel returns the kernel's value for points i and j.
func (s *store) kernel(i, j int) float64 {
	if s.features != nil {
		return linalg.Dot(s.features[i], s.features[j])
	}
	return s.gram[i][j]
}

// Extend keeps the first points of the Gram matrix, and adds one for each row.
func (s *store) Extend(_ context.Context, keep int, rows [][]float64) error {
	if keep < 0 || keep > len(s.gram) {
		return fmt.Errorf("cannot keep %d of %d points", keep, len(s.gram))
	}
	for i, row := range rows {
		if len(row) != keep+i+1 {
			return fmt.Errorf("the row of point %d has %d values", keep+i, len(row))
		}
	}
	s.gram = append(s.gram[:keep], rows...)
	s.symmetricSize = min(s.symmetricSize, keep)
	return nil
}

// ExtendFeatures keeps the first rows of features, and adds more.
func (s *store) ExtendFeatures(_ context.Context, keep int, rows [][]float32) error {
	if keep < 0 || keep > len(s.features) {
		return fmt.Errorf("cannot keep %d of %d points", keep, len(s.features))
	}
	for _, row := range rows {
		matchesKept := keep == 0 || len(row) == len(s.features[0])
		if len(row) == 0 || len(row) != len(rows[0]) || !matchesKept {
			return errors.New("the rows of features are empty or differ in length")
		}
	}
	s.features = append(s.features[:keep], rows...)
	return nil
}

// fillUpperTriangle makes the Gram matrix square, by giving every row its values with the later points.
func (s *store) fillUpperTriangle() {
	s.fillMu.Lock()
	defer s.fillMu.Unlock()
	n, filled := len(s.gram), s.symmetricSize
	rowsHaveLengthN := n == 0 || len(s.gram[0]) == n // They are longer once points have been dropped.
	if filled == n && rowsHaveLengthN {
		return
	}

	newValues := (n - filled) * n
	forEachBand(n, newValues, func(first, end int) {
		for i := first; i < end; i++ {
			// A new row is the caller's memory, so it is copied. The copy has room for more points.
			if row := s.gram[i]; i >= filled || cap(row) < n {
				s.gram[i] = make([]float64, n, n+n/16+8)
				copy(s.gram[i], row)
			}
			s.gram[i] = s.gram[i][:n]
		}
	})
	forEachBand(n, newValues, func(first, end int) {
		for j := max(filled, first+1); j < n; j++ {
			for i, value := range s.gram[j][first:min(end, j)] {
				s.gram[first+i][j] = value
			}
		}
	})
	s.symmetricSize = n
}

// forEachBand splits n rows into bands, and works on them in parallel if there are many values to write. The rows
// of one band take their values from the same few cache lines of each later row.
func forEachBand(n, values int, work func(first, end int)) {
	const bandRows, minParallelValues = 32, 1 << 14
	if values < minParallelValues {
		work(0, n)
		return
	}
	bands := (n + bandRows - 1) / bandRows
	linalg.Parallel(bands, func(band int) { work(band*bandRows, min(n, (band+1)*bandRows)) })
}

// chunkRows is how many rows of features one core works on at a time. It is fixed, so that sums are added in the
// same order on any number of cores.
const chunkRows = 2048

func chunkCount(rows int) int { return (rows + chunkRows - 1) / chunkRows }

// forEachRow calls visit(i, φᵢ) in parallel, where φᵢ is the features of points[i].
func (s *store) forEachRow(points []int, visit func(i int, row []float32)) {
	linalg.Parallel(chunkCount(len(points)), func(chunk int) {
		for i := chunk * chunkRows; i < min(len(points), (chunk+1)*chunkRows); i++ {
			visit(i, s.features[points[i]])
		}
	})
}

// weightedSum returns Σ weight(i, φᵢ)·φᵢ, where φᵢ is the features of points[i]. It calls weight in parallel.
func (s *store) weightedSum(points []int, weight func(i int, row []float32) float64) []float64 {
	sums := make([][]float64, chunkCount(len(points)))
	linalg.Parallel(len(sums), func(chunk int) {
		sums[chunk] = make([]float64, len(s.features[0]))
		for i := chunk * chunkRows; i < min(len(points), (chunk+1)*chunkRows); i++ {
			row := s.features[points[i]]
			if w := weight(i, row); w != 0 {
				linalg.AddScaled(sums[chunk], w, row)
			}
		}
	})
	for _, sum := range sums[1:] {
		floats.Add(sums[0], sum)
	}
	return sums[0]
}
