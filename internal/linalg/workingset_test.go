package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheWorkingSetIsSelectedAsInPlainGo(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for trial := range 600 {
			draw := func(choices ...float64) []float64 {
				out := make([]float64, 1+trial%37)
				for i := range out {
					out[i] = choices[rng.IntN(len(choices))]
				}
				return out
			}
			// Small whole numbers are exact, and often tie.
			g := draw(-2, -1, 0, 1, 2)
			a := draw(0, 1, 2)
			b := draw(0, 1)
			diagonal := draw(1, 2)
			mask := draw(0, math.Inf(-1))

			wantG := slices.Clone(g)
			first, gMax := k.selectFirst(g, a, b, mask, 0.5)
			wantFirst, wantGMax := selectFirstGo(wantG, a, b, mask, 0.5)
			if !slices.Equal(g, wantG) {
				t.Fatalf("trial %d: the gradient is %v, want %v", trial, g, wantG)
			}
			if first != wantFirst {
				t.Fatalf("trial %d: the first point is %d, want %d", trial, first, wantFirst)
			}
			if gMax != wantGMax {
				t.Fatalf("trial %d: gMax is %v, want %v", trial, gMax, wantGMax)
			}

			second, _, gap := k.selectSecond(g, a, diagonal, mask, 1, 2)
			wantSecond, _, wantGap := selectSecondGo(g, a, diagonal, mask, 1, 2)
			if gap != wantGap {
				t.Fatalf("trial %d: the gap is %v, want %v", trial, gap, wantGap)
			}
			if gap > 0 && second != wantSecond {
				t.Fatalf("trial %d: the second point is %d, want %d", trial, second, wantSecond)
			}
		}
	})
}
