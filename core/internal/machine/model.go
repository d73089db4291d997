package machine

// This file defines the saved model, and converts between it and a [Classifier].

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
)

// ModelFormat is the version of the [Model] and [PrivateTexts] that this build makes.
const ModelFormat = 1

// ErrDamaged is wrapped by the error for a model whose vectors cannot be read.
var ErrDamaged = errors.New("the model's vectors are damaged")

// Model is a saved classifier, and the content of model.json. It has all that is needed to classify a text.
type Model struct {
	Format      int      `json:"format"`
	Description string   `json:"description"`
	Labels      []string `json:"labels"`
	// Pair says that the model classifies pairs of texts.
	Pair bool `json:"pair"`
	// Columns names the columns that held the texts in the run's own data, if it had any.
	Columns []string `json:"columns,omitempty"`
	Scheme
	Features []SavedFeature   `json:"features"`
	Kernel   component.Choice `json:"kernel"`
	// Mapped and Landmarks are as in a [FittedKernel].
	Mapped    bool        `json:"mapped,omitempty"`
	Landmarks []SavedText `json:"landmarks,omitempty"`
	Support   []SavedText `json:"support"`
	// Machines has an expansion for each binary problem. Their rows index Support.
	Machines []Expansion `json:"machines"`
	Sigmoid  Sigmoid     `json:"sigmoid"`
	// Variance is nil for a model that gives no variances.
	Variance *SavedVariance `json:"variance,omitempty"`
	// Training is nil for a model that cannot be refitted.
	Training *Training `json:"training,omitempty"`
	// Width is the number of features of a text.
	Width int `json:"width"`
	// Vectors has the features of Support and then of Landmarks, as little-endian float32, compressed with zlib.
	Vectors []byte `json:"vectors"`
	// Checks is nil in older models.
	Checks *Checks `json:"checks,omitempty"`
	// PrivateKernel says that the kernel's fitted state is stored with the [PrivateTexts].
	PrivateKernel bool `json:"private_kernel,omitempty"`

	// privateTexts is [PrivateTexts.Texts], once [Model.Join] has been called.
	privateTexts map[string][2]string
}

// SavedFeature is one [Block] of a model's features.
type SavedFeature struct {
	Embedder component.Choice `json:"embedder"`
	FeatureTransform
	// Fingerprint identifies the embedder's code and weights.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Arithmetic names the precision and the instruction set that the embedder computed with.
	Arithmetic string `json:"arithmetic,omitempty"`
}

// SavedText is the text of a support vector or a landmark.
type SavedText struct {
	Text  string `json:"text"`
	Text2 string `json:"text2,omitempty"`
	// Label is nil for a landmark.
	Label *int `json:"label,omitempty"`
	// Value and Weight are as in an [Example].
	Value  *float64 `json:"value,omitempty"`
	Weight float64  `json:"weight,omitempty"`
	// Anchor says that the text got its weights from a [Blend], and not from the solver.
	Anchor bool `json:"anchor,omitempty"`
	// Placeholder is set for a private text, and replaces that text in model.json.
	Placeholder string `json:"stand_in,omitempty"`
}

// Item returns the text, or the pair of texts.
func (t SavedText) Item() contract.Item { return contract.Item{Text: t.Text, Text2: t.Text2} }

// SavedVariance is the solver that gives a model's variances, with the single problem that it solved.
type SavedVariance struct {
	Solver  component.Choice `json:"solver"`
	Targets []float64        `json:"targets"`
	Bounds  []float64        `json:"bounds"`
}

// NewModel returns a classifier as plain values. It pins each component, so that the model opens the very weights
// and state that it was fitted with.
func NewModel(task contract.Task, features *Features, c *Classifier) (*Model, error) {
	m := &Model{
		Format:      ModelFormat,
		Description: task.Description,
		Labels:      task.Labels,
		Pair:        task.Pair,
		Scheme:      c.scheme,
		Mapped:      c.kernel.Mapped,
		Support:     make([]SavedText, len(c.support)),
		Machines:    c.expansions,
		Sigmoid:     c.sigmoid,
		Width:       features.width,
	}
	if err := m.pinComponents(features, c); err != nil {
		return nil, err
	}

	for i, e := range c.support {
		m.Support[i] = SavedText{
			Text:   e.Text,
			Text2:  e.Text2,
			Label:  &e.Label,
			Value:  e.Value,
			Weight: e.Weight,
			Anchor: e.Source == SourceAnchor,
		}
	}
	for _, p := range c.kernel.Landmarks {
		m.Landmarks = append(m.Landmarks, SavedText{Text: p.Text, Text2: p.Text2})
	}
	vectors, err := encodeVectors(append(plainPoints(c.support), c.kernel.Landmarks...))
	if err != nil {
		return nil, err
	}
	m.Vectors = vectors
	return m, nil
}

// pinComponents sets the model's Kernel, Features and Variance.
func (m *Model) pinComponents(features *Features, c *Classifier) error {
	kernel, err := c.kernel.Kernel.Pinned()
	if err != nil {
		return err
	}
	m.Kernel = kernel

	for _, block := range features.blocks {
		embedder, err := block.Embedder.Pinned()
		if err != nil {
			return err
		}
		m.Features = append(m.Features, SavedFeature{
			Embedder:         embedder,
			FeatureTransform: block.FeatureTransform,
			Fingerprint:      block.Embedder.Fingerprint(),
			Arithmetic:       block.Embedder.Revision().Arithmetic,
		})
	}

	if c.variance != nil {
		solver, err := c.variance.solver.Pinned()
		if err != nil {
			return err
		}
		problem := c.variance.problem
		m.Variance = &SavedVariance{Solver: solver, Targets: problem.Targets, Bounds: problem.Bounds}
	}
	return nil
}

// Task returns what the model's components are told about the task.
func (m *Model) Task() contract.Task {
	return contract.Task{Description: m.Description, Labels: m.Labels, Pair: m.Pair}
}

// Choices lists the components that the model may open. The pointers are into the model.
func (m *Model) Choices() []*component.Choice {
	choices := []*component.Choice{&m.Kernel}
	for i := range m.Features {
		choices = append(choices, &m.Features[i].Embedder)
	}
	if m.Variance != nil {
		choices = append(choices, &m.Variance.Solver)
	}
	if m.Training != nil {
		choices = append(choices, &m.Training.Solver)
	}
	return choices
}

// texts returns a copy of the support vectors' texts and then the landmarks', which is the order of Vectors.
func (m *Model) texts() []SavedText { return slices.Concat(m.Support, m.Landmarks) }

func encodeVectors(points []contract.Point) ([]byte, error) {
	var compressed bytes.Buffer
	w := zlib.NewWriter(&compressed)
	for _, p := range points {
		if err := binary.Write(w, binary.LittleEndian, p.Vector); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return compressed.Bytes(), nil
}

// decodePoints returns the model's texts with their vectors.
func (m *Model) decodePoints() ([]contract.Point, error) {
	r, err := zlib.NewReader(bytes.NewReader(m.Vectors))
	if err != nil {
		return nil, err
	}
	var points []contract.Point
	for _, text := range m.texts() {
		vector := make([]float32, m.Width)
		if err := binary.Read(r, binary.LittleEndian, vector); err != nil {
			return nil, err
		}
		points = append(points, contract.Point{Item: text.Item(), Vector: vector})
	}

	// zlib verifies its checksum only when it is read to the end.
	_, err = io.ReadFull(r, make([]byte, 1))
	if err == nil {
		return nil, errors.New("there are more of them than texts")
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return points, nil
}

// Open loads the model's embedders and kernel, and checks that they have not changed since it was saved.
// The opener must give its components the task from [Model.Task].
func (m *Model) Open(ctx context.Context, opener component.Opener) (*Features, *Classifier, error) {
	points, err := m.decodePoints()
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if m.PrivateKernel && m.Kernel.State == nil {
		return nil, nil, ErrNeedsPrivate
	}
	features, err := m.openFeatures(ctx, opener, points)
	if err != nil {
		return nil, nil, err
	}
	classifier, err := m.openClassifier(ctx, opener, points)
	if err != nil {
		return nil, nil, err
	}
	return features, classifier, nil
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
	landmarks := points[len(m.Support):]
	c := &Classifier{
		kernel:     FittedKernel{Kernel: kernel, Mapped: m.Mapped, Landmarks: landmarks},
		scheme:     m.Scheme,
		sigmoid:    m.Sigmoid,
		expansions: m.Machines,
	}
	for i, p := range support {
		p.Key = uint64(i + 1) // A point with a key is sent to the kernel only once.
		c.support = append(c.support, Example{Point: &Point{Point: p}})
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
