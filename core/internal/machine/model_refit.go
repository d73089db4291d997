package machine

// This file fits a saved model again, to texts that a user has corrected. It needs no writer and no search.

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/internal/contract"
)

// ErrNoTraining says that a model was saved without its [Training].
var ErrNoTraining = errors.New("the model does not say how it was fitted; run its spec.yaml again")

// Training is what a saved model needs in order to be fitted again.
type Training struct {
	Solver component.Choice `json:"solver"`
	C      float64          `json:"c"`
	// Balanced, ClassWeights and NonSupportCounts are as in [Settings].
	Balanced         bool      `json:"balanced,omitempty"`
	ClassWeights     []float64 `json:"class_weights,omitempty"`
	NonSupportCounts []int     `json:"spare"`
	// Blend is set if the model has anchors.
	Blend *Blend `json:"blend,omitempty"`
	// Corrected says that the model came from [Model.Refit].
	Corrected bool `json:"corrected,omitempty"`
	// Removed has a short checksum of each sentence that a correction removed.
	Removed []string `json:"removed,omitempty"`
}

// NewTraining records how a fit was made. The classifier is the one that was made from that fit.
func NewTraining(solver component.Instance, settings Settings, f *Fit, c *Classifier) (*Training, error) {
	choice, err := solver.Pinned()
	if err != nil {
		return nil, err
	}
	nonSupport := copyWithLength(settings.NonSupportCounts, settings.Classes)
	for _, e := range f.Examples {
		nonSupport[e.Label]++
	}
	for _, e := range c.support {
		nonSupport[e.Label]--
	}
	return &Training{
		Solver:           choice,
		C:                f.C,
		Balanced:         settings.Balanced,
		ClassWeights:     settings.ClassWeights,
		NonSupportCounts: nonSupport,
	}, nil
}

// Edit is what a user has changed in a model.
type Edit struct {
	// Examples are what the machine is to be fitted to, and must cover each of its labels. With nil, it stays as it is.
	Examples []SavedText
	// Corrections and NewLabels replace those of the model. There may be up to [head.MaxLabelled] corrections.
	Corrections []SavedText
	NewLabels   []string
}

// Refitted is the result of [Model.Refit].
type Refitted struct {
	Model *Model
	// Counts is of the texts that were new, since only those are embedded.
	Counts
	Outcome
}

// Refit returns the model with an edit made. The opener is as for [Model.Open].
//
// The features, the kernel, C and the sigmoid stay as they are, so the model's own support texts give the same
// machine again.
func (m *Model) Refit(ctx context.Context, opener component.Opener, edit Edit) (Refitted, error) {
	if m.Training == nil {
		return Refitted{}, ErrNoTraining
	}
	old, err := m.Open(ctx, opener)
	if err != nil {
		return Refitted{}, err
	}
	old.Features.Counts = Counts{} // Opening the model has embedded some of its own texts, to check them.
	texts := slices.Concat(edit.Examples, edit.Corrections)
	points, err := embedNewTexts(ctx, old.Features, texts, old.Points)
	if err != nil {
		return Refitted{}, err
	}
	examplePoints, correctedPoints := points[:len(edit.Examples)], points[len(edit.Examples):]
	result := Refitted{Counts: old.Features.Counts}

	var before head.Score
	if len(edit.Corrections) > 0 {
		if before, err = old.scoreOn(ctx, edit, correctedPoints); err != nil {
			return Refitted{}, err
		}
	}
	next, classifier, err := old.withExamples(ctx, opener, edit.Examples, examplePoints)
	if err != nil {
		return Refitted{}, err
	}
	if len(edit.Corrections) > 0 {
		if result.Outcome, err = next.addCorrections(ctx, classifier, edit, correctedPoints); err != nil {
			return Refitted{}, err
		}
	}
	result.Model = next
	result.Before = before

	next.inheritPrivate(m, texts)
	return result, next.AddChecks(ctx, old.Features, classifier)
}

// withExamples returns a model with no corrections, and its classifier. If there are no texts, the machine is o's.
func (o *OpenModel) withExamples(
	ctx context.Context, opener component.Opener, texts []SavedText, points []contract.Point,
) (*Model, *Classifier, error) {
	classifier, training := o.Classifier, new(*o.Training)
	if texts != nil {
		var err error
		if classifier, training, err = o.train(ctx, opener, o.Classifier.kernel, texts, points); err != nil {
			return nil, nil, err
		}
	}
	next, err := NewModel(o.Task(), o.Features, classifier)
	if err != nil {
		return nil, nil, err
	}
	training.Corrected = true
	next.Training = training
	next.Columns = o.Columns
	next.Spellings = o.Spellings
	next.Confidence = o.Confidence

	answered := map[contract.Item]bool{}
	for _, text := range o.Support {
		answered[text.Item()] = text.Answered
	}
	next.MarkAnswered(answered)
	return next, classifier, nil
}

// embedNewTexts returns the texts as points. It takes a vector from the known points if it can.
func embedNewTexts(
	ctx context.Context, features *Features, texts []SavedText, known []contract.Point,
) ([]contract.Point, error) {
	vectors := map[contract.Item][]float32{}
	for _, p := range known {
		vectors[p.Item] = p.Vector
	}
	var unknown []contract.Item
	for _, t := range texts {
		if vectors[t.Item()] == nil {
			vectors[t.Item()] = []float32{} // A text that comes again is embedded only once.
			unknown = append(unknown, t.Item())
		}
	}

	embedded, err := features.Embed(ctx, unknown)
	if err != nil {
		return nil, err
	}
	for _, p := range embedded {
		vectors[p.Item] = p.Vector
	}

	points := make([]contract.Point, len(texts))
	for i, t := range texts {
		points[i] = contract.Point{Item: t.Item(), Vector: vectors[t.Item()]}
	}
	return points, nil
}

// train fits a classifier to the texts, as m.Training says. There is a point for each text.
func (m *Model) train(
	ctx context.Context, opener component.Opener, kernel FittedKernel, texts []SavedText, points []contract.Point,
) (*Classifier, *Training, error) {
	cache := NewGramCache(kernel)
	cached, err := cache.Add(ctx, points)
	if err != nil {
		return nil, nil, err
	}
	solver, err := opener.OpenSolver(ctx, m.Training.Solver)
	if err != nil {
		return nil, nil, err
	}

	settings := Settings{
		Scheme:           m.Scheme,
		Balanced:         m.Training.Balanced,
		ClassWeights:     m.Training.ClassWeights,
		NonSupportCounts: m.Training.NonSupportCounts,
	}
	examples, anchors := m.splitAnchors(texts, cached)
	fit := &Fit{
		Examples: examples,
		C:        m.Training.C,
		HeldOut:  math.NaN(),
		scheme:   m.Scheme,
		sigmoid:  m.Sigmoid,
	}
	learner := newUnfittedLearner(cache, []contract.Solver{solver}, settings)
	if err := learner.solveAll(ctx, fit); err != nil {
		return nil, nil, err
	}
	var blend *Blend
	if anchors != nil {
		blend = m.Training.Blend
		fit = fit.blended(anchors, *blend)
	}

	var classifier *Classifier
	if m.Variance != nil {
		classifier = cache.ClassifierWithVariance(fit, solver)
	} else {
		// A text that the user gave stays in the model even with α = 0, since a later correction may need it.
		classifier = cache.classifierKeeping(fit, func(i int) bool { return fit.Examples[i].Weight > 0 })
	}
	training, err := NewTraining(solver, settings, fit, classifier)
	if err != nil {
		return nil, nil, err
	}
	training.Blend = blend
	return classifier, training, nil
}

// splitAnchors returns the texts as the examples for the solver, and the anchors in the order of their labels.
// If the blend cannot be kept, there are no anchors, and every text is an ordinary example.
func (m *Model) splitAnchors(texts []SavedText, points []*Point) (examples, anchors []Example) {
	if m.canKeepBlend(texts) {
		anchors = make([]Example, m.Classes)
	}
	for i, t := range texts {
		if t.Anchor && anchors != nil {
			anchors[*t.Label] = Example{Point: points[i], Label: *t.Label, Source: SourceAnchor}
		} else {
			examples = append(examples, Example{Point: points[i], Label: *t.Label, Value: t.Value, Weight: t.Weight})
		}
	}
	return examples, anchors
}

// canKeepBlend reports whether the model has a blend, and every label still has an anchor and an ordinary text.
func (m *Model) canKeepBlend(texts []SavedText) bool {
	hasAnchor := make([]bool, m.Classes)
	hasOrdinary := make([]bool, m.Classes)
	for _, t := range texts {
		if t.Anchor {
			hasAnchor[*t.Label] = true
		} else {
			hasOrdinary[*t.Label] = true
		}
	}
	return m.Training.Blend != nil && !slices.Contains(hasAnchor, false) && !slices.Contains(hasOrdinary, false)
}
