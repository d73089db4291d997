// Package scorecard is what langkern eval says about a saved model. This file works out the figures, and text.go lays
// them out for a terminal.
package scorecard

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/internal/contract"
)

// Row is a labelled text.
type Row struct {
	// Place says where it is in its file.
	Place       string
	Text, Text2 string
	// Gold is as in [stats.Task].
	Gold float64
}

// Test has the rows that models are scored on.
type Test struct {
	Type contract.TaskType
	// Labels has every label that a row or a model has.
	Labels []string
	Rows   []Row
}

// Answers are what one model has said about each row. None may be unreadable.
type Answers struct {
	Model       string
	Calibration *classify.Calibration
	Assessments []classify.Assessment
}

// Card has one model's figures. In JSON, each metric's value is also a field of its own.
type Card struct {
	Model string `json:"model"`
	Rows  int    `json:"rows"`
	// Intervals has each metric's value, with its 95% interval.
	Intervals map[string]stats.Estimate `json:"intervals"`

	// The other fields are set only in classification. Baselines has each one's score on each metric.
	Baselines map[string]map[string]float64 `json:"baselines,omitempty"`
	Classes   []Class                       `json:"classes,omitempty"`
	// Confusion counts the rows by their true label and then by the predicted one, in the order of Classes.
	Confusion   [][]int      `json:"confusion,omitempty"`
	Calibration *Calibration `json:"calibration,omitempty"`
	// Mistakes has those that the model was most confident of.
	Mistakes []Mistake `json:"mistakes,omitempty"`
	// Comparison is set if a second model was scored.
	Comparison *Comparison `json:"comparison,omitempty"`

	metrics []string
}

// The keys of [Card.Baselines].
const (
	constant        = "constant"
	labelSimilarity = "label_similarity"
)

// Class is one label's score.
type Class struct {
	Label string `json:"label"`
	stats.ClassScore
}

// Calibration says whether the model's confidence can be believed.
type Calibration struct {
	classify.Calibration
	// Error is the expected calibration error.
	Error float64     `json:"error"`
	Bins  []stats.Bin `json:"bins"`
}

// Mistake is a row that got a wrong label.
type Mistake struct {
	Place      string  `json:"place"`
	Text       string  `json:"text"`
	Text2      string  `json:"text2,omitempty"`
	Label      string  `json:"label"`
	Predicted  string  `json:"predicted"`
	Confidence float64 `json:"confidence"`
}

// Comparison tests whether a second model differs from the first, on the same rows.
type Comparison struct {
	Second *Card `json:"second"`
	// Differences has the second model's value minus the first's, for each metric.
	Differences map[string]stats.Estimate `json:"differences"`
	// Wins counts the rows that only the second model gets right, and Losses those that only the first does.
	Wins   int `json:"wins"`
	Losses int `json:"losses"`
	// P is from McNemar's test in classification, and otherwise from a paired bootstrap of the first metric.
	P float64 `json:"p"`
}

// MarshalJSON implements [json.Marshaler].
func (c *Card) MarshalJSON() ([]byte, error) {
	type plain Card
	encoded, err := json.Marshal((*plain)(c))
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return nil, err
	}
	for metric, estimate := range c.Intervals {
		if fields[metric], err = json.Marshal(estimate.Value); err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}

// Score returns the card of the first model, with a comparison if there is a second.
func (t Test) Score(models ...Answers) *Card {
	card, samples := t.card(models[0])
	if len(models) == 1 {
		return card
	}

	second, secondSamples := t.card(models[1])
	comparison := &Comparison{Second: second, Differences: map[string]stats.Estimate{}}
	for metric := range samples {
		comparison.Differences[metric] = secondSamples[metric].Minus(samples[metric])
	}
	main := card.metrics[0]
	if t.Type == contract.Classification {
		comparison.Wins, comparison.Losses, comparison.P = stats.McNemar(secondSamples[main], samples[main])
	} else {
		_, comparison.P = stats.BootstrapTest(secondSamples[main], samples[main], false)
	}
	card.Comparison = comparison
	return card
}

func (t Test) card(answers Answers) (*Card, map[string]stats.Sample) {
	card := &Card{Model: answers.Model, Rows: len(t.Rows), Intervals: map[string]stats.Estimate{}}
	card.metrics = stats.Metrics(t.Type)
	if t.Type == contract.Classification {
		card.metrics = []string{"accuracy", "macro_f1"}
	}

	predicted := make([]float64, len(t.Rows))
	for i, a := range answers.Assessments {
		predicted[i] = float64(slices.Index(t.Labels, a.Label))
		if a.Value != nil {
			predicted[i] = *a.Value
		}
	}
	samples := map[string]stats.Sample{}
	for _, metric := range card.metrics {
		samples[metric] = t.task(metric).Sample(predicted)
		card.Intervals[metric] = samples[metric].Mean()
	}

	if t.Type == contract.Classification {
		t.addBaselines(card, answers.Assessments)
		t.addClasses(card, predicted)
		t.addConfidence(card, answers, predicted)
	}
	return card, samples
}

func (t Test) task(metric string) stats.Task {
	task := stats.Task{Type: t.Type, Classes: len(t.Labels), Metric: metric}
	for _, row := range t.Rows {
		task.Gold = append(task.Gold, row.Gold)
	}
	return task
}

func (t Test) addBaselines(card *Card, assessments []classify.Assessment) {
	card.Baselines = map[string]map[string]float64{constant: {}}
	for _, metric := range card.metrics {
		card.Baselines[constant][metric] = t.task(metric).Constant()
	}
	if assessments[0].Similar == "" {
		return
	}
	similar := make([]float64, len(assessments))
	for i, a := range assessments {
		similar[i] = float64(slices.Index(t.Labels, a.Similar))
	}
	card.Baselines[labelSimilarity] = map[string]float64{}
	for _, metric := range card.metrics {
		card.Baselines[labelSimilarity][metric] = t.task(metric).Score(similar)
	}
}

func (t Test) addClasses(card *Card, predicted []float64) {
	for label, score := range t.task("").ByClass(predicted) {
		card.Classes = append(card.Classes, Class{Label: t.Labels[label], ClassScore: score})
		card.Confusion = append(card.Confusion, make([]int, len(t.Labels)))
	}
	for i, row := range t.Rows {
		card.Confusion[int(row.Gold)][int(predicted[i])]++
	}
}

const listedMistakes = 10

func (t Test) addConfidence(card *Card, answers Answers, predicted []float64) {
	confidences := make([]float64, len(t.Rows))
	right := make([]bool, len(t.Rows))
	var mistakes []Mistake
	for i, row := range t.Rows {
		a := answers.Assessments[i]
		confidences[i] = *a.Confidence
		right[i] = predicted[i] == row.Gold
		if !right[i] {
			mistakes = append(mistakes, Mistake{
				Place:      row.Place,
				Text:       row.Text,
				Text2:      row.Text2,
				Label:      t.Labels[int(row.Gold)],
				Predicted:  a.Label,
				Confidence: *a.Confidence,
			})
		}
	}

	card.Calibration = &Calibration{Calibration: *answers.Calibration}
	card.Calibration.Bins, card.Calibration.Error = stats.Reliability(confidences, right)
	slices.SortStableFunc(mistakes, func(a, b Mistake) int { return cmp.Compare(b.Confidence, a.Confidence) })
	card.Mistakes = mistakes[:min(len(mistakes), listedMistakes)]
}
