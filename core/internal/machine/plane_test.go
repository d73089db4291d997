package machine

import (
	"math"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestThePlaneShowsTheDecisionAndTheWidestOtherDirection(t *testing.T) {
	// The examples are the corners of a box. The classes differ along x, and the box is wider along y than along z.
	cache := newLinearCache()
	var examples []Example
	for _, z := range []float32{-0.5, 0.5} {
		for _, y := range []float32{-3, 3} {
			for label, x := range []float32{-1, 1} {
				examples = append(examples, Example{Point: addPoint(t, cache, x, y, z), Label: label})
			}
		}
	}
	points := learn(t, &meansSolver{}, Settings{Search: Search{C: 0.25, Folds: 2}}, examples).Fit().Plane().Points

	sign := math.Copysign(1, float64(points[2].Y)) // A principal component may point either way.
	for i, e := range examples {
		check.Near(t, "X", float64(points[i].X), 2*float64(e.Vector[0]), 1e-6)
		check.Near(t, "Y", sign*float64(points[i].Y), float64(e.Vector[1]), 1e-5)
	}
}
