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
	Format      int            `json:"format"`
	Description string         `json:"description"`
	Labels      []string       `json:"labels"`
	Features    []SavedFeature `json:"features"`
	Kernel      host.Choice    `json:"kernel"`
	Support     []SavedText    `json:"support"`
	// Machines has one entry for each binary problem.
	Machines []SavedMachine `json:"machines"`
	Width    int            `json:"width"`
	// Vectors holds the support texts' features: little-endian float32, compressed with zlib.
	Vectors []byte `json:"vectors"`
}

// SavedFeature is one block of the features.
type SavedFeature struct {
	Embedder host.Choice `json:"embedder"`
}

// SavedText is a support vector's text.
type SavedText struct {
	Text  string `json:"text"`
	Text2 string `json:"text2,omitempty"`
	Label int    `json:"label"`
}

// SavedMachine is f(x) = Σ Weights[i]·k(x, support i) + Bias, with p = σ(Slope·f).
type SavedMachine struct {
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
	Slope   float64   `json:"slope"`
}

// NewModel describes a fit, pinned to the embedders and kernel that it was made with.
func NewModel(task plugin.Task, features *Features, kernel *host.Component, f *Fit) (*Model, error) {
	c := f.Classifier(kernel)
	m := &Model{
		Format: ModelFormat, Description: task.Description, Labels: task.Labels, Width: features.width,
		Machines: []SavedMachine{{Weights: c.solution.Weights, Bias: c.solution.Bias, Slope: c.slope}},
	}
	for _, e := range features.embedders {
		choice, err := e.Pinned()
		if err != nil {
			return nil, err
		}
		m.Features = append(m.Features, SavedFeature{Embedder: choice})
	}
	var err error
	if m.Kernel, err = kernel.Pinned(); err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	for i, e := range f.Examples {
		if f.Alpha(i) > 0 {
			m.Support = append(m.Support, SavedText{Text: e.Text, Text2: e.Text2, Label: e.Label})
			err = errors.Join(err, binary.Write(w, binary.LittleEndian, e.Vector))
		}
	}
	err = errors.Join(err, w.Close())
	m.Vectors = packed.Bytes()
	return m, err
}

// ReadModel reads a model.json.
func ReadModel(path string) (*Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m := &Model{}
	err = json.Unmarshal(data, m)
	switch {
	case m.Format > ModelFormat:
		return nil, fmt.Errorf("%s has format %d, and this langkern reads up to %d; upgrade it", path, m.Format, ModelFormat)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	case m.Format < 1 || m.Width < 1 || m.Width > 1<<24 || len(m.Labels) != 2 || len(m.Machines) != 1 || len(m.Machines[0].Weights) != len(m.Support):
		return nil, fmt.Errorf("%s is not a langkern model, or is damaged", path)
	}
	return m, nil
}

// Open loads the model's embedders and kernel. It needs no writer.
func (m *Model) Open(ctx context.Context, session *host.Session) (*Features, *Classifier, error) {
	saved := m.Machines[0]
	c := &Classifier{solution: plugin.Solution{Weights: slices.Clone(saved.Weights), Bias: saved.Bias}, slope: saved.Slope}
	r, err := zlib.NewReader(bytes.NewReader(m.Vectors))
	for i := 0; i < len(m.Support) && err == nil; i++ {
		p := plugin.Point{Item: plugin.Item{Text: m.Support[i].Text, Text2: m.Support[i].Text2}, Vector: make([]float32, m.Width)}
		c.support, err = append(c.support, p), binary.Read(r, binary.LittleEndian, p.Vector)
	}
	if err == nil {
		// Reading on to the end checks the checksum.
		if _, err = io.ReadFull(r, make([]byte, 1)); err == nil {
			err = errors.New("there are more than support texts")
		} else if errors.Is(err, io.EOF) {
			err = nil
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the model's vectors are damaged: %w", err)
	}
	features := &Features{width: m.Width}
	for _, f := range m.Features {
		e, err := session.Ready(ctx, plugin.KindEmbedder, f.Embedder)
		if err != nil {
			return nil, nil, err
		}
		features.embedders = append(features.embedders, e)
	}
	c.kernel, err = session.Ready(ctx, plugin.KindKernel, m.Kernel)
	return features, c, err
}
