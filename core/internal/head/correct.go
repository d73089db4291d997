package head

// This file fits a layer to the user's labels, in two parts.
//
// The broad part is a kernel ridge regression on what the machine gets wrong. It carries a lesson to texts that are
// only somewhat alike. That is safe only if the labels are a fair sample, so it discounts a list of picked mistakes.
//
// The sharp part then moves each labelled text that is still wrong or doubtful across the boundary, as a perceptron
// does. Its kernel is so narrow that few other texts move. width.go chooses how narrow.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// MaxLabelled is the most texts that a layer is fitted to. The time grows with the cube of their number.
const MaxLabelled = 5000

// Labelled is a text that the user has labelled.
type Labelled struct {
	Text
	// Answer is the user's label. It may be one that the machine does not have.
	Answer int
	// Weight is 1 for an ordinary text. With 0, the text keeps its label, but counts in no fit or score.
	Weight float64
}

func (l Labelled) isMistake() bool   { return l.Answer != l.Label && !l.hasNewLabel() }
func (l Labelled) hasNewLabel() bool { return l.Answer >= len(l.Scores) }

// Layer corrects a machine's beliefs p(x). With k(x, xⱼ; γ) = exp(γ·(cos(x, xⱼ) − 1)), the result is
//
//	Trust·p(x) + (1 − Trust)/labels + Σ Broad[j]·k(x, xⱼ; BroadGamma) + Σ Sharp[j]·k(x, xⱼ; SharpGamma)
type Layer struct {
	Trust      float64 `json:"trust"`
	BroadGamma float64 `json:"broad_gamma"`
	SharpGamma float64 `json:"sharp_gamma"`
	// Broad and Sharp have a row for each labelled text, with a weight for each label.
	Broad [][]float64 `json:"broad"`
	Sharp [][]float64 `json:"sharp"`
}

// Fits reports whether the layer has weights for so many texts and labels.
func (l *Layer) Fits(texts, classes int) bool {
	hasOtherLength := func(row []float64) bool { return len(row) != classes }
	hasAllRows := texts > 0 && len(l.Broad) == texts && len(l.Sharp) == texts
	return hasAllRows && !slices.ContainsFunc(slices.Concat(l.Broad, l.Sharp), hasOtherLength)
}

func kernel(cosine, gamma float64) float64 { return math.Exp(gamma * (cosine - 1)) }

// prior returns the beliefs before any text's term is added. The machine has no belief in a new label.
func (l *Layer) prior(machine []float64) []float64 {
	classes := len(l.Broad[0])
	beliefs := slices.Repeat([]float64{(1 - l.Trust) / float64(classes)}, classes)
	floats.AddScaled(beliefs[:len(machine)], l.Trust, machine)
	return beliefs
}

// addTerm adds the term of labelled text j to the beliefs for a text that has a given cosine with it.
func (l *Layer) addTerm(beliefs []float64, j int, cosine float64) {
	floats.AddScaled(beliefs, kernel(cosine, l.BroadGamma), l.Broad[j])
	floats.AddScaled(beliefs, kernel(cosine, l.SharpGamma), l.Sharp[j])
}

func (l *Layer) apply(machine, cosines []float64) []float64 {
	beliefs := l.prior(machine)
	for j, cosine := range cosines {
		l.addTerm(beliefs, j, cosine)
	}
	return beliefs
}

// halfTrustLabels is the number of labels at which the machine keeps half of its say.
const halfTrustLabels = 60

// fit returns the head with a layer for some texts. Its calibration is not changed.
func (h *Head) fit(labelled []Labelled, classes int) *Head {
	if len(labelled) == 0 {
		return h
	}
	examples := make([]Example, len(labelled))
	for i, l := range labelled {
		examples[i] = Example{Vector: l.Vector, Label: l.Answer}
	}
	directions := h.directions(vectorsOf(examples))
	between := cosines(directions, directions)
	weights := fairWeights(labelled, mistakesInFit)

	var count float64
	for _, weight := range weights {
		count += min(1, weight)
	}

	layer := Layer{
		Trust: halfTrustLabels / (halfTrustLabels + count),
		Broad: zeros(len(labelled), classes),
		Sharp: zeros(len(labelled), classes),
	}
	layer.BroadGamma, layer.SharpGamma = h.gammasFor(labelled, directions)
	machine := make([][]float64, len(labelled))
	for i, l := range labelled {
		machine[i] = h.machineBeliefs(l.Text)
	}
	layer.fitBroad(labelled, machine, between, weights)
	layer.fitSharp(labelled, machine, between)
	return h.WithLayer(layer, examples, h.Calibration)
}

// A fair sample is taken to have at most so many mistakes for each text that the machine gets right. The fit is the
// stricter, because picked mistakes would push the boundary too far.
const (
	mistakesInFit         = 1.25
	mistakesInCalibration = 3
	// loneNewLabelWeight is the weight of a new label's texts when there are no others to say where the label ends.
	loneNewLabelWeight = 0.1
)

// fairWeights returns how much each text counts as a sample of all texts. Mistakes count for less as they outnumber
// the rest, and for nothing if there are only mistakes.
func fairWeights(labelled []Labelled, mistakesAllowed float64) []float64 {
	var right, mistakes, withNewLabel float64
	for _, l := range labelled {
		switch {
		case l.Weight == 0:
		case l.hasNewLabel():
			withNewLabel++
		case l.isMistake():
			mistakes++
		default:
			right++
		}
	}

	weights := make([]float64, len(labelled))
	for i, l := range labelled {
		weights[i] = l.Weight
		if l.isMistake() {
			weights[i] *= math.Pow(min(1, mistakesAllowed*right/max(1, mistakes)), 2)
		}
		if l.hasNewLabel() {
			weights[i] *= min(1, loneNewLabelWeight+right/max(1, withNewLabel))
		}
	}
	return weights
}

// ridge allows for some wrong labels.
const ridge = 0.3

// fitBroad solves (K + ridge/W)·Broad = residuals. It multiplies both sides by √W, so that a weight may be 0.
func (l *Layer) fitBroad(labelled []Labelled, machine, between [][]float64, weights []float64) {
	system := mat.NewSymDense(len(labelled), nil)
	residuals := mat.NewDense(len(labelled), len(l.Broad[0]), nil)
	for i, text := range labelled {
		for j := i; j < len(labelled); j++ {
			system.SetSym(i, j, math.Sqrt(weights[i]*weights[j])*kernel(between[i][j], l.BroadGamma))
		}
		// The cosines are float32, so the ridge must also exceed their rounding errors under a huge weight.
		system.SetSym(i, i, weights[i]*(1+1e-3)+ridge)

		errs := l.prior(machine[i])
		errs[text.Answer]--
		floats.ScaleTo(residuals.RawRowView(i), -math.Sqrt(weights[i]), errs)
	}

	var cholesky mat.Cholesky
	if !cholesky.Factorize(system) {
		return // The sharp part still gives each text its label.
	}
	_ = cholesky.SolveTo(residuals, residuals) // Its only error is a warning that the system is ill-conditioned.
	for i := range labelled {
		floats.ScaleTo(l.Broad[i], math.Sqrt(weights[i]), residuals.RawRowView(i))
	}
}

const (
	// wantedLead is how far a labelled text's own label is moved ahead of every other. With much less, a text
	// that differs by one word would stay behind.
	wantedLead = 0.6
	// maxPasses ends the fit for two texts that have the same vector and different labels.
	maxPasses = 200
)

func (l *Layer) fitSharp(labelled []Labelled, machine, between [][]float64) {
	beliefs := make([][]float64, len(labelled))
	for i := range labelled {
		beliefs[i] = l.apply(machine[i], between[i])
	}
	for range maxPasses {
		moved := false
		for j, text := range labelled {
			rival := bestOther(beliefs[j], text.Answer)
			lead := beliefs[j][text.Answer] - beliefs[j][rival]
			if lead > wantedLead/2 {
				continue
			}
			step := (wantedLead - lead) / 2
			l.Sharp[j][text.Answer] += step
			l.Sharp[j][rival] -= step
			for i, cosine := range between[j] {
				change := step * kernel(cosine, l.SharpGamma)
				beliefs[i][text.Answer] += change
				beliefs[i][rival] -= change
			}
			moved = true
		}
		if !moved {
			return
		}
	}
}

func zeros(rows, columns int) [][]float64 {
	m := make([][]float64, rows)
	for i := range m {
		m[i] = make([]float64, columns)
	}
	return m
}
