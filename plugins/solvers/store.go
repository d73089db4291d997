package solvers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
)

// store holds points, as a Gram matrix or as rows of features. Either grows and shrinks at its end.
type store struct {
	// gram has both triangles for its first mirrored points, so that a column is one run of memory.
	gram      [][]float64
	mirrored  int
	mirroring sync.Mutex
	features  [][]float32
	// slabsInUse counts those of all the store's views.
	slabsInUse atomic.Int64
}

func (s *store) size() int {
	if s.features != nil {
		return len(s.features)
	}
	return len(s.gram)
}

func (s *store) Extend(_ context.Context, keep int, rows [][]float64) error {
	if keep < 0 || keep > len(s.gram) {
		return fmt.Errorf("cannot keep %d of %d points", keep, len(s.gram))
	}
	for i, row := range rows {
		if len(row) != keep+i+1 {
			return fmt.Errorf("the row of point %d has %d values", keep+i, len(row))
		}
	}
	s.gram, s.mirrored = append(s.gram[:keep], rows...), min(s.mirrored, keep)
	return nil
}

// mirror gives every row its values with the later points.
func (s *store) mirror() {
	// band rows take their values from the same few cache lines of each later row.
	const band = 32
	s.mirroring.Lock()
	defer s.mirroring.Unlock()
	n, known := len(s.gram), s.mirrored
	if known == n && (n == 0 || len(s.gram[0]) == n) {
		return
	}
	bands := func(work func(first, end int)) {
		if (n-known)*n < 1<<14 {
			work(0, n)
			return
		}
		numeric.Parallel((n+band-1)/band, func(b int) { work(b*band, min(n, (b+1)*band)) })
	}
	bands(func(first, end int) {
		for i := first; i < end; i++ {
			// A new row is the caller's memory, and is not written to.
			if row := s.gram[i]; i >= known || cap(row) < n {
				s.gram[i] = make([]float64, n, n+n/16+8)
				copy(s.gram[i], row)
			}
			s.gram[i] = s.gram[i][:n]
		}
	})
	bands(func(first, end int) {
		for j := max(known, first+1); j < n; j++ {
			for i, value := range s.gram[j][first:min(end, j)] {
				s.gram[first+i][j] = value
			}
		}
	})
	s.mirrored = n
}

func (s *store) ExtendFeatures(_ context.Context, keep int, rows [][]float32) error {
	if keep < 0 || keep > len(s.features) {
		return fmt.Errorf("cannot keep %d of %d points", keep, len(s.features))
	}
	for _, row := range rows {
		if len(row) == 0 || len(row) != len(rows[0]) || (keep > 0 && len(row) != len(s.features[0])) {
			return errors.New("the rows of features are empty or differ in length")
		}
	}
	s.features = append(s.features[:keep], rows...)
	return nil
}

// between returns the kernel's value for two of the points.
func (s *store) between(i, j int) float64 {
	if s.features != nil {
		return numeric.Dot(s.features[i], s.features[j])
	}
	return s.gram[i][j]
}

// passRows is the share of a pass over features that goes to one core. It is fixed, so that sums
// have one order on any machine.
const passRows = 2048

// pass calls weigh with each of the points' features, on all cores, and returns the features' sum
// under the weights that it gives.
func (s *store) pass(points []int, weigh func(i int, row []float32) float64) []float64 {
	sums := make([][]float64, (len(points)+passRows-1)/passRows)
	numeric.Parallel(len(sums), func(part int) {
		sums[part] = make([]float64, len(s.features[0]))
		for i := part * passRows; i < min(len(points), (part+1)*passRows); i++ {
			if w := weigh(i, s.features[points[i]]); w != 0 {
				numeric.AddWide(sums[part], w, s.features[points[i]])
			}
		}
	})
	for _, sum := range sums[1:] {
		floats.Add(sums[0], sum)
	}
	return sums[0]
}
