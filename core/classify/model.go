package classify

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/head"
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
	// Support counts the sentences of [Model.Support].
	Support int `json:"support"`
	// Calibration is nil unless the task is a classification.
	Calibration *Calibration `json:"calibration,omitempty"`
	// Spellings has, for each label, the way in which the run's own data spelled it, such as "0", or else "".
	Spellings []string `json:"-"`
	// Columns names the columns that held the texts in the run's own data, if it had any.
	Columns []string `json:"-"`
	// Variance says that predictions have a variance.
	Variance bool `json:"-"`
}

// Calibration says what a model's [Prediction.Confidence] was checked against.
type Calibration struct {
	// Source is "true labels", "judge" or "none". Rows counts the labels that the source gave.
	Source string `json:"source"`
	Rows   int    `json:"rows"`
}

// String returns a whole sentence.
func (c Calibration) String() string {
	switch head.Source(c.Source) {
	case head.SourceTrue:
		return fmt.Sprintf("Confidence is calibrated on %d true labels.", c.Rows)
	case head.SourceJudge:
		return fmt.Sprintf("Confidence is calibrated on %d answers of the judge, and on no true label.", c.Rows)
	}
	return "Confidence is a rough guess, since no true labels or judge have calibrated it."
}

// Info describes the model.
func (m *Model) Info() Info {
	info := Info{
		Description: m.saved.Description,
		Type:        m.saved.Type,
		Labels:      m.saved.AllLabels(),
		Pair:        m.saved.Pair,
		Support:     len(m.Support()),
		Columns:     slices.Clone(m.saved.Columns),
		Variance:    m.saved.Variance != nil,
	}
	info.Spellings = make([]string, len(info.Labels))
	copy(info.Spellings, m.saved.Spellings)
	if info.Type == contract.Classification {
		calibration := m.saved.Calibration()
		info.Calibration = &Calibration{Source: string(calibration.Source), Rows: calibration.Rows}
	}
	return info
}

// Sentence is a labelled text, or a labelled pair of texts.
type Sentence struct {
	Text, Text2, Label string
	// Weight says how much the sentence counts in a fit. With 0, [Model.Refit] chooses the weight.
	Weight float64
	// Alpha is the α that the sentence has in the model, summed over the model's binary problems. A larger α means
	// more influence on the answers. Refit does not read it.
	Alpha float64
	// FromList says that the sentence comes from [Model.Support], perhaps with changes. To [Model.Refit], any other
	// sentence is a real text with its true label.
	FromList bool
}

// Support returns the machine's support sentences, and then the texts that the user has labelled. A text that is both
// is listed only as the user's.
func (m *Model) Support() []Sentence {
	corrected := byMatchKey(m.saved.Corrected())
	all := m.allSentences()
	var sentences []Sentence
	for i, text := range m.saved.Support {
		if _, isCorrected := corrected[matchKey(text.Text, text.Text2)]; !isCorrected {
			sentences = append(sentences, all[i])
		}
	}
	return append(sentences, all[len(all)-len(m.saved.Corrected()):]...)
}

// allSentences has an entry for each of [machine.Model.Texts]. A landmark has a label only if it is also a support
// sentence.
func (m *Model) allSentences() []Sentence {
	labels := m.saved.AllLabels()
	support := byMatchKey(m.saved.Support)
	var sentences []Sentence
	for _, text := range m.saved.Texts() {
		if text.Label == nil {
			text.Label = support[matchKey(text.Text, text.Text2)].Label
		}
		sentence := m.visibleSentence(text)
		if text.Label != nil {
			sentence.Label = labels[*text.Label]
		}
		sentence.Weight = text.Weight
		sentence.FromList = true
		sentences = append(sentences, sentence)
	}

	for _, expansion := range m.saved.Machines {
		for i, row := range expansion.Rows {
			sentences[row].Alpha += math.Abs(expansion.Weights[i])
		}
	}
	corrected := sentences[len(sentences)-len(m.saved.Corrected()):]
	for i := range corrected {
		corrected[i].Alpha = floats.Norm(m.saved.Corrections.Broad[i], 1) + floats.Norm(m.saved.Corrections.Sharp[i], 1)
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
