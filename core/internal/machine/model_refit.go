package machine

// This file fits a saved model again, to texts that a user has corrected. It needs no writer and no search.

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langkern/langkern/core/internal/component"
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

// Refit returns the model fitted to other texts, which must cover every label.
//
// The features, the kernel, C and the sigmoid stay as they are, so the model's own support texts give the same
// model again. Only new texts are embedded, and the counts are of those. The opener is as for [Model.Open].
func (m *Model) Refit(ctx context.Context, opener component.Opener, texts []SavedText) (*Model, Counts, error) {
	if m.Training == nil {
		return nil, Counts{}, ErrNoTraining
	}
	features, old, err := m.Open(ctx, opener)
	if err != nil {
		return nil, Counts{}, err
	}
	features.Counts = Counts{} // Opening the model has embedded some of its own texts, to check them.
	points, err := embedNewTexts(ctx, features, texts, old.support)
	if err != nil {
		return nil, Counts{}, err
	}
	counts := features.Counts

	classifier, training, err := m.train(ctx, opener, old.kernel, texts, points)
	if err != nil {
		return nil, Counts{}, err
	}
	next, err := NewModel(m.Task(), features, classifier)
	if err != nil {
		return nil, Counts{}, err
	}
	next.Columns = m.Columns
	next.Training = training
	next.inheritPrivate(m, texts)
	if err := next.AddChecks(ctx, features, classifier); err != nil {
		return nil, Counts{}, err
	}
	return next, counts, nil
}

// embedNewTexts returns the texts as points. It takes a vector from the known examples if it can.
func embedNewTexts(
	ctx context.Context, features *Features, texts []SavedText, known []Example,
) ([]contract.Point, error) {
	vectors := map[contract.Item][]float32{}
	for _, e := range known {
		vectors[e.Item] = e.Vector
	}
	var unknown []contract.Item
	for _, t := range texts {
		if vectors[t.Item()] == nil {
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
	training.Corrected = true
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
