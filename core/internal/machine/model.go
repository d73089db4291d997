package machine

// This file defines the saved model, and converts between it and a [Classifier].

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/internal/contract"
)

const (
	// ModelFormat is the latest version of [Model], which added [Corrections].
	ModelFormat = 2
	// firstFormat is given to [PrivateTexts], and to a model with no corrections, so that any release can read those.
	firstFormat = 1
)

// ErrDamaged is wrapped by the error for a model whose vectors cannot be read.
var ErrDamaged = errors.New("the model's vectors are damaged")

// Model is a saved classifier, and the content of model.json. It has all that is needed to classify a text.
type Model struct {
	Format      int      `json:"format"`
	Description string   `json:"description"`
	Labels      []string `json:"labels"`
	// Spellings is empty, or has the way in which the run's data spelled each label, such as "0".
	Spellings []string `json:"spellings,omitempty"`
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
	// Confidence is the machine's calibration. It is nil for a machine that has learned only from its seeds and chains.
	Confidence *head.Calibration `json:"confidence,omitempty"`
	// Corrections is nil until a user has labelled some texts.
	Corrections *Corrections `json:"corrections,omitempty"`
	// Width is the number of features of a text.
	Width int `json:"width"`
	// Vectors has the features of each of [Model.Texts], as little-endian float32, compressed with zlib.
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

// SavedText is the text of a support vector, a landmark or a correction.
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
	// Answered says that a support vector is a real row, and that the run was given its true label.
	Answered bool `json:"answered,omitempty"`
	// Edited says that a correction is one of the machine's own sentences, and so is no sample of the user's texts.
	Edited bool `json:"edited,omitempty"`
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
		Format:      firstFormat,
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

// Texts returns a copy of the texts of the support vectors, the landmarks and the corrections, in that order.
func (m *Model) Texts() []SavedText { return slices.Concat(m.Support, m.Landmarks, m.Corrected()) }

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
	for _, text := range m.Texts() {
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
