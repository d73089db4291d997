package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Bootstrap tests whether two samples of the same rows differ in their mean score, and returns the
// difference with its interval, and the two-sided p.
//
// Rows alone are not enough: with many of them, two seeds of one recipe differ "significantly". So
// the difference's variance is the paired bootstrap's over rows, plus that of the mean over repeats,
// and the statistic is read as Student's t with Satterthwaite's degrees of freedom:
//
//	t = d / √Σ vᵢ        ν = (Σ vᵢ)² / Σ (vᵢ² / νᵢ)
//
// sameSeeds says that repeat i of one has the seed of repeat i of the other.
func Bootstrap(a, b Sample, sameSeeds bool) (difference Estimate, p float64) {
	var variance, weight float64
	add := func(v float64, n int) {
		if n > 1 {
			variance, weight = variance+v, weight+v*v/float64(n-1)
		}
	}
	add(stat.Variance(a.differences(b), nil), a.rows)
	repeats := [][]float64{a.Scores, b.Scores}
	if sameSeeds {
		repeats = [][]float64{floats.SubTo(make([]float64, len(a.Scores)), a.Scores, b.Scores)}
	}
	for _, scores := range repeats {
		add(stat.Variance(scores, nil)/float64(len(scores)), len(scores))
	}
	d := stat.Mean(a.Scores, nil) - stat.Mean(b.Scores, nil)
	if variance < 1e-24 {
		// Nothing varies, as when one side gets every row right and the other none. A sign test remains.
		if p = 1; math.Abs(d) > 1e-12 {
			p = signTest(a.rows, 0)
		}
		return Estimate{d, d, d}, p
	}
	t := distuv.StudentsT{Sigma: math.Sqrt(variance), Nu: variance * variance / weight}
	half := t.Quantile(0.975)
	return Estimate{d, d - half, d + half}, min(1, 2*t.Survival(math.Abs(d)))
}

// McNemar is the exact two-sided test of whether two classifiers err equally often. It counts the rows
// that a gets right in more of its repeats than b does, and the reverse. It takes no account of seeds.
func McNemar(a, b Sample) (wins, losses int, p float64) {
	for i := range a.right {
		if a.right[i] > b.right[i] {
			wins++
		} else if a.right[i] < b.right[i] {
			losses++
		}
	}
	return wins, losses, signTest(wins, losses)
}

// signTest is twice the binomial tail P(X ≤ k) = I½(n − k, k + 1).
func signTest(wins, losses int) float64 {
	if wins == losses {
		return 1
	}
	return min(1, 2*mathext.RegIncBeta(float64(max(wins, losses)), float64(min(wins, losses)+1), 0.5))
}

// Holm returns p-values adjusted so that rejecting those below α errs at all with a chance of at most α.
func Holm(p []float64) []float64 {
	sorted, order := slices.Clone(p), make([]int, len(p))
	floats.Argsort(sorted, order)
	adjusted, floor := make([]float64, len(p)), 0.0
	for rank, i := range order {
		floor = max(floor, min(1, float64(len(p)-rank)*p[i]))
		adjusted[i] = floor
	}
	return adjusted
}
