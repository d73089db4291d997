package machine

import (
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// negligible is the share of C below which α counts as 0.
const negligible = 1e-8

// Fit is a machine fitted to examples. It never changes, so holding one freezes it.
type Fit struct {
	Examples []Example
	C        float64
	// C0 is what the last search chose, or 0 with a fixed C.
	C0 float64
	// HeldOut is the last search's cross-validated accuracy, or NaN if a class was too small for one.
	HeldOut float64

	solution plugin.Solution
	bounds   []float64
	slope    float64
	tuned    bool
}

// set stores a solution. At a huge C all of α is tiny beside C, so the largest α stands in for C
// when it is smaller; otherwise a hard margin would have no support vectors.
func (f *Fit) set(s plugin.Solution, bounds []float64) {
	floor := negligible * min(f.C, max(slices.Max(s.Weights), -slices.Min(s.Weights)))
	for i, w := range s.Weights {
		if math.Abs(w) < floor {
			s.Weights[i] = 0
		}
	}
	f.solution, f.bounds = s, bounds
}

// sign returns y: the second label is +1.
func sign(label int) float64 { return float64(2*label - 1) }

// Verdict is what a machine makes of one point.
type Verdict struct {
	Label int
	// Decision is f(x), which is positive for the second label.
	Decision float64
	// LogProbs has the logarithm of each label's calibrated probability.
	LogProbs []float64
}

// Margin returns y·f(x) for the given label.
func (v Verdict) Margin(label int) float64 { return sign(label) * v.Decision }

func verdict(decision, slope float64) Verdict {
	v := Verdict{Decision: decision, LogProbs: []float64{logSigmoid(-slope * decision), logSigmoid(slope * decision)}}
	if decision > 0 {
		v.Label = 1
	}
	return v
}

// Judge classifies a point of the same space.
func (f *Fit) Judge(p *Point) Verdict {
	return verdict(decide(f.solution, func(i int) float64 { return between(p, f.Examples[i].Point) }), f.slope)
}

// decide returns f(x), given k(x, xᵢ) for the solution's points.
func decide(s plugin.Solution, kernel func(i int) float64) float64 {
	total := s.Bias
	for i, w := range s.Weights {
		if w != 0 {
			total += w * kernel(i)
		}
	}
	return total
}

// Alpha returns α of example i.
func (f *Fit) Alpha(i int) float64 { return math.Abs(f.solution.Weights[i]) }

// Stats describe a fit.
type Stats struct {
	C                 float64
	Examples, Support int
	// Entropy is that of α/‖α‖₁, in nats.
	Entropy   float64
	Objective float64
	Stop      plugin.Stop
}

// Stats describes the fit.
func (f *Fit) Stats() Stats {
	s := Stats{C: f.C, Examples: len(f.Examples), Objective: f.solution.Objective, Stop: f.solution.Stop}
	var total float64
	for i := range f.Examples {
		total += f.Alpha(i)
	}
	for i := range f.Examples {
		if p := f.Alpha(i) / total; p > 0 {
			s.Support++
			s.Entropy -= p * math.Log(p)
		}
	}
	return s
}
