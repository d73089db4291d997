package head

import (
	"math"

	"github.com/langkern/langkern/internal/linalg"
)

const (
	// nearlySame is a cosine that two directions of one text exceed, whatever the rounding.
	nearlySame = 0.99999
	// liftShare is the length of a direction's extra coordinate, as a share of the examples' distance from their mean.
	liftShare = 0.15
	// sampleSize is how many examples it takes to tell what is usual among them.
	sampleSize = 200
)

// Space turns vectors into directions from the mean of a machine's examples. An embedder puts all texts in a narrow
// cone, and their cosines say much more once it is centred.
type Space struct {
	// centre is empty for a machine that has no examples.
	centre []float64
	// lift is an extra coordinate. Without it, two texts with one or two features could have the same direction.
	lift float32
}

func newSpace(examples []Example) Space {
	if len(examples) == 0 {
		return Space{lift: liftShare}
	}
	share := 1 / float64(len(examples))
	centre := make([]float64, len(examples[0].Vector))
	for _, e := range examples {
		linalg.AddScaled(centre, share, e.Vector)
	}
	var variance float64
	for _, e := range examples {
		for j, x := range e.Vector {
			deviation := float64(x) - centre[j]
			variance += share * deviation * deviation
		}
	}
	return Space{centre: centre, lift: float32(liftShare * math.Sqrt(variance))}
}

// Direction returns a new vector of length 1. The dot product of two directions is their cosine.
func (s Space) Direction(vector []float32) []float32 {
	direction := make([]float32, len(vector)+1)
	copy(direction, vector)
	for j, mean := range s.centre {
		direction[j] -= float32(mean)
	}
	direction[len(vector)] = s.lift
	linalg.Normalize(direction)
	return direction
}

func (s Space) directions(vectors [][]float32) [][]float32 {
	directions := make([][]float32, len(vectors))
	for i, vector := range vectors {
		directions[i] = s.Direction(vector)
	}
	return directions
}

// AreAmong reports, for each vector, whether one of some others is the same but for rounding.
func (s Space) AreAmong(vectors, others [][]float32) []bool {
	found := make([]bool, len(vectors))
	rows, columns := s.directions(vectors), s.directions(others)
	for i, row := range cosines(rows, columns) {
		for j, cosine := range row {
			found[i] = found[i] || isSame(rows[i], columns[j], cosine)
		}
	}
	return found
}

// isSame reports whether two directions are those of one text. With few features, their cosine is too coarse to tell.
func isSame(a, b []float32, cosine float64) bool {
	if cosine <= nearlySame {
		return false
	}
	const roundingError = 1e-10
	var squaredDistance float64
	for j := range a {
		squaredDistance += float64((a[j] - b[j]) * (a[j] - b[j]))
	}
	return squaredDistance < roundingError
}

func (s Space) asDirections(examples []Example) []Example {
	directions := make([]Example, len(examples))
	for i, e := range examples {
		directions[i] = Example{Vector: s.Direction(e.Vector), Label: e.Label}
	}
	return directions
}

// cosines compares each of some directions with each of some others.
func cosines(rows, columns [][]float32) [][]float64 {
	products := make([][]float64, len(rows))
	for i := range products {
		products[i] = make([]float64, len(columns))
	}
	if len(rows) > 0 && len(columns) > 0 {
		linalg.Products(products, rows, columns)
	}
	return products
}

func vectorsOf(examples []Example) [][]float32 {
	vectors := make([][]float32, len(examples))
	for i, e := range examples {
		vectors[i] = e.Vector
	}
	return vectors
}

// Sample returns enough of a list to tell what is usual in it. The elements are evenly spaced.
func Sample[T any](all []T) []T {
	sample := make([]T, min(len(all), sampleSize))
	for i := range sample {
		sample[i] = all[i*len(all)/len(sample)]
	}
	return sample
}
