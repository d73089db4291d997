package machine

import (
	"context"
	"fmt"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/internal/contract"
)

// OpenModel is a model whose plugins have been started.
type OpenModel struct {
	*Model
	Features   *Features
	Classifier *Classifier
	// Points has each of [Model.Texts] with its vector.
	Points []contract.Point
	// Head gives the final answers, and BareHead does so without the corrections. They are nil unless the task is a
	// classification.
	Head, BareHead *head.Head
}

// Open loads the model's embedders and kernel, and checks that they have not changed since it was saved.
// The opener must give its components the task from [Model.Task].
func (m *Model) Open(ctx context.Context, opener component.Opener) (*OpenModel, error) {
	points, err := m.decodePoints()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if m.PrivateKernel && m.Kernel.State == nil {
		return nil, ErrNeedsPrivate
	}
	o := &OpenModel{Model: m, Points: points}
	if o.Features, err = m.openFeatures(ctx, opener, points); err != nil {
		return nil, err
	}
	if o.Classifier, err = m.openClassifier(ctx, opener, points); err != nil {
		return nil, err
	}
	if m.Type != contract.Classification {
		return o, nil
	}

	if o.BareHead, err = o.Classifier.NewHead(ctx, m.machineCalibration()); err != nil {
		return nil, err
	}
	o.Head = o.BareHead
	if m.Corrections != nil {
		var examples []head.Example
		for i, p := range o.CorrectedPoints() {
			examples = append(examples, head.Example{Vector: p.Vector, Label: *m.Corrections.Texts[i].Label})
		}
		o.Head = o.BareHead.WithLayer(m.Corrections.Layer, examples, m.Corrections.Confidence)
	}
	return o, nil
}

// CorrectedPoints returns the texts of the model's corrections, with their vectors.
func (o *OpenModel) CorrectedPoints() []contract.Point {
	return o.Points[len(o.Support)+len(o.Landmarks):]
}

func (m *Model) openFeatures(ctx context.Context, opener component.Opener, points []contract.Point) (*Features, error) {
	features := &Features{width: m.Width}
	for _, saved := range m.Features {
		embedder, err := opener.OpenEmbedder(ctx, saved.Embedder)
		if err != nil {
			return nil, err
		}
		features.blocks = append(features.blocks, Block{Embedder: embedder, FeatureTransform: saved.FeatureTransform})
	}
	if err := m.verifyEmbedders(ctx, features, points); err != nil {
		return nil, err
	}
	return features, nil
}

func (m *Model) openClassifier(
	ctx context.Context, opener component.Opener, points []contract.Point,
) (*Classifier, error) {
	kernel, err := opener.OpenKernel(ctx, m.Kernel)
	if err != nil {
		return nil, err
	}
	if err := m.verifyKernel(ctx, kernel, points); err != nil {
		return nil, err
	}

	support := points[:len(m.Support)]
	landmarks := points[len(m.Support):][:len(m.Landmarks)]
	c := &Classifier{
		kernel:     FittedKernel{Kernel: kernel, Mapped: m.Mapped, Landmarks: landmarks},
		scheme:     m.Scheme,
		sigmoid:    m.Sigmoid,
		expansions: m.Machines,
	}
	for i, p := range support {
		p.Key = uint64(i + 1) // A point with a key is sent to the kernel only once.
		text := m.Support[i]
		e := Example{Point: &Point{Point: p}, Label: *text.Label, Value: text.Value, Weight: text.Weight}
		if text.Anchor {
			e.Source = SourceAnchor
		}
		c.support = append(c.support, e)
	}
	if m.Variance == nil {
		return c, nil
	}

	solver, err := opener.OpenSolver(ctx, m.Variance.Solver)
	if err != nil {
		return nil, err
	}
	// The solver needs the support vectors' Gram matrix, which the model does not store.
	cache := NewGramCache(c.kernel)
	cached, err := cache.Add(ctx, support)
	if err != nil {
		return nil, err
	}
	for i, p := range cached {
		c.support[i].Point = p
	}
	c.variance = &varianceEstimator{
		solver:  solver,
		problem: contract.Problem{Rows: m.Machines[0].Rows, Targets: m.Variance.Targets, Bounds: m.Variance.Bounds},
		shared:  newSharedSolver(solver, cache, 0),
	}
	return c, nil
}
