package machine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// SourceAnchor is the [Example.Source] of an anchor.
const SourceAnchor = "anchor"

// Blend has the coefficients of the decision function Fit·f(x) + Anchors·a(x), where f is a fitted machine.
//
// An anchor is a label's own text. The contrast a(x) is the kernel value of x with the positive class's anchor,
// minus that with the negative class's. It helps because a writer gives each label a style of its own, which f
// learns and real texts lack, whereas anchors differ only in the label.
type Blend struct {
	Fit     float64 `json:"fit"`
	Anchors float64 `json:"anchors"`
	// Levels is empty, or has a value for each class, which is subtracted from the kernel value with its anchor.
	Levels []float64 `json:"levels,omitempty"`
}

// Anchor blends a fit with its anchors, of which there is one for each class, in order. It returns the new fit
// and the blend that it used.
//
// It regresses f on the contrast a over f's examples, and adds weight times that part to f. So anchors that say
// nothing about the examples have no effect. It returns f and nil if the two are not positively correlated, or if
// f is not a classifier in the form of a plain kernel sum.
//
// Some anchors are nearer than others to every text. centre is the share of that which is removed, as far as f's
// examples show it.
func (g *GramCache) Anchor(f *Fit, anchors []Example, weight, centre float64) (*Fit, *Blend) {
	isPlainSum := len(g.kernels[f.Kernel].Landmarks) == 0 && !f.expansions[0].isSmoother()
	if len(anchors) == 0 || f.scheme.Type != contract.Classification || !isPlainSum {
		return f, nil
	}
	varF, cov, varA := f.covarianceWithContrast(anchors)

	// The divisor keeps the decision values on the scale that the sigmoid was fitted to.
	divisor := 1 + weight*cov*cov/(varF*varA)
	blend := Blend{Fit: 1 / divisor, Anchors: weight * cov / varA / divisor}
	if blend.Anchors <= 0 || math.IsNaN(blend.Anchors) || math.IsInf(blend.Anchors, 0) {
		return f, nil
	}
	if centre > 0 {
		blend.Levels = addScaled(nil, centre, f.meanKernelValues(anchors))
	}
	return f.blended(anchors, blend), &blend
}

// meanKernelValues returns each anchor's mean kernel value with f's examples. Every class has the same weight in it.
func (f *Fit) meanKernelValues(anchors []Example) []float64 {
	alone := make([]Expansion, len(anchors))
	for label := range anchors {
		only := make([]float64, len(anchors))
		only[label] = 1
		alone[label].addAnchors(only, 1, anchors, 0, f.Kernel)
	}
	sizes := classSizes(f.Examples, len(anchors))
	var means []float64
	for _, e := range f.Examples {
		values := decisionValues(alone, e.rowAgainst(f.Kernel, anchors))
		means = addScaled(means, 1/float64(sizes[e.Label]*len(anchors)), values)
	}
	return means
}

// covarianceWithContrast returns Var f, Cov(f, a) and Var a over f's examples. Each is summed over the problems.
func (f *Fit) covarianceWithContrast(anchors []Example) (varF, cov, varA float64) {
	problems := f.scheme.binaryProblems()
	contrasts := make([]Expansion, len(problems))
	for i, problem := range problems {
		contrasts[i].addAnchors(f.scheme.contrast(problem), 1, anchors, 0, f.Kernel)
	}

	fValues := make([][]float64, len(problems))
	aValues := make([][]float64, len(problems))
	rowOf := gramRows(f.Examples, f.Kernel)
	for j, e := range f.Examples {
		againstExamples := rowOf(j)
		againstAnchors := e.rowAgainst(f.Kernel, anchors)
		for i, problem := range problems {
			if problem.includes(e.Label) {
				fValues[i] = append(fValues[i], f.expansions[i].decision(againstExamples))
				aValues[i] = append(aValues[i], contrasts[i].decision(againstAnchors))
			}
		}
	}

	for i := range problems {
		varF += stat.Variance(fValues[i], nil)
		cov += stat.Covariance(fValues[i], aValues[i], nil)
		varA += stat.Variance(aValues[i], nil)
	}
	return varF, cov, varA
}

// contrast returns the coefficient of each class's anchor in a problem's a(x). The coefficients sum to 0, so in
// one-vs-rest the other classes share the −1.
func (s Scheme) contrast(problem binaryProblem) []float64 {
	coefficients := make([]float64, s.Classes)
	for label := range coefficients {
		coefficients[label] = problem.sign(label)
		if problem.negative == allOthers && label != problem.positive {
			coefficients[label] /= float64(s.Classes - 1)
		}
	}
	return coefficients
}

// blended returns a copy of f whose decision functions are the blend. The anchors become its last examples.
func (f *Fit) blended(anchors []Example, blend Blend) *Fit {
	next := *f
	next.Examples = slices.Concat(f.Examples, anchors)
	next.heldOutDecisions = nil
	next.expansions = nil
	for i, problem := range f.scheme.binaryProblems() {
		e := f.expansions[i]
		e.Rows = slices.Clone(e.Rows)
		e.Weights = addScaled(nil, blend.Fit, e.Weights)
		e.Primal = addScaled(nil, blend.Fit, e.Primal)
		e.Bias = blend.Fit * e.Bias
		contrast := f.scheme.contrast(problem)
		for label, level := range blend.Levels {
			e.Bias -= blend.Anchors * contrast[label] * level
		}
		e.addAnchors(contrast, blend.Anchors, anchors, len(f.Examples), f.Kernel)
		next.expansions = append(next.expansions, e)
	}
	next.sumAlphas()
	return &next
}

// addAnchors adds scale times a contrast to the expansion. Class i's anchor gets the row firstRow + i.
func (e *Expansion) addAnchors(contrast []float64, scale float64, anchors []Example, firstRow, kernel int) {
	for label, coefficient := range contrast {
		if coefficient == 0 {
			continue
		}
		weight := scale * coefficient
		e.Rows = append(e.Rows, firstRow+label)
		e.Weights = append(e.Weights, weight)

		features := anchors[label].rows[kernel].features
		if features == nil {
			continue
		}
		if e.Primal == nil {
			e.Primal = make([]float64, len(features))
		}
		linalg.AddScaled(e.Primal, weight, features)
	}
}
