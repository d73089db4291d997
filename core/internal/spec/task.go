package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// Task is what to classify, and what to score the result on.
type Task struct {
	// Name is what results call the task. By default it is the spec's name.
	Name        string            `json:"name,omitempty"`
	Description string            `json:"description" jsonschema:"required,minLength=1"`
	Type        contract.TaskType `json:"type" jsonschema:"enum=classification,enum=regression,enum=one-class"`
	// Pair says that each example has two texts. Data with two text columns also turns it on.
	Pair   bool            `json:"pair,omitempty"`
	Labels []Label         `json:"labels" jsonschema:"required,maxItems=1000"`
	Metric string          `json:"metric"`
	Eval   *dataset.Source `json:"eval,omitempty"`
	Train  *dataset.Source `json:"train,omitempty"`
	// Unlabelled has the user's own rows. No label is ever read from it.
	Unlabelled *dataset.Source `json:"unlabelled,omitempty"`
	// Language is the language of the user's texts. Once the spec is loaded, it is a BCP 47 code, or empty for English.
	Language string `json:"language,omitempty"`
}

// Label is one class. A spec may give just its name.
type Label struct {
	Name        string `json:"name" jsonschema:"required,minLength=1"`
	Description string `json:"description,omitempty"`
	// Text, with Text2 in a pair task, stands for the label in the label-similarity baseline.
	Text  string `json:"text,omitempty"`
	Text2 string `json:"text2,omitempty"`
	// Value is the label as the data spells it, or its level in a regression.
	Value string `json:"value,omitempty"`
}

// Meaning returns the label's description, or else its name as words.
func (l Label) Meaning() string { return cmp.Or(l.Description, strings.ReplaceAll(l.Name, "_", " ")) }

// Names returns the labels' names.
func (t Task) Names() []string {
	names := make([]string, len(t.Labels))
	for i, l := range t.Labels {
		names[i] = l.Name
	}
	return names
}

// Levels returns the labels' values in a regression, and otherwise nil.
func (t Task) Levels() []float64 {
	if t.Type != contract.Regression {
		return nil
	}
	var levels []float64
	for _, label := range t.Labels {
		level, _ := strconv.ParseFloat(label.Value, 64) // It was checked when the spec was loaded.
		levels = append(levels, level)
	}
	return levels
}

// LabelSet returns the ways in which data may spell the labels.
func (t Task) LabelSet() (*dataset.Labels, error) {
	if t.Type == contract.Regression {
		return dataset.NewLevels(t.Levels()), nil
	}
	return t.classLabels()
}

func (t Task) classLabels() (*dataset.Labels, error) { return dataset.NewLabels(t.Names(), t.values()) }

func (t Task) values() []string {
	values := make([]string, len(t.Labels))
	for i, l := range t.Labels {
		values[i] = l.Value
	}
	return values
}

// Spellings returns each label's value, or nil if none has one.
func (t Task) Spellings() []string {
	if strings.Join(t.values(), "") == "" {
		return nil
	}
	return t.values()
}

// propagatePair makes the task one of pairs if its data is, and tells its data to expect pairs if the task is.
func (t *Task) propagatePair() {
	sources := []*dataset.Source{t.Eval, t.Train, t.Unlabelled}
	for _, source := range sources {
		if source != nil && (source.Pair || source.Pairs()) {
			t.Pair = true
		}
	}
	for _, source := range sources {
		if source != nil && !source.Pairs() {
			source.Pair = t.Pair
		}
	}
}

// The keys that may hold a source of data.
const (
	EvalKey       = "task.eval"
	TrainKey      = "task.train"
	UnlabelledKey = "task.unlabelled"
	FirstKey      = "seeds.first.from"
)

// Source is a source of data, with its key.
type Source struct {
	Key string
	*dataset.Source
}

// Sources lists the sources of data that the spec has.
func (s Spec) Sources() []Source {
	all := []Source{
		{EvalKey, s.Task.Eval},
		{TrainKey, s.Task.Train},
		{UnlabelledKey, s.Task.Unlabelled},
		{FirstKey, s.Seeds.First.From},
	}
	return slices.DeleteFunc(all, func(s Source) bool { return s.Source == nil })
}
