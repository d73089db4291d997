package classify

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
)

// Model is a saved classifier that has been read. Nothing has been started for it.
type Model struct {
	// Path is that of its file.
	Path string
	// ShowPrivate makes [Model.Support] and explanations give the text of the user's own rows, where
	// that is beside the model. Otherwise they give a stand-in, such as "(private row 3)".
	ShowPrivate bool

	saved *machine.Model
}

// ModelError says that a model's file is missing, damaged, or not for this machine.
type ModelError struct{ Err error }

func (e *ModelError) Error() string { return e.Err.Error() }
func (e *ModelError) Unwrap() error { return e.Err }

// Read reads a model, from the same paths as [Open].
func Read(path string) (*Model, error) {
	m := &Model{}
	var err error
	if m.Path, err = locate(path); err == nil {
		m.saved, err = machine.ReadModel(m.Path)
	}
	if err == nil {
		err = m.readPrivate()
	}
	if err != nil {
		return nil, &ModelError{err}
	}
	for i := range m.saved.Features {
		relocate(&m.saved.Features[i].Embedder, filepath.Dir(m.Path))
	}
	return m, nil
}

// locate takes, from a result folder, its first finished repeat.
func locate(path string) (string, error) {
	f := result.Folder{Dir: path}
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", fmt.Errorf("there is no model at %s: %w", path, errors.Unwrap(err))
	case !info.IsDir():
		return path, nil
	case f.Has(result.ModelFile) && !f.Has(result.SummaryFile):
		return f.Path(result.ModelFile), nil
	case !f.Has(result.SummaryFile):
		return "", fmt.Errorf("%s has no %s; give a folder that langkern run or refit wrote", path, result.ModelFile)
	}
	summary, err := result.Open(f)
	if err != nil {
		return "", err
	}
	const most = 20
	var choices []string
	for i, runs := range summary.Finished() {
		if len(runs) > 0 && len(summary.Variants) == 1 {
			return f.In(runs[0].Dir).Path(result.ModelFile), nil
		} else if len(runs) > 0 && len(choices) < most {
			choices = append(choices, f.Path(runs[0].Dir)+"  "+summary.Variants[i].Title())
		}
	}
	if len(choices) == 0 {
		return "", fmt.Errorf("no run in %s has finished", path)
	}
	return "", fmt.Errorf("%s holds a sweep; give the folder of one run, such as\n  %s", path, strings.Join(choices, "\n  "))
}

// relocate looks beside the model for a file or folder that an option names, and that this machine lacks.
func relocate(c *host.Choice, dir string) {
	var options map[string]json.RawMessage
	if json.Unmarshal(c.Options, &options) != nil {
		return // its plugin will say so
	}
	for key, value := range options {
		var path string
		// The path may be another system's.
		if json.Unmarshal(value, &path) != nil || (!strings.HasPrefix(path, "/") && strings.Index(path, `:\`) != 1) {
			continue
		}
		beside, _ := filepath.Abs(filepath.Join(dir, path[strings.LastIndexAny(path, `/\`)+1:]))
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !strings.HasSuffix(path, "/") {
			if _, err := os.Stat(beside); err == nil {
				options[key], _ = json.Marshal(beside)
				c.Options, _ = json.Marshal(options)
			}
		}
	}
}

// blame turns a plugin's complaint about what the model asks of it into a [*ModelError].
func (m *Model) blame(err error) error {
	faults := []error{machine.ErrDamaged, machine.ErrNoTraining, machine.ErrChanged, machine.ErrNeedsPrivate}
	known := slices.ContainsFunc(faults, func(fault error) bool { return errors.Is(err, fault) })
	if known || errors.As(err, new(*plugin.OptionError)) || errors.As(err, new(*host.UnknownError)) {
		return &ModelError{fmt.Errorf("%s: %w", m.Path, err)}
	}
	return err
}

// Info describes a model's task.
type Info struct {
	Description string          `json:"description"`
	Type        plugin.TaskType `json:"type"`
	Labels      []string        `json:"labels"`
	Pair        bool            `json:"pair"`
	// Support counts the support sentences.
	Support int `json:"support"`
	// Columns, if any, are those that held the texts in the run's own data.
	Columns []string `json:"-"`
	// Variance says that predictions have one.
	Variance bool `json:"-"`
}

// Info describes the model.
func (m *Model) Info() Info {
	s := m.saved
	return Info{s.Description, s.Type, slices.Clone(s.Labels), s.Pair, len(s.Support), slices.Clone(s.Columns), s.Variance != nil}
}

// Sentence is a labelled text, or a pair.
type Sentence struct {
	Text, Text2, Label string
	// Weight multiplies how hard it may pull; 0 leaves that to [Model.Refit].
	Weight float64
	// Alpha is how hard it does pull, summed over the model's problems. Refit does not read it.
	Alpha float64
	// FromList says that it comes from an edited list of a model's sentences. If the model has private
	// texts and does not know this one, it may be one of those in another spelling, and stays private too.
	FromList bool
}

// Support returns the support sentences.
func (m *Model) Support() []Sentence {
	out := make([]Sentence, len(m.saved.Support))
	for i, s := range m.saved.Support {
		s = m.shown(s)
		out[i] = Sentence{Text: s.Text, Text2: s.Text2, Label: m.saved.Labels[*s.Label], Weight: s.Weight}
	}
	for _, e := range m.saved.Machines {
		for i, row := range e.Rows {
			out[row].Alpha += math.Abs(e.Weights[i])
		}
	}
	return out
}

// landmarks returns those, with the labels of any that are also support sentences.
func (m *Model) landmarks() (out []Sentence) {
	labels := map[plugin.Item]string{}
	for _, s := range m.saved.Support {
		labels[s.Item()] = m.saved.Labels[*s.Label]
	}
	for _, s := range m.saved.Landmarks {
		shown := m.shown(s)
		out = append(out, Sentence{Text: shown.Text, Text2: shown.Text2, Label: labels[s.Item()]})
	}
	return out
}

// shown returns a text as callers get it. An older model may hold a zero byte, which no file of sentences can.
func (m *Model) shown(t machine.SavedText) machine.SavedText {
	if !m.ShowPrivate {
		t = t.Public()
	}
	t.Text = strings.ReplaceAll(t.Text, "\x00", " ")
	t.Text2 = strings.ReplaceAll(t.Text2, "\x00", " ")
	return t
}
