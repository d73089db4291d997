package machine

import (
	"math"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/linalg"
)

func TestPairForms(t *testing.T) {
	for form, want := range map[string][]float32{
		PairDifference: {-3, 1},
		PairAbsolute:   {3, 1},
		PairProduct:    {0, 20},
		PairCosine:     {0.8},
		PairConcat:     {3, 4, 0, 5},
	} {
		wantSlice(t, form, pairForms[form]([]float32{3, 4}, []float32{0, 5}), want...)
	}
}

func TestAStandardisedBlockIsCentredAndAsLongAsItsWeight(t *testing.T) {
	for how, ratio := range map[Standardize]float64{StandardizeBlock: -200, StandardizeCoordinates: -1} {
		transform := FeatureTransform{Weight: 3}
		transform.standardize(how, [][]float32{{1, 100, 7}, {3, 500, 7}})
		got := transform.appendTransformed(nil, []float32{3, 100, 7})
		check.Near(t, "the length", math.Sqrt(linalg.Dot(got, got)), 3, 1e-6)
		check.Near(t, "the coordinates' ratio", float64(got[1]/got[0]), ratio, 1e-4)
		check.Near(t, "the constant coordinate", float64(got[2]), 0, 0)
	}
}
