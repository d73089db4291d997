package runner

// This file calibrates the confidence of a run's classifier, on the best labels of real texts that the run has.

import (
	"context"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// calibrate returns nil for a run that has seen no real text. final must have its anchors, and not yet their blend.
func (t *training) calibrate(
	ctx context.Context, final finalClassifier, taught chain.Taught,
) (*head.Calibration, error) {
	if t.trainer.Settings.Type != contract.Classification {
		return nil, nil
	}
	if taught.Folds != nil {
		return t.calibrateOnAnswers(ctx, final, taught.Folds)
	}
	fewShot, err := t.trainer.HoldOutFewShot(ctx, final.fit)
	if err != nil {
		return nil, err
	}

	switch {
	case fewShot != nil:
		checks, err := t.check(ctx, final, fewShot...)
		return new(head.TrueLabelsPrior().Update(head.SourceTrue, checks)), err
	case taught.Votes != nil:
		offered := t.trainer.Settings.Classes
		if most := t.used.judge().Traits().MaxLabels; most > 0 {
			offered = min(offered, most)
		}
		checks, err := t.check(ctx, final, chain.Fold{Fit: final.fit, HeldOut: taught.Votes})
		return new(head.RowsPrior().UpdateFromGuesses(checks, offered)), err
	case len(t.plan.rows) > 0:
		return new(head.RowsPrior()), nil
	}
	return nil, nil
}

// calibrateOnAnswers takes folds from which the judge's answers were held out.
func (t *training) calibrateOnAnswers(
	ctx context.Context, final finalClassifier, folds []chain.Fold,
) (*head.Calibration, error) {
	source, prior := head.SourceJudge, head.RowsPrior()
	if t.used.judge().Traits().Trusted {
		source, prior = head.SourceTrue, head.TrueLabelsPrior()
	}
	checks, err := t.check(ctx, final, folds...)
	if t.spec.Chain.Pick == chain.PickMargin {
		return new(prior.UpdateFromDoubtful(source, checks)), err
	}
	return new(prior.Update(source, checks)), err
}

// check compares each fold's answers with the labels that were held out of it.
func (t *training) check(ctx context.Context, final finalClassifier, folds ...chain.Fold) ([]head.Check, error) {
	var checks []head.Check
	for _, fold := range folds {
		fit, _ := t.withAnchors(fold.Fit, final.anchors)
		decisions, err := decide(ctx, t.trainer.Gram.Classifier(fit), fold.HeldOut)
		if err != nil {
			return nil, err
		}
		for i, d := range decisions {
			checks = append(checks, head.Check{Decision: d, Agreed: d.Label == fold.HeldOut[i].Label, Weight: 1})
		}
	}
	return checks, nil
}

func decide(ctx context.Context, c *machine.Classifier, examples []machine.Example) ([]head.Decision, error) {
	h, err := c.NewHead(ctx, head.Calibration{})
	if err != nil {
		return nil, err
	}
	points := make([]contract.Point, len(examples))
	for i, e := range examples {
		points[i] = contract.Point{Item: e.Item, Vector: e.Vector}
	}
	texts, err := c.ForHead(ctx, points)
	return h.Decide(texts), err
}
