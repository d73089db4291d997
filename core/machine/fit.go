package machine

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// negligible is the share of C below which α counts as 0.
const negligible = 1e-8

// Fit is a machine fitted to examples. It never changes, so holding one freezes it.
type Fit struct {
	Examples []Example
	// Kernel indexes the space's lenses.
	Kernel int
	C      float64
	// C0 is what the last search chose, or 0 with a fixed C.
	C0 float64
	// HeldOut is the last search's cross-validated accuracy or R², or NaN if there was none.
	HeldOut float64

	scheme  Scheme
	sigmoid Sigmoid
	// machines and outcomes have an entry for each contest.
	machines []Expansion
	outcomes []outcome
	alphas   []float64
	// heldOut has each example's decision values from the search, while tuned.
	heldOut [][]float64
	tuned   bool
}

// outcome is how a problem was posed, and how its solver ended.
type outcome struct {
	// bounds has one for each row of the problem's expansion. So has targets, if the fit has one problem.
	targets, bounds []float64
	objective       float64
	stop            plugin.Stop
}

// set stores contest i's solution. At a huge C all of α is tiny beside C, so the largest α stands
// in for C when it is smaller; otherwise a hard margin would have no support vectors.
func (f *Fit) set(i int, p plugin.Problem, s plugin.Solution) (err error) {
	floor := negligible * min(f.C, max(slices.Max(s.Weights), -slices.Min(s.Weights)))
	for j, w := range s.Weights {
		if math.Abs(w) < floor {
			s.Weights[j] = 0
		}
	}
	f.outcomes[i] = outcome{p.Targets, p.Bounds, s.Objective, s.Stop}
	f.machines[i], err = expand(p, s, f.Examples, f.Kernel)
	if len(f.machines) > 1 {
		f.keepSupport(i)
	}
	return err
}

// keepSupport reduces problem i to its support vectors. Otherwise every fit of every chain would hold
// several numbers for each label and example. A fit of one problem stays whole, as a variance needs.
func (f *Fit) keepSupport(i int) {
	whole := f.machines[i]
	bounds := f.outcomes[i].bounds
	f.outcomes[i].targets = nil
	count := floats.Count(func(w float64) bool { return w != 0 }, whole.Weights)
	if count == len(whole.Weights) || len(whole.Divisors) > 0 {
		return
	}
	m := &f.machines[i]
	m.Rows = make([]int, 0, count)
	m.Weights = make([]float64, 0, count)
	kept := make([]float64, 0, count)
	for j, w := range whole.Weights {
		if w != 0 {
			m.Rows = append(m.Rows, whole.Rows[j])
			m.Weights = append(m.Weights, w)
			kept = append(kept, bounds[j])
		}
	}
	f.outcomes[i].bounds = kept
}

// warmStart returns contest i's weights as a guess for its next problem. They are scaled as the bounds
// have changed, so a weight on its bound stays on it.
func (f *Fit) warmStart(i int, p plugin.Problem) []float64 {
	m := f.machines[i]
	start := make([]float64, len(p.Rows))
	j := 0
	for at, row := range p.Rows {
		if j < len(m.Rows) && m.Rows[j] == row {
			start[at] = m.Weights[j] / f.outcomes[i].bounds[j] * p.Bounds[at]
			j++
		}
	}
	return start
}

// sumAlphas gives each example its α summed over the problems that it is in.
func (f *Fit) sumAlphas() {
	f.alphas = make([]float64, len(f.Examples))
	for _, m := range f.machines {
		for j, row := range m.Rows {
			if f.alphas[row] += math.Abs(m.Weights[j]); len(m.Divisors) > 0 {
				f.alphas[row] = 1
			}
		}
	}
}

// Alpha returns α of example i.
func (f *Fit) Alpha(i int) float64 { return f.alphas[i] }

func (f *Fit) decisions(p *Point) []float64 { return decide(f.machines, p.sight(f.Kernel, f.Examples)) }

// Judge classifies a point of the same space.
func (f *Fit) Judge(p *Point) Verdict { return f.scheme.verdict(f.decisions(p), f.sigmoid) }

// Support is an example with weight.
type Support struct {
	Example
	Alpha float64
	// Margin is its own label's, or f(x) where there are no classes.
	Margin float64
}

// Support lists the support vectors, heaviest first. Many may share the bound on α; among those,
// the one with the largest margin, and so the most typical of its class, comes first.
func (f *Fit) Support() (out []Support) {
	for i, e := range f.Examples {
		if f.Alpha(i) > 0 {
			out = append(out, Support{Example: e, Alpha: f.Alpha(i)})
		}
	}
	numeric.Parallel(len(out), func(i int) {
		v := f.Judge(out[i].Point)
		out[i].Margin = v.Decision
		if v.Margins != nil {
			out[i].Margin = v.Margins[out[i].Label]
		}
	})
	slices.SortStableFunc(out, func(a, b Support) int {
		return cmp.Or(cmp.Compare(float32(b.Alpha), float32(a.Alpha)), cmp.Compare(b.Margin, a.Margin))
	})
	return out
}

// Stats describe a fit.
type Stats struct {
	C                         float64
	Kernel, Examples, Support int
	// Entropy is that of α/‖α‖₁, in nats.
	Entropy float64
	// Objective is summed over the problems, and Stop is converged only if all of them did.
	Objective float64
	Stop      plugin.Stop
}

// Stats describes the fit.
func (f *Fit) Stats() Stats {
	s := Stats{C: f.C, Kernel: f.Kernel, Examples: len(f.Examples), Stop: plugin.StopConverged}
	for _, o := range f.outcomes {
		if s.Objective += o.objective; o.stop != plugin.StopConverged {
			s.Stop = o.stop
		}
	}
	var total float64
	for _, alpha := range f.alphas {
		total += alpha
	}
	for _, alpha := range f.alphas {
		if p := alpha / total; p > 0 {
			s.Support++
			s.Entropy -= p * math.Log(p)
		}
	}
	return s
}
