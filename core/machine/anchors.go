package machine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// SourceAnchor is the [Example.Source] of an anchor.
const SourceAnchor = "anchor"

// Blend mixes a fit f with a, the contrast between the kernel values of the labels' own texts, its
// anchors: Fit·f + Anchors·a. A writer gives each label a style of its own, which f learns and real
// texts lack. Anchors differ only in the label.
type Blend struct {
	Fit     float64 `json:"fit"`
	Anchors float64 `json:"anchors"`
}

// contrast returns each class's coefficient in a. They sum to 0.
func (s Scheme) contrast(c contest) []float64 {
	out := make([]float64, s.Classes)
	for label := range out {
		if out[label] = c.sign(label); out[label] < 0 && c.minus < 0 {
			out[label] /= float64(s.Classes - 1)
		}
	}
	return out
}

// Anchor returns a fit with an anchor for each class, in their order, and the blend that it used. To f
// it adds weight times the part of f that a explains on f's examples, so anchors that say nothing
// about those get no say. It returns f and nil where there is no such part, or f is no plain sum.
func (s *Space) Anchor(f *Fit, anchors []Example, weight float64) (*Fit, *Blend) {
	if len(anchors) == 0 || f.scheme.Type != plugin.Classification || len(s.lenses[f.Kernel].Landmarks) > 0 || len(f.machines[0].Divisors) > 0 {
		return f, nil
	}
	sightOf, contests := sightsAmong(f.Examples, f.Kernel), f.scheme.contests()
	own, anchored, contrasts := make([][]float64, len(contests)), make([][]float64, len(contests)), make([]Expansion, len(contests))
	for i, c := range contests {
		contrasts[i].addAnchors(f.scheme.contrast(c), 1, anchors, 0, f.Kernel)
	}
	for j, e := range f.Examples {
		x, toAnchors := sightOf(j), e.sight(f.Kernel, anchors)
		for i, c := range contests {
			if c.sign(e.Label) != 0 {
				own[i], anchored[i] = append(own[i], f.machines[i].at(x)), append(anchored[i], contrasts[i].at(toAnchors))
			}
		}
	}
	var ff, fa, aa float64
	for i := range contests {
		ff, fa, aa = ff+stat.Variance(own[i], nil), fa+stat.Covariance(own[i], anchored[i], nil), aa+stat.Variance(anchored[i], nil)
	}
	// The divisor keeps the values on the scale that the sigmoid was fitted to.
	divisor := 1 + weight*fa*fa/(ff*aa)
	b := &Blend{Fit: 1 / divisor, Anchors: weight * fa / aa / divisor}
	if !(b.Anchors > 0) || math.IsInf(b.Anchors, 0) {
		return f, nil
	}
	return f.blended(anchors, *b), b
}

func (f *Fit) blended(anchors []Example, b Blend) *Fit {
	next := *f
	next.Examples, next.machines, next.heldOut = slices.Concat(f.Examples, anchors), nil, nil
	for i, c := range f.scheme.contests() {
		m := f.machines[i]
		m.Rows, m.Weights, m.Primal, m.Bias = slices.Clone(m.Rows), addScaled(nil, b.Fit, m.Weights), addScaled(nil, b.Fit, m.Primal), b.Fit*m.Bias
		m.addAnchors(f.scheme.contrast(c), b.Anchors, anchors, len(f.Examples), f.Kernel)
		next.machines = append(next.machines, m)
	}
	next.sumAlphas()
	return &next
}

// addAnchors adds a multiple of a contrast, whose anchors' rows begin at first, as seen through lens k.
func (e *Expansion) addAnchors(contrast []float64, scale float64, anchors []Example, first, k int) {
	for label, coefficient := range contrast {
		if coefficient == 0 {
			continue
		}
		e.Rows, e.Weights = append(e.Rows, first+label), append(e.Weights, scale*coefficient)
		if features := anchors[label].sights[k].features; features != nil {
			if e.Primal == nil {
				e.Primal = make([]float64, len(features))
			}
			numeric.AddWide(e.Primal, scale*coefficient, features)
		}
	}
}
