package head

// This file has the logistic regression from a decision's signals to the chance that it is right. A hundred labels
// are too few to fit it afresh, so they update a prior, which was fitted to the pools of the suite.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Source says whose labels a calibration was fitted to.
type Source string

// With SourceNone, a calibration is the prior.
const (
	SourceNone  Source = "none"
	SourceJudge Source = "judge"
	SourceTrue  Source = "true labels"
)

// Calibration has a weight for each of the signals.
type Calibration struct {
	Source Source `json:"source"`
	// Rows counts the source's labels.
	Rows    int     `json:"rows"`
	Weights signals `json:"weights"`
}

// GeneratedPrior is for a machine that has seen no real text.
func GeneratedPrior(classes int) Calibration {
	weights := signals{-0.1, 2, 0.35, 0.3}
	if classes == 2 {
		// Two labels are often two styles, such as spam and the rest, which a writer imitates poorly.
		floats.Scale(0.5, weights[:])
	}
	return Calibration{Source: SourceNone, Weights: weights}
}

// RowsPrior is for a machine that has learned from real texts, and from no true label.
func RowsPrior() Calibration {
	return Calibration{Source: SourceNone, Weights: signals{-0.3, 1.3, 0.45, 1.5}}
}

// TrueLabelsPrior is for a machine that has learned from true labels.
func TrueLabelsPrior() Calibration {
	return Calibration{Source: SourceNone, Weights: signals{0, 1.8, 0.55, 1}}
}

// withLayer returns the prior for a machine with this calibration, once a layer has learned from some checks.
func (c Calibration) withLayer(checks []Check) Calibration {
	const halfWayChecks = 30
	ofLayer := signals{-0.05, 2.5, 0.35, 0.8}
	share := totalWeight(checks) / (totalWeight(checks) + halfWayChecks)
	floats.Scale(1-share, c.Weights[:])
	floats.AddScaled(c.Weights[:], share, ofLayer[:])
	return c
}

func (c Calibration) confidence(s signals) float64 {
	return 1 / (1 + math.Exp(-floats.Dot(c.Weights[:], s[:])))
}

// Check is a decision about a text that the head had not seen, with someone's verdict on it.
type Check struct {
	Decision
	Agreed bool
	// Weight is 1 for an ordinary check.
	Weight float64
}

func totalWeight(checks []Check) (total float64) {
	for _, check := range checks {
		total += check.Weight
	}
	return total
}

// fewestChecks is the least total weight that changes a calibration.
const fewestChecks = 1.5

// priorPrecisions say how firmly the prior holds each weight. Each is 1/variance.
var priorPrecisions = signals{12, 5, 60, 40}

// Update returns the calibration after some checks by a source that is taken to be right.
func (c Calibration) Update(source Source, checks []Check) Calibration {
	return c.update(source, checks, 1, 0)
}

// UpdateFromDoubtful is like [Calibration.Update], for texts that were asked about because a teacher doubted them.
// Those are harder than their signals show, by an amount that varies between tasks, so they count for much less.
func (c Calibration) UpdateFromDoubtful(source Source, checks []Check) Calibration {
	const usualHandicap, weight = 0.5, 0.15
	checks = slices.Clone(checks)
	for i := range checks {
		checks[i].Weight *= weight
	}
	c.Weights[0] -= usualHandicap
	next := c.Update(source, checks)
	next.Weights[0] += usualHandicap
	return next
}

// UpdateFromGuesses is like [Calibration.Update], for a judge that often only guesses among so many labels. The share
// of its answers that are not guesses is estimated from how often it agrees, where the prior expects agreement.
func (c Calibration) UpdateFromGuesses(checks []Check, offered int) Calibration {
	chance := 1 / float64(offered)
	var found, expected float64
	for _, check := range checks {
		expected += c.confidence(check.signals) - chance
		found -= chance
		if check.Agreed {
			found++
		}
	}
	// A judge that agrees less than this would explain is evidence against the classifier too.
	const leastSkill = 0.25
	return c.update(SourceJudge, checks, min(1, max(leastSkill, found/max(expected, 1))), chance)
}

// update finds the most probable weights by Fisher scoring. A check agrees with the probability
// skill·confidence + (1 − skill)·chance.
func (c Calibration) update(source Source, checks []Check, skill, chance float64) Calibration {
	if totalWeight(checks) < fewestChecks {
		return c
	}

	const steps, stepSize = 40, 0.5
	next := Calibration{Source: source, Rows: len(checks), Weights: c.Weights}
	if source == c.Source {
		next.Rows += c.Rows
	}
	for range steps {
		gradient := mat.NewVecDense(len(c.Weights), nil)
		information := mat.NewSymDense(len(c.Weights), nil)
		for k, precision := range priorPrecisions {
			gradient.SetVec(k, precision*(c.Weights[k]-next.Weights[k]))
			information.SetSym(k, k, precision)
		}
		for _, check := range checks {
			confidence := next.confidence(check.signals)
			p := skill*confidence + (1-skill)*chance
			slope := skill * confidence * (1 - confidence)
			variance := max(p*(1-p), 1e-12)
			surprise := -p
			if check.Agreed {
				surprise++
			}
			x := mat.NewVecDense(len(check.signals), check.signals[:])
			gradient.AddScaledVec(gradient, check.Weight*surprise*slope/variance, x)
			information.SymRankOne(information, check.Weight*slope*slope/variance, x)
		}

		var step mat.VecDense
		if step.SolveVec(information, gradient) != nil {
			return c
		}
		floats.AddScaled(next.Weights[:], stepSize, step.RawVector().Data)
	}
	return next
}
