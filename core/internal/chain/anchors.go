package chain

import (
	"context"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// Anchors are the labels' own texts, one for each class. They are not in the paper.
//
// A writer gives each label a style of its own, which the machine learns and real texts lack. Anchors differ only in
// the label, so blending them into a fit makes up for that. They join a fit only after the chains have ended.
// The zero value has no anchors.
type Anchors struct {
	gram     *machine.GramCache
	examples []machine.Example
	// weight and centre are as in [machine.GramCache.Anchor].
	weight, centre float64
}

// AnchorWeight returns the weight that anchors get in this run, given the spec's seeds.anchors.
//
// Anchors make up for the writer, so their weight is scaled by the share of the seeds that were generated. It is 0
// where they cannot be used: outside classification, under a limit on support vectors, and with a solver that gives a
// variance.
func (t *Trainer) AnchorWeight(wanted float64) float64 {
	isClassification := t.Settings.Type == contract.Classification
	if !isClassification || t.options.MaxSupport > 0 || t.SolverInstance.Traits().Variance {
		return 0
	}
	weight := 0.0
	for _, e := range t.Seeds {
		if e.Source == SourceGenerated {
			weight += wanted / float64(len(t.Seeds))
		}
	}
	return weight
}

// NewAnchors embeds the labels' texts, which must be in the order of the labels.
func (t *Trainer) NewAnchors(ctx context.Context, texts []contract.Item, weight, centre float64) (Anchors, error) {
	points, err := t.Embed(ctx, texts)
	if err != nil {
		return Anchors{}, err
	}
	anchors := Anchors{gram: t.Gram, weight: weight, centre: centre}
	for label, p := range points {
		example := machine.Example{Point: p, Label: label, Source: machine.SourceAnchor}
		anchors.examples = append(anchors.examples, example)
	}
	return anchors, nil
}

// AddTo returns a fit with the anchors blended in, and says how they were blended. If there are no anchors, or they
// say nothing about the fit's examples, it returns the same fit and nil.
func (a Anchors) AddTo(fit *machine.Fit) (*machine.Fit, *machine.Blend) {
	if len(a.examples) == 0 {
		return fit, nil
	}
	return a.gram.Anchor(fit, a.examples, a.weight, a.centre)
}
