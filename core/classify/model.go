package classify

import (
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/contract"
)

// Model is a saved classifier that has been read, and for which no plugin has been started.
type Model struct {
	// Path is the path of the model's file. It is empty for a model from [Model.Refit].
	Path string
	// ShowPrivate makes [Model.Support] and explanations give the text of the user's own rows, if the private
	// file is beside the model. Otherwise they give a placeholder, such as "(private row 3)". Set it before
	// [Model.Open].
	ShowPrivate bool

	saved *machine.Model
}

// ModelError says that a model's file is missing or damaged, or that the model cannot be used on this machine.
type ModelError struct{ Err error }

func (e *ModelError) Error() string { return e.Err.Error() }
func (e *ModelError) Unwrap() error { return e.Err }

// Read reads a model. The path may be that of a model.json, of its folder, or of a result folder with one variant.
// Any error is a [*ModelError].
func Read(path string) (*Model, error) {
	file, err := store.FindModel(path)
	if err != nil {
		return nil, &ModelError{err}
	}
	saved, err := store.ReadModel(file)
	if err != nil {
		return nil, &ModelError{err}
	}
	for i := range saved.Features {
		embedder := &saved.Features[i].Embedder
		embedder.Options = relocatePaths(embedder.Options, filepath.Dir(file))
	}
	return &Model{Path: file, saved: saved}, nil
}

// Contents returns two values that save the model when they are encoded as JSON. The first is for model.json.
// The second is for the file at [PrivatePath], and is nil if the model has no private text.
func (m *Model) Contents() (public, private any) {
	shared, privateTexts := m.saved.Split()
	if privateTexts == nil {
		return shared, nil // A nil pointer in an interface would not equal nil.
	}
	return shared, privateTexts
}

// PrivatePath returns the path of the file that holds a model's private texts. For "a/model.json", that is
// "a/model.private.json".
func PrivatePath(modelPath string) string { return store.PrivatePath(modelPath) }

// Info describes a model's task.
type Info struct {
	Description string          `json:"description"`
	Type        plugin.TaskType `json:"type"`
	Labels      []string        `json:"labels"`
	// Pair says that the model classifies pairs of texts.
	Pair bool `json:"pair"`
	// Support counts the support sentences.
	Support int `json:"support"`
	// Columns names the columns that held the texts in the run's own data, if it had any.
	Columns []string `json:"-"`
	// Variance says that predictions have a variance.
	Variance bool `json:"-"`
}

// Info describes the model.
func (m *Model) Info() Info {
	return Info{
		Description: m.saved.Description,
		Type:        m.saved.Type,
		Labels:      slices.Clone(m.saved.Labels),
		Pair:        m.saved.Pair,
		Support:     len(m.saved.Support),
		Columns:     slices.Clone(m.saved.Columns),
		Variance:    m.saved.Variance != nil,
	}
}

// Sentence is a labelled text, or a labelled pair of texts.
type Sentence struct {
	Text, Text2, Label string
	// Weight multiplies the largest α that a fit may give the sentence. With 0, [Model.Refit] chooses the weight.
	Weight float64
	// Alpha is the α that the sentence has in the model, summed over the model's binary problems. A larger α means
	// more influence on the answers. Refit does not read it.
	Alpha float64
	// FromList says that the sentence comes from an edited list of a model's sentences. If a model with private
	// texts does not know such a sentence, Refit keeps it private, since it may be one of those in another spelling.
	FromList bool
}

// Support returns the support sentences.
func (m *Model) Support() []Sentence {
	sentences := make([]Sentence, len(m.saved.Support))
	for i, text := range m.saved.Support {
		sentences[i] = m.visibleSentence(text)
		sentences[i].Label = m.saved.Labels[*text.Label]
		sentences[i].Weight = text.Weight
	}
	for _, expansion := range m.saved.Machines {
		for i, row := range expansion.Rows {
			sentences[row].Alpha += math.Abs(expansion.Weights[i])
		}
	}
	return sentences
}

// landmarks returns the model's landmarks. One has a label only if it is also a support sentence.
func (m *Model) landmarks() []Sentence {
	labels := map[contract.Item]string{}
	for _, text := range m.saved.Support {
		labels[text.Item()] = m.saved.Labels[*text.Label]
	}
	sentences := make([]Sentence, len(m.saved.Landmarks))
	for i, text := range m.saved.Landmarks {
		sentences[i] = m.visibleSentence(text)
		sentences[i].Label = labels[text.Item()]
	}
	return sentences
}

// visibleSentence returns a sentence that has only the text, as callers may see it.
func (m *Model) visibleSentence(text machine.SavedText) Sentence {
	if !m.ShowPrivate {
		text = text.Public()
	}
	return Sentence{Text: replaceZeroBytes(text.Text), Text2: replaceZeroBytes(text.Text2)}
}

// replaceZeroBytes is for older models. Their texts may hold a zero byte, which no file of sentences can.
func replaceZeroBytes(text string) string { return strings.ReplaceAll(text, "\x00", " ") }
