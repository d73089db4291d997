package machine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/langkern/langkern/core/plugin"
)

// Sigmoid is Platt's p = σ(Slope·f + Offset). All of a task's problems share it and its slope is
// positive, so it never reorders their decision values. Only one-vs-rest has an offset, for the
// rest being many; elsewhere one would only learn how many texts of each class were written.
type Sigmoid struct {
	Slope  float64 `json:"slope"`
	Offset float64 `json:"offset"`
}

func logSigmoid(x float64) float64 { return min(x, 0) - math.Log1p(math.Exp(-math.Abs(x))) }

func (s Sigmoid) logProb(f float64) float64 { return logSigmoid(s.Slope*f + s.Offset) }

const (
	// fixedSlope stands in where a class is too small to calibrate: 88% at the margin.
	fixedSlope = 2
	// smallestCalibrated is the size that each class needs for a fitted sigmoid.
	smallestCalibrated = 3
)

// calibrate fits the sigmoid to each example's held-out decision values, with Platt's targets
// (n + 1)/(n + 2).
func (s Scheme) calibrate(examples []Example, decisions [][]float64) Sigmoid {
	fixed := Sigmoid{Slope: fixedSlope}
	if s.Type != plugin.Classification || decisions == nil {
		return fixed
	}
	sizes := make([]int, s.Classes)
	for _, e := range examples {
		sizes[e.Label]++
	}
	if slices.Min(sizes) < smallestCalibrated {
		return fixed
	}
	contests := s.contests()
	values := make([]float64, 0, len(examples)*min(len(contests), s.Classes))
	targets := make([]float64, 0, cap(values))
	for i, e := range examples {
		for j, c := range contests {
			if y := c.sign(e.Label); y != 0 {
				values = append(values, decisions[i][j])
				targets = append(targets, y)
			}
		}
	}
	spread := floats.Norm(values, 1) / float64(len(values))
	if spread == 0 {
		return fixed
	}
	positives := float64(floats.Count(func(y float64) bool { return y > 0 }, targets))
	negatives := float64(len(targets)) - positives
	for i, y := range targets {
		count := negatives
		if y > 0 {
			count = positives
		}
		values[i] /= spread
		targets[i] = 0.5 + y*(0.5-1/(count+2))
	}
	fitted := logistic(values, targets, s.oneVsRest())
	fitted.Slope /= spread
	return fitted
}

// logistic maximises the likelihood, which is concave, by Newton's method with halved steps.
func logistic(values, targets []float64, withOffset bool) Sigmoid {
	const leastSlope, mostSlope = 1e-3, 1e3
	likelihood := func(s Sigmoid) (total float64) {
		for i, f := range values {
			total += s.logProb(f) - (1-targets[i])*(s.Slope*f+s.Offset)
		}
		return total
	}
	s := Sigmoid{Slope: 1}
	for range 100 {
		var ds, do, ss, so, oo float64
		for i, f := range values {
			p := math.Exp(s.logProb(f))
			miss, bend := targets[i]-p, p*(1-p)+1e-12
			ds, do, ss, so, oo = ds+miss*f, do+miss, ss+bend*f*f, so+bend*f, oo+bend
		}
		// The slope moves first, and the offset follows wherever its bounds let it go.
		slope := ds / ss
		if withOffset {
			slope = (ds*oo - do*so) / (ss*oo - so*so + 1e-12*ss*oo)
		}
		step := Sigmoid{Slope: min(max(s.Slope+slope, leastSlope), mostSlope) - s.Slope}
		if withOffset {
			step.Offset = (do - so*step.Slope) / oo
		}
		for before := likelihood(s); ; step = (Sigmoid{step.Slope / 2, step.Offset / 2}) {
			if !(math.Abs(step.Slope)+math.Abs(step.Offset) > 1e-7) {
				return s
			}
			if next := (Sigmoid{s.Slope + step.Slope, s.Offset + step.Offset}); likelihood(next) > before {
				s = next
				break
			}
		}
	}
	return s
}

// couple returns the p that best explains beats[i][j] ≈ pᵢ/(pᵢ + pⱼ): the second method of Wu, Lin
// and Weng (JMLR 5, 2004), which minimises ΣΣ (beats[j][i]·pᵢ − beats[i][j]·pⱼ)² with Σp = 1.
// That is pᵀQp, and adding 1 to all of Q makes it definite without moving the minimum.
func couple(beats [][]float64) []float64 {
	const least = 1e-12
	n := len(beats)
	q, p := mat.NewSymDense(n, nil), make([]float64, n)
	for i := range n {
		own := 1 + least
		for j := range n {
			q.SetSym(i, j, 1-beats[j][i]*beats[i][j])
			own += beats[j][i] * beats[j][i]
		}
		q.SetSym(i, i, own)
		p[i] = 1
	}
	var factor mat.Cholesky
	if factor.Factorize(q) {
		x := mat.NewVecDense(n, p)
		_ = factor.SolveVecTo(x, x) // only warns of its condition
	}
	for i := range p {
		p[i] = max(p[i], least)
	}
	floats.Scale(1/floats.Sum(p), p)
	return p
}
