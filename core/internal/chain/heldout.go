package chain

// This file finds out how often a run's machine is right about real texts, so that its confidence can be calibrated.

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/teacher"
)

// Fold is a fit that was made without some labels, and the examples that have those labels.
type Fold struct {
	Fit     *machine.Fit
	HeldOut []machine.Example
}

func (f Fold) holdsOut(e machine.Example) bool {
	return slices.ContainsFunc(f.HeldOut, func(held machine.Example) bool { return held.Point == e.Point })
}

const (
	// heldOutFolds is small, because each fold is a whole fit.
	heldOutFolds = 3
	// fewestHeldOut is the least number of labels that are worth those fits.
	fewestHeldOut = 10
)

// crossValidate holds out the reliable answers about rows. The rows themselves are left out too. They were picked
// because they are doubtful, and a machine that was fitted to them would look surer of them than it is.
func (s student) crossValidate(ctx context.Context) ([]Fold, error) {
	evidence := s.inquiry.evidence
	if len(s.material.Rows) == 0 {
		return nil, nil
	}
	folds := make([]Fold, heldOutFolds)
	known := make([][]teacher.Answer, heldOutFolds)
	heldOut := 0
	for i, answer := range evidence.Reliable {
		for f := range folds {
			if stats.FoldOf(i, heldOutFolds) != f || answer.Index >= len(s.candidates) {
				known[f] = append(known[f], answer)
				continue
			}
			example := machine.Example{Point: s.candidates[answer.Index].Point, Label: answer.Label()}
			folds[f].HeldOut = append(folds[f].HeldOut, example)
			heldOut++
		}
	}
	if heldOut < fewestHeldOut {
		return nil, nil
	}

	for f := range folds {
		evidence.Reliable = known[f]
		examples, _ := s.examples(s.inquiry.teacher.Teach(evidence), evidence)
		examples = slices.DeleteFunc(examples, folds[f].holdsOut)
		var err error
		if folds[f].Fit, err = s.fit(ctx, examples); err != nil {
			return nil, err
		}
	}
	return folds, nil
}

// votes needs no folds, since one answer of a biased judge hardly changes the machine.
func (s student) votes() []machine.Example {
	biased := s.inquiry.evidence.Biased
	if len(biased) == 0 || len(s.material.Rows) == 0 {
		return nil
	}
	votes := teacher.Votes(biased, s.Settings.Classes)
	examples := make([]machine.Example, len(biased))
	for j, answer := range biased {
		label := floats.MaxIdx(votes.RawRowView(j))
		examples[j] = machine.Example{Point: s.candidates[answer.Index].Point, Label: label}
	}
	return examples
}

// HoldOutFewShot returns folds of a fit's few-shot rows. It returns none if there are too few of those, or if a fold
// would leave a label with no example.
func (t *Trainer) HoldOutFewShot(ctx context.Context, fit *machine.Fit) ([]Fold, error) {
	folds := make([]Fold, heldOutFolds)
	kept := make([][]machine.Example, heldOutFolds)
	count := 0
	for _, e := range fit.Examples {
		for f := range folds {
			if e.Source == SourceFewShot && stats.FoldOf(count, heldOutFolds) == f {
				folds[f].HeldOut = append(folds[f].HeldOut, e)
			} else {
				kept[f] = append(kept[f], e)
			}
		}
		if e.Source == SourceFewShot {
			count++
		}
	}
	if count < fewestHeldOut || slices.ContainsFunc(kept, t.lacksALabel) {
		return nil, nil
	}

	for f := range folds {
		var err error
		if folds[f].Fit, err = t.Refit(ctx, fit, kept[f]); err != nil {
			return nil, err
		}
	}
	return folds, nil
}

func (t *Trainer) lacksALabel(examples []machine.Example) bool {
	seen := make([]bool, t.Settings.Classes)
	for _, e := range examples {
		seen[e.Label] = true
	}
	return slices.Contains(seen, false)
}
