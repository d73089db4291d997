package head

import (
	"slices"

	"github.com/langkern/langkern/core/internal/stats"
)

const folds = 5

// Score counts the user's labels that a head gets right when it has not seen them.
type Score struct{ Right, Rows int }

// Correct returns the head with a layer for the user's labels, and its cross-validated score on them. Its confidence
// is calibrated on the same held-out decisions. h must have no layer, and classes includes any new labels.
func (h *Head) Correct(labelled []Labelled, classes int) (*Head, Score) {
	checks := h.crossValidate(labelled, classes, func(int) bool { return true })
	corrected := *h.fit(labelled, classes)
	corrected.Calibration = h.Calibration.withLayer(checks).Update(SourceTrue, checks)
	return &corrected, scoreOf(checks)
}

// ScoreKnowing returns the cross-validated score on all the labels of a layer that is fitted to only some of them.
func (h *Head) ScoreKnowing(labelled []Labelled, classes int, knows func(i int) bool) Score {
	return scoreOf(h.crossValidate(labelled, classes, knows))
}

// crossValidate returns a check for each text that has a weight.
func (h *Head) crossValidate(labelled []Labelled, classes int, knows func(i int) bool) []Check {
	weights := fairWeights(labelled, mistakesInCalibration)
	var checks []Check
	for fold := range folds {
		var training []Labelled
		var heldOut []int
		var texts []Text
		for i, l := range labelled {
			if l.Weight > 0 && stats.FoldOf(i, folds) == fold {
				heldOut = append(heldOut, i)
				texts = append(texts, l.Text)
			} else if knows(i) {
				training = append(training, l)
			}
		}
		for j, d := range h.fit(training, classes).Decide(texts) {
			l := labelled[heldOut[j]]
			fairness := weights[heldOut[j]] / l.Weight // The user's own weights do not count here.
			checks = append(checks, Check{Decision: d, Agreed: d.Label == l.Answer, Weight: fairness})
		}
	}
	return checks
}

func scoreOf(checks []Check) Score {
	wrong := slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return c.Agreed })
	return Score{Right: len(checks) - len(wrong), Rows: len(checks)}
}

// Missed counts the texts that do not get the user's label. A text that a layer was fitted to is missed only if it has
// much the same vector as one with another label.
func (h *Head) Missed(labelled []Labelled) int {
	texts := make([]Text, len(labelled))
	for i, l := range labelled {
		texts[i] = l.Text
	}
	missed := 0
	for i, d := range h.Decide(texts) {
		if d.Label != labelled[i].Answer {
			missed++
		}
	}
	return missed
}
