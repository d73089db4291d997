package numeric

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func randomRows(rng *rand.Rand, n, size int) (rows [][]float32) {
	for range n {
		rows = append(rows, fill(rng, make([]float32, size)))
	}
	return rows
}

// shaped returns rows whose lengths begin at first, and grow by step.
func shaped(n, first, step int) (dst [][]float64) {
	for i := range n {
		dst = append(dst, make([]float64, first+i*step))
	}
	return dst
}

func TestProductsMatchPlainGoAndHaveTheSameBitsInAnyBlock(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for _, c := range [][2]int{{1, 1}, {7, 3}, {50, 257}, {13, 600}, {270, 18}} {
			n, rows := c[0], randomRows(rng, c[0], c[1])
			square, triangle := shaped(n, n, 0), shaped(n-n/3, n/3+1, 1)
			k.products(square, rows, rows)
			k.products(triangle, rows[n/3:], rows)
			for i, row := range square {
				for j, got := range row {
					check.Near(t, "a product", got, dotGo(rows[i], rows[j]), 1e-6*float64(c[1]))
					check.Near(t, "a dot product", k.dot(rows[i], rows[j]), dotGo(rows[i], rows[j]), 1e-11)
					if got != square[j][i] || (i >= n/3 && j <= i && got != triangle[i-n/3][j]) {
						t.Fatalf("%v: the bits at %d, %d depend on their place", c, i, j)
					}
				}
			}
		}
	})
}

func TestExpIsGoodToItsLastBitsAtAnyPlace(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, _ *rand.Rand) {
		x := []float64{0, 1e300, 2000}
		for v := -1400.0; v < 1400; v += 0.731 {
			x = append(x, v)
		}
		got := make([]float64, len(x))
		k.expWide(got, x, x, -0.5, 0)
		for i, v := range x {
			alone, want := []float64{v}, math.Exp(-v/2)
			k.expWide(alone, alone, alone, -0.5, 0)
			check.Near(t, "exp alone", alone[0], got[i], 0)
			check.Near(t, "exp", got[i], want, (2+math.Abs(v)/100)*2e-16*want)
		}
	})
}

func TestRiseAndFallChooseAsPlainGoDoes(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for trial := range 600 {
			// Small whole numbers are exact, and often tie.
			draw := func(values ...float64) (out []float64) {
				for range 1 + trial%37 {
					out = append(out, values[rng.IntN(len(values))])
				}
				return out
			}
			g, a, b, diagonal, barred := draw(-2, -1, 0, 1, 2), draw(0, 1, 2), draw(0, 1), draw(1, 2), draw(0, math.Inf(-1))
			plain := slices.Clone(g)
			up, top := k.rise(g, a, b, barred, 0.5)
			wantUp, wantTop := riseGo(plain, a, b, barred, 0.5)
			down, _, gap := k.fall(g, a, diagonal, barred, 1, 2)
			wantDown, _, wantGap := fallGo(plain, a, diagonal, barred, 1, 2)
			if up != wantUp || top != wantTop || !slices.Equal(g, plain) || gap != wantGap || (gap > 0 && down != wantDown) {
				t.Fatalf("trial %d: got %v, want %v", trial, []any{up, top, down, gap}, []any{wantUp, wantTop, wantDown, wantGap})
			}
		}
	})
}

func BenchmarkProducts(b *testing.B) {
	const n, size = 2200, 1536
	rows, triangle := randomRows(rand.New(rand.NewPCG(1, 2)), n, size), shaped(n, 1, 1)
	for b.Loop() {
		Products(triangle, rows, rows)
	}
	b.ReportMetric(1e-9*float64(b.N)*n*n*size/b.Elapsed().Seconds(), "GFLOP/s")
}
