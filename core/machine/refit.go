package machine

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

// Training is what a saved model needs to be fitted again.
type Training struct {
	Solver       host.Choice `json:"solver"`
	C            float64     `json:"c"`
	Balanced     bool        `json:"balanced,omitempty"`
	ClassWeights []float64   `json:"class_weights,omitempty"`
	// Spare counts each label's examples that got no weight, and were not saved.
	Spare []int `json:"spare"`
	// Blend is there if the model has anchors.
	Blend *Blend `json:"blend,omitempty"`
	// Corrected says that the model came from [Model.Refit].
	Corrected bool `json:"corrected,omitempty"`
	// Removed has a short checksum of each sentence that a correction struck out.
	Removed []string `json:"removed,omitempty"`
}

// NewTraining describes how a classifier's fit was made.
func NewTraining(solver *host.Component, settings Settings, f *Fit, c *Classifier) (*Training, error) {
	choice, err := solver.Pinned()
	t := &Training{Solver: choice, C: f.C, Balanced: settings.Balanced, ClassWeights: settings.ClassWeights, Spare: make([]int, settings.Classes)}
	copy(t.Spare, settings.Spare)
	for _, e := range f.Examples {
		t.Spare[e.Label]++
	}
	for _, e := range c.support {
		t.Spare[e.Label]--
	}
	return t, err
}

func (t *Training) suits(s Scheme) bool {
	return t.C > 0 && len(t.Spare) == s.Classes && slices.Min(t.Spare) >= 0 && (t.ClassWeights == nil || len(t.ClassWeights) == s.Classes)
}

// ErrNoTraining says that a model was saved without its [Training].
var ErrNoTraining = errors.New("the model does not say how it was fitted; run its spec.yaml again")

// Refit returns the model fitted to other texts, which cover every label. The features, the kernel, C and the sigmoid
// stay as they are, so the model's own support texts give the same model again. Only new texts are
// embedded, and the counts are of those. Anchors stay anchors only if every label still has its own.
func (m *Model) Refit(ctx context.Context, session *host.Session, texts []SavedText) (*Model, Counts, error) {
	if m.Training == nil {
		return nil, Counts{}, ErrNoTraining
	}
	features, old, err := m.Open(ctx, session)
	if err != nil {
		return nil, Counts{}, err
	}
	features.Counts = Counts{} // Opening the model has embedded some of its own texts, to check them.
	points, err := old.embedNew(ctx, features, texts)
	if err != nil {
		return nil, Counts{}, err
	}
	counts := features.Counts
	space := NewSpace(old.lens)
	placed, err := space.Add(ctx, points)
	if err != nil {
		return nil, Counts{}, err
	}
	solver, err := session.Ready(ctx, plugin.KindSolver, m.Training.Solver)
	if err != nil {
		return nil, Counts{}, err
	}
	fit := &Fit{C: m.Training.C, HeldOut: math.NaN(), scheme: m.Scheme, sigmoid: m.Sigmoid}
	blend, anchors := m.Training.Blend, make([]Example, m.Classes)
	for i, t := range texts {
		if t.Anchor {
			anchors[*t.Label] = Example{Point: placed[i], Label: *t.Label, Source: SourceAnchor}
		}
	}
	if slices.ContainsFunc(anchors, func(e Example) bool { return e.Point == nil || !hasSentence(texts, e.Label) }) {
		blend = nil
	}
	for i, t := range texts {
		if blend == nil || !t.Anchor {
			fit.Examples = append(fit.Examples, Example{Point: placed[i], Label: *t.Label, Value: t.Value, Weight: t.Weight})
		}
	}
	settings := Settings{Scheme: m.Scheme, Balanced: m.Training.Balanced, ClassWeights: m.Training.ClassWeights, Spare: m.Training.Spare}
	if err := (&Learner{settings: settings, space: space, fit: fit}).Fork([]plugin.Solver{solver}).refit(ctx, fit, everyContest); err != nil {
		return nil, Counts{}, err
	}
	if blend != nil {
		fit = fit.blended(anchors, *blend)
	}
	// A text that the user gave stays in the model even with no weight, since a later change may need it.
	c := space.reduce(fit, func(i int) bool { return fit.Examples[i].Weight > 0 })
	if m.Variance != nil {
		c = space.ClassifierWithVariance(fit, solver)
	}
	next, err := NewModel(session.Task, features, c)
	if err != nil {
		return nil, Counts{}, err
	}
	next.Columns = m.Columns
	next.Training, err = NewTraining(solver, settings, fit, c)
	if err != nil {
		return nil, Counts{}, err
	}
	next.Training.Blend = blend
	next.Training.Corrected = true
	next.inheritPrivate(m, texts)
	return next, counts, next.AddChecks(ctx, features, c)
}

func hasSentence(texts []SavedText, label int) bool {
	return slices.ContainsFunc(texts, func(t SavedText) bool { return *t.Label == label && !t.Anchor })
}

// embedNew returns the texts with their features, which the classifier has already for some.
func (c *Classifier) embedNew(ctx context.Context, features *Features, texts []SavedText) (out []plugin.Point, _ error) {
	known := map[plugin.Item][]float32{}
	for _, e := range c.support {
		known[e.Item] = e.Vector
	}
	var fresh []plugin.Item
	for _, t := range texts {
		if known[t.Item()] == nil {
			fresh = append(fresh, t.Item())
		}
	}
	embedded, err := features.Embed(ctx, fresh)
	for _, p := range embedded {
		known[p.Item] = p.Vector
	}
	for _, t := range texts {
		out = append(out, plugin.Point{Item: t.Item(), Vector: known[t.Item()]})
	}
	return out, err
}
