package stats

import (
	"math"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// tools/reference/mixing.py wrote the reference.
func TestRHatAndEffectiveSampleSizeAgreeWithArviZ(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name      string
			RHat, ESS float64
			Draws     [][]float64
		}
	}
	readReference(t, "testdata/mixing.json", &reference)
	check.Equal(t, "the cases", len(reference.Cases), 10)
	for _, c := range reference.Cases {
		check.Near(t, c.Name+": R-hat", RHat(c.Draws), c.RHat, 1e-9*c.RHat)
		check.Near(t, c.Name+": the effective sample size", EffectiveSampleSize(c.Draws), c.ESS, 1e-9*c.ESS)
	}
}

func TestChainsThatAreTooShortOrAllEqualHaveNoDiagnostics(t *testing.T) {
	for name, draws := range map[string][][]float64{
		"no chain":    nil,
		"three draws": {{1, 2, 3}, {3, 1, 2}},
		"all equal":   {{1, 1, 1, 1}, {1, 1, 1, 1}},
	} {
		if rHat, size := RHat(draws), EffectiveSampleSize(draws); !math.IsNaN(rHat) || !math.IsNaN(size) {
			t.Errorf("%s: got R-hat %v and a size of %v, want NaN for both", name, rHat, size)
		}
	}
}

func TestChainsThatAreStuckApartHaveAnInfiniteRHat(t *testing.T) {
	check.Equal(t, "R-hat", RHat([][]float64{{1, 1, 1, 1, 1, 1}, {2, 2, 2, 2, 2, 2}, {4, 4, 4, 4, 4, 4}}), math.Inf(1))
}
