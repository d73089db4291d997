package machine

// This file keeps the user's labels in a model. They form a layer on top of the machine, which the package head fits.

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/internal/contract"
)

// OwnWeight is the weight of a text that the user has labelled, unless it is given another.
const OwnWeight = 5

// Corrections has the texts that a user has labelled, and the layer that was fitted to them.
type Corrections struct {
	// NewLabels are those that the machine does not have. They are numbered after its own.
	NewLabels []string    `json:"new_labels,omitempty"`
	Texts     []SavedText `json:"texts"`
	head.Layer
	// Confidence replaces the machine's calibration.
	Confidence head.Calibration `json:"confidence"`
}

// Corrected returns the texts of the model's corrections, if it has any.
func (m *Model) Corrected() []SavedText {
	if m.Corrections == nil {
		return nil
	}
	return m.Corrections.Texts
}

// AllLabels returns the machine's labels, and then any that the corrections have added.
func (m *Model) AllLabels() []string {
	if m.Corrections == nil {
		return slices.Clone(m.Labels)
	}
	return slices.Concat(m.Labels, m.Corrections.NewLabels)
}

// Calibration returns the one that the model's answers get their confidence from.
func (m *Model) Calibration() head.Calibration {
	if m.Corrections != nil {
		return m.Corrections.Confidence
	}
	return m.machineCalibration()
}

func (m *Model) machineCalibration() head.Calibration {
	if m.Confidence != nil {
		return *m.Confidence
	}
	return head.GeneratedPrior(m.Classes)
}

// AsLabelled returns the user's texts as a head takes them. There is a point for each.
func (c *Classifier) AsLabelled(
	ctx context.Context, texts []SavedText, points []contract.Point,
) ([]head.Labelled, error) {
	scored, err := c.ForHead(ctx, points)
	if err != nil {
		return nil, err
	}
	labelled := make([]head.Labelled, len(texts))
	for i, t := range texts {
		labelled[i] = head.Labelled{Text: scored[i], Answer: *t.Label}
		if !t.Edited {
			labelled[i].Weight = t.Weight / OwnWeight
		}
	}
	return labelled, nil
}

// Outcome says what a model's corrections have done for it.
type Outcome struct {
	// Before and After are cross-validated scores on the user's labels, of the old model and of the new one.
	Before, After head.Score
	// Missed counts the user's texts that do not get the user's label from the new model.
	Missed int
}

// addCorrections fits the layer of a new model that has none. c is its classifier, and points has the texts' vectors.
func (m *Model) addCorrections(
	ctx context.Context, c *Classifier, edit Edit, points []contract.Point,
) (Outcome, error) {
	bare, err := c.NewHead(ctx, m.machineCalibration())
	if err != nil {
		return Outcome{}, err
	}
	labelled, err := c.AsLabelled(ctx, edit.Corrections, points)
	if err != nil {
		return Outcome{}, err
	}
	corrected, score := bare.Correct(labelled, m.Classes+len(edit.NewLabels))

	m.Format = ModelFormat
	m.Corrections = &Corrections{
		NewLabels:  edit.NewLabels,
		Texts:      slices.Clone(edit.Corrections),
		Layer:      *corrected.Layer,
		Confidence: corrected.Calibration,
	}
	m.Vectors, err = encodeVectors(slices.Concat(plainPoints(c.support), c.kernel.Landmarks, points))
	return Outcome{After: score, Missed: corrected.Missed(labelled)}, err
}

// scoreOn returns the model's score on the corrections of an edit. Those that it already has are held out in turn.
func (o *OpenModel) scoreOn(ctx context.Context, edit Edit, points []contract.Point) (head.Score, error) {
	labelled, err := o.Classifier.AsLabelled(ctx, edit.Corrections, points)
	if err != nil {
		return head.Score{}, err
	}
	labels := o.AllLabels()
	earlier := map[contract.Item]string{}
	for _, t := range o.Corrected() {
		earlier[t.Item()] = labels[*t.Label]
	}
	editLabels := slices.Concat(o.Labels, edit.NewLabels)
	knows := func(i int) bool { return earlier[edit.Corrections[i].Item()] == editLabels[labelled[i].Answer] }
	return o.BareHead.ScoreKnowing(labelled, len(editLabels), knows), nil
}

// MarkAnswered sets [SavedText.Answered] for the support vectors that are among the items.
func (m *Model) MarkAnswered(items map[contract.Item]bool) {
	for i, text := range m.Support {
		m.Support[i].Answered = items[text.Item()]
	}
}

// WasLabelled reports, for each vector, whether the model has a text with that vector and with a true label.
func (o *OpenModel) WasLabelled(vectors [][]float32) []bool {
	if o.Head == nil {
		return make([]bool, len(vectors))
	}
	var labelled [][]float32
	for i, text := range o.Texts() {
		if text.Answered || i >= len(o.Support)+len(o.Landmarks) {
			labelled = append(labelled, o.Points[i].Vector)
		}
	}
	return o.Head.AreAmong(vectors, labelled)
}
