package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// BootstrapTest tests whether two samples of the same rows have the same mean score. It returns the difference a − b
// with its 95% interval, and the two-sided p-value. It is the simplest case of [ContrastTest].
//
// sameSeeds says that repeat i of a has the same random seed as repeat i of b, so that the repeats are paired too.
func BootstrapTest(a, b Sample, sameSeeds bool) (difference Estimate, p float64) {
	terms := []Term{{Sample: a, Weight: 1}, {Sample: b, Weight: -1}}
	if !sameSeeds {
		terms[1].Seeds = "others"
	}
	return ContrastTest(terms)
}

// Term is one sample's part in a weighted sum of mean scores.
type Term struct {
	Sample Sample
	Weight float64
	// Terms with the same Rows were scored on the same rows. If they have the same Seeds too, their repeats are paired.
	Rows, Seeds string
}

// ContrastTest tests whether a weighted sum of mean scores, d, is 0. It returns d with its 95% interval, and the
// two-sided p-value. The weights of each set of rows should add up to 0.
//
// A test over rows alone is not enough, since with many rows even two random seeds of one recipe differ
// "significantly". So the variance of d is a sum of parts vᵢ: the paired bootstrap's variance over each set of rows,
// and the variance of the mean over each set of repeats. The statistic follows Student's t, with the
// Welch-Satterthwaite degrees of freedom:
//
//	t = d / √Σ vᵢ        ν = (Σ vᵢ)² / Σ (vᵢ² / νᵢ)
//
// This assumes that the parts are independent, and that d is roughly normal. A single repeat adds no variance, so the
// test cannot then see what another seed would do.
func ContrastTest(terms []Term) (contrast Estimate, p float64) {
	var parts varianceSum
	rows := 0
	for _, sameRows := range groupTerms(terms, func(t Term) string { return t.Rows }) {
		resampled := weightedSum(sameRows, func(s Sample) []float64 { return s.resampled })
		parts.add(stat.Variance(resampled, nil), sameRows[0].Sample.rows)
		rows += sameRows[0].Sample.rows

		for _, sameSeeds := range groupTerms(sameRows, func(t Term) string { return t.Seeds }) {
			parts.addMeanOf(weightedSum(sameSeeds, func(s Sample) []float64 { return s.Scores }))
		}
	}

	d := Contrast(terms)
	if parts.variance < 1e-24 {
		// Nothing varies, so t is undefined. Either the sides are equal, or one wins on every row, as in a sign test.
		exact := Estimate{Value: d, Low: d, High: d}
		if math.Abs(d) > 1e-12 {
			return exact, signTest(rows, 0)
		}
		return exact, 1
	}

	t := distuv.StudentsT{Sigma: math.Sqrt(parts.variance), Nu: parts.degreesOfFreedom()}
	halfWidth := t.Quantile(0.975)
	p = min(1, 2*t.Survival(math.Abs(d)))
	return Estimate{Value: d, Low: d - halfWidth, High: d + halfWidth}, p
}

// Contrast returns the weighted sum of some mean scores.
func Contrast(terms []Term) float64 {
	var sum float64
	for _, t := range terms {
		sum += t.Weight * t.Sample.meanScore()
	}
	return sum
}

// groupTerms keeps the order of the terms, so that a sum over the groups is always rounded in the same way.
func groupTerms(terms []Term, key func(Term) string) [][]Term {
	var groups [][]Term
	indexOf := map[string]int{}
	for _, t := range terms {
		if _, known := indexOf[key(t)]; !known {
			indexOf[key(t)] = len(groups)
			groups = append(groups, nil)
		}
		i := indexOf[key(t)]
		groups[i] = append(groups[i], t)
	}
	return groups
}

func weightedSum(terms []Term, values func(Sample) []float64) []float64 {
	sum := make([]float64, len(values(terms[0].Sample)))
	for _, t := range terms {
		floats.AddScaled(sum, t.Weight, values(t.Sample))
	}
	return sum
}

// varianceSum adds up independent estimates of variance, for the Welch-Satterthwaite equation.
type varianceSum struct {
	variance    float64 // Σ vᵢ
	denominator float64 // Σ (vᵢ² / νᵢ)
}

// add adds a variance that was estimated from n observations. One observation gives no estimate.
func (s *varianceSum) add(v float64, n int) {
	if n > 1 {
		s.variance += v
		s.denominator += v * v / float64(n-1)
	}
}

// addMeanOf adds the variance of the mean of some observations.
func (s *varianceSum) addMeanOf(observations []float64) {
	n := len(observations)
	s.add(stat.Variance(observations, nil)/float64(n), n)
}

func (s *varianceSum) degreesOfFreedom() float64 { return s.variance * s.variance / s.denominator }

// McNemar is McNemar's exact two-sided test of whether two classifiers err equally often on the same rows. A row is
// a win if a gets it right in a larger share of its repeats than b does, and a loss if in a smaller share.
// The test assumes independent rows, and takes no account of the random seed.
func McNemar(a, b Sample) (wins, losses int, p float64) {
	for row := range a.correct {
		switch {
		case a.correct[row] > b.correct[row]:
			wins++
		case a.correct[row] < b.correct[row]:
			losses++
		}
	}
	return wins, losses, signTest(wins, losses)
}

// signTest returns the exact two-sided p-value for wins and losses being equally likely. With n trials, of which the
// rarer outcome had k, that is twice the binomial tail P(X ≤ k) = I½(n − k, k + 1), where I is the regularised
// incomplete beta function.
func signTest(wins, losses int) float64 {
	if wins == losses {
		return 1
	}
	n := wins + losses
	k := min(wins, losses)
	tail := mathext.RegIncBeta(float64(n-k), float64(k+1), 0.5)
	return min(1, 2*tail)
}

// Holm adjusts a family of p-values by the Holm-Bonferroni method, and returns them in the same order. If you reject
// every hypothesis whose adjusted p is below α, the chance of any false rejection is at most α. This holds however
// the tests depend on each other.
func Holm(p []float64) []float64 {
	ascending := make([]int, len(p))
	floats.Argsort(slices.Clone(p), ascending)

	adjusted := make([]float64, len(p))
	largest := 0.0
	for rank, i := range ascending {
		remaining := float64(len(p) - rank)
		largest = max(largest, min(1, remaining*p[i]))
		adjusted[i] = largest
	}
	return adjusted
}
