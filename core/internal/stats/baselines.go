package stats

import (
	"math"
	"slices"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// Constant returns the score of the best classifier that gives every row the same label.
func (t Task) Constant() float64 {
	best := math.Inf(-1)
	for label := range t.Classes {
		predicted := slices.Repeat([]float64{float64(label)}, len(t.Gold))
		best = max(best, t.Score(predicted))
	}
	return best
}

// Nearest is the label similarity baseline. Given the embedding of each label's text, it returns the label that has
// the largest cosine with the point, and that cosine. In a tie, the first label wins.
func Nearest(p contract.Point, labels []contract.Point) (nearest int, largest float64) {
	largest = math.Inf(-1)
	squaredNorm := linalg.Dot(p.Vector, p.Vector)
	for i, label := range labels {
		norms := math.Sqrt(squaredNorm * linalg.Dot(label.Vector, label.Vector))
		cosine := ratio(linalg.Dot(p.Vector, label.Vector), norms)
		if cosine > largest {
			nearest, largest = i, cosine
		}
	}
	return nearest, largest
}
