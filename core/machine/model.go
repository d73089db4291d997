package machine

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

// ModelFormat is the version of model.json that this build writes.
const ModelFormat = 1

// Model is a saved classifier: model.json.
type Model struct {
	Format      int      `json:"format"`
	Description string   `json:"description"`
	Labels      []string `json:"labels"`
	Pair        bool     `json:"pair"`
	// Columns held the texts in the run's own data, if it had any.
	Columns []string `json:"columns,omitempty"`
	Scheme
	Features []SavedFeature `json:"features"`
	Kernel   host.Choice    `json:"kernel"`
	// Mapped and Landmarks are those of a [Lens].
	Mapped    bool        `json:"mapped,omitempty"`
	Landmarks []SavedText `json:"landmarks,omitempty"`
	Support   []SavedText `json:"support"`
	// Machines has an entry for each problem, whose rows index Support.
	Machines []Expansion    `json:"machines"`
	Sigmoid  Sigmoid        `json:"sigmoid"`
	Variance *SavedVariance `json:"variance,omitempty"`
	Training *Training      `json:"training,omitempty"`
	Width    int            `json:"width"`
	// Vectors holds the features of Support, then of Landmarks: little-endian float32, compressed with zlib.
	Vectors []byte `json:"vectors"`
	// Checks is nil in older models.
	Checks *Checks `json:"checks,omitempty"`
	// PrivateKernel says that the kernel's fitted state is among the [PrivateTexts].
	PrivateKernel bool `json:"private_kernel,omitempty"`

	// private is as in [PrivateTexts], once those have been joined.
	private map[string][2]string
}

// SavedFeature is one block of the features.
type SavedFeature struct {
	Embedder host.Choice `json:"embedder"`
	Shape
	// Fingerprint identifies the embedder's code and weights, and Arithmetic its precision and instruction set.
	Fingerprint string `json:"fingerprint,omitempty"`
	Arithmetic  string `json:"arithmetic,omitempty"`
}

// SavedText is a support vector's text, or a landmark's, which has no label.
type SavedText struct {
	Text  string `json:"text"`
	Text2 string `json:"text2,omitempty"`
	Label *int   `json:"label,omitempty"`
	// Value and Weight are as in an [Example].
	Value  *float64 `json:"value,omitempty"`
	Weight float64  `json:"weight,omitempty"`
	// Anchor says that its weights come from a [Blend].
	Anchor bool `json:"anchor,omitempty"`
	// StandIn is set for a private text, and takes its place in model.json.
	StandIn string `json:"stand_in,omitempty"`
}

// Item returns the text or texts.
func (t SavedText) Item() plugin.Item { return plugin.Item{Text: t.Text, Text2: t.Text2} }

// SavedVariance is the solver that gives a single machine's variance, and the problem that it solved.
type SavedVariance struct {
	Solver  host.Choice `json:"solver"`
	Targets []float64   `json:"targets"`
	Bounds  []float64   `json:"bounds"`
}

// NewModel describes a classifier, pinned to the components that it was made with.
func NewModel(task plugin.Task, features *Features, c *Classifier) (*Model, error) {
	var errs []error
	pin := func(component any) host.Choice {
		choice, err := component.(*host.Component).Pinned()
		errs = append(errs, err)
		return choice
	}
	m := &Model{
		Format: ModelFormat, Description: task.Description, Labels: task.Labels, Pair: task.Pair, Scheme: c.scheme,
		Kernel: pin(c.lens.Kernel), Mapped: c.lens.Mapped, Support: []SavedText{}, Machines: c.machines, Sigmoid: c.sigmoid, Width: features.width,
	}
	for _, b := range features.blocks {
		m.Features = append(m.Features, SavedFeature{
			Embedder: pin(b.Embedder), Shape: b.Shape,
			Fingerprint: fingerprint(b.Embedder), Arithmetic: b.Embedder.Revision().Arithmetic,
		})
	}
	if c.solver != nil {
		m.Variance = &SavedVariance{pin(c.solver), c.problem.Targets, c.problem.Bounds}
	}
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	for _, e := range c.support {
		m.Support = append(m.Support, SavedText{
			Text: e.Text, Text2: e.Text2, Label: &e.Label, Value: e.Value, Weight: e.Weight,
			Anchor: e.Source == SourceAnchor,
		})
		errs = append(errs, binary.Write(w, binary.LittleEndian, e.Vector))
	}
	for _, p := range c.lens.Landmarks {
		m.Landmarks, errs = append(m.Landmarks, SavedText{Text: p.Text, Text2: p.Text2}), append(errs, binary.Write(w, binary.LittleEndian, p.Vector))
	}
	err := errors.Join(append(errs, w.Close())...)
	m.Vectors = packed.Bytes()
	return m, err
}

// Choices lists the components that the model may open.
func (m *Model) Choices() []*host.Choice {
	out := []*host.Choice{&m.Kernel}
	for i := range m.Features {
		out = append(out, &m.Features[i].Embedder)
	}
	if m.Variance != nil {
		out = append(out, &m.Variance.Solver)
	}
	if m.Training != nil {
		out = append(out, &m.Training.Solver)
	}
	return out
}

// maxModelBytes bounds a model.json, and its vectors once they are unpacked.
const maxModelBytes = 2 << 30

// ErrDamaged is wrapped by the error for a model whose vectors cannot be read.
var ErrDamaged = errors.New("the model's vectors are damaged")

// ReadModel reads a model.json.
func ReadModel(path string) (*Model, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxModelBytes {
		return nil, fmt.Errorf("%s is larger than a model's limit of %d MB", path, maxModelBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeModel(path, data)
}

// ModelIsSound reports whether the content of a model.json can be read, vectors and all.
func ModelIsSound(data []byte) bool {
	m, err := decodeModel("", data)
	if err == nil {
		_, err = m.points()
	}
	return err == nil
}

func decodeModel(path string, data []byte) (*Model, error) {
	m := &Model{}
	err := json.Unmarshal(data, m)
	switch {
	case m.Format > ModelFormat:
		return nil, fmt.Errorf("%s has format %d, and this langkern reads up to %d; upgrade it", path, m.Format, ModelFormat)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	case !m.consistent() || (m.Checks != nil && !m.Checks.suit(m)):
		return nil, fmt.Errorf("%s is not a langkern model, or is damaged", path)
	}
	return m, nil
}

// consistent reports whether the model's parts have sizes that fit together.
func (m *Model) consistent() bool {
	sizes := map[plugin.TaskType]bool{
		plugin.Classification: m.Classes >= 2 && m.Classes <= len(m.Machines)+1,
		plugin.Regression:     m.Classes >= 1 && len(m.Values) == m.Classes,
		plugin.OneClass:       m.Classes == 1,
	}
	if m.Format < 1 || m.Width < 1 || m.Width > 1<<24 || len(m.Labels) != m.Classes || !sizes[m.Type] || len(m.Machines) != len(m.contests()) {
		return false
	}
	if len(m.Features) == 0 || 4*int64(m.Width)*int64(len(m.Support)+len(m.Landmarks)) > maxModelBytes || (m.Training != nil && !m.Training.suits(m.Scheme)) ||
		(len(m.Landmarks) > 0 && len(m.Machines[0].Primal) != len(m.Landmarks)) ||
		slices.ContainsFunc(m.Support, func(t SavedText) bool { return t.Label == nil || *t.Label < 0 || *t.Label >= m.Classes }) {
		return false
	}
	return !slices.ContainsFunc(m.Machines, func(e Expansion) bool {
		return len(e.Rows) != len(e.Weights) || len(e.Primal) != len(m.Machines[0].Primal) ||
			(len(e.Divisors) > 0 && (len(e.Divisors) != len(e.Rows) || len(e.PrimalDivisors) != len(e.Primal))) ||
			slices.ContainsFunc(e.Rows, func(row int) bool { return row < 0 || row >= len(m.Support) })
	}) && !slices.ContainsFunc(m.Features, func(f SavedFeature) bool { return len(f.Mean) != len(f.Scale) })
}

// points returns the support vectors, and then the landmarks.
func (m *Model) points() (out []plugin.Point, _ error) {
	r, err := zlib.NewReader(bytes.NewReader(m.Vectors))
	if err != nil {
		return nil, err
	}
	for _, text := range slices.Concat(m.Support, m.Landmarks) {
		p := plugin.Point{Item: text.Item(), Vector: make([]float32, m.Width)}
		if err := binary.Read(r, binary.LittleEndian, p.Vector); err != nil {
			return nil, err
		}
		out = append(out, p)
	}
	// Reading on to the end checks the checksum.
	if _, err := io.ReadFull(r, make([]byte, 1)); err == nil {
		return nil, errors.New("there are more of them than texts")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return out, nil
}

// Open loads the model's embedders and kernel, and checks that they have not changed. It needs no
// writer. It sets the session's task.
func (m *Model) Open(ctx context.Context, session *host.Session) (*Features, *Classifier, error) {
	points, err := m.points()
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if m.PrivateKernel && m.Kernel.State == nil {
		return nil, nil, ErrNeedsPrivate
	}
	session.Task = plugin.Task{Description: m.Description, Labels: m.Labels, Pair: m.Pair}
	features := &Features{width: m.Width}
	for _, f := range m.Features {
		e, err := session.Ready(ctx, plugin.KindEmbedder, f.Embedder)
		if err != nil {
			return nil, nil, err
		}
		features.blocks = append(features.blocks, Block{Embedder: e, Shape: f.Shape})
	}
	if err := m.verifyEmbedders(ctx, features, points); err != nil {
		return nil, nil, err
	}
	support, landmarks := points[:len(m.Support)], points[len(m.Support):]
	c := &Classifier{lens: Lens{Mapped: m.Mapped, Landmarks: landmarks}, scheme: m.Scheme, sigmoid: m.Sigmoid, machines: m.Machines}
	for i, p := range support {
		p.Key = uint64(i + 1) // so that the kernel is sent it only once
		c.support = append(c.support, Example{Point: &Point{Point: p}})
	}
	c.lens.Kernel, err = session.Ready(ctx, plugin.KindKernel, m.Kernel)
	if err == nil {
		err = m.verifyKernel(ctx, c.lens.Kernel, points)
	}
	if err != nil || m.Variance == nil {
		return features, c, err
	}

	c.problem = plugin.Problem{Rows: m.Machines[0].Rows, Targets: m.Variance.Targets, Bounds: m.Variance.Bounds}
	if c.solver, err = session.Ready(ctx, plugin.KindSolver, m.Variance.Solver); err != nil {
		return nil, nil, err
	}
	c.space = NewSpace(c.lens)
	placed, err := c.space.Add(ctx, support)
	if err != nil {
		return nil, nil, err
	}
	for i, p := range placed {
		c.support[i].Point = p
	}
	return features, c, nil
}
