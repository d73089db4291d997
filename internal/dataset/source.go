package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Source is a spec's task.eval or task.train: a file, or a split of a known data set.
type Source struct {
	File string `json:"file,omitempty" jsonschema_extras:"$comment=file"`
	// Text and Label name the file's columns. By default they are text and label.
	Text  []string `json:"text,omitempty" jsonschema:"maxItems=2"`
	Label string   `json:"label,omitempty"`
	// Sheet is as in [Table].
	Sheet string `json:"sheet,omitempty"`
	Options
	// Pair makes the columns text and text2, if Text names none.
	Pair bool `json:"pair,omitempty"`
	// Format names the known data set whose layout the file has.
	Format string `json:"format,omitempty"`
	// Dataset and Split name a known data set's own file, such as glue/rte and validation.
	Dataset string `json:"dataset,omitempty"`
	Split   string `json:"split,omitempty"`
	// Skip drops so many rows from the start, and Limit keeps only the first of the rest.
	Skip  int `json:"skip,omitempty" jsonschema:"minimum=0"`
	Limit int `json:"limit,omitempty" jsonschema:"minimum=0"`
	// Sample keeps so many of the rows that are left. They are drawn at random, but are the same in every run.
	Sample int `json:"sample,omitempty" jsonschema:"minimum=0"`
}

// Check reports what is wrong with a source before it is read, and under which key.
func (s Source) Check() (key string, err error) {
	if key, err := s.Options.Check(); err != nil {
		return key, err
	}
	switch {
	case (s.File == "") == (s.Dataset == ""):
		return "", errors.New("needs either file or dataset")
	case s.File != "" && s.Split != "":
		return "split", errors.New("goes with dataset, not with file")
	case s.Dataset != "" && s.Sheet != "":
		return "sheet", errors.New("goes with file, not with dataset")
	case s.Dataset != "" && s.Options != (Options{}):
		return "", errors.New("encoding, delimiter and header_row go with file, not with dataset")
	case s.Dataset != "" && s.Format != "":
		return "format", errors.New("goes with file, not with dataset")
	case s.Dataset != "":
		return s.checkKnownSet("dataset")
	case s.Format != "":
		return s.checkKnownSet("format")
	}
	return "", nil
}

// checkKnownSet checks a source that names a known data set under the key nameKey.
func (s Source) checkKnownSet(nameKey string) (key string, err error) {
	set, ok := knownSets[s.knownSetName()]
	if !ok {
		return nameKey, fmt.Errorf("unknown data set %q; the choices are %s", s.knownSetName(), listKeys(knownSets))
	}
	if len(s.Text) > 0 || s.Label != "" {
		return "", fmt.Errorf("text and label cannot go with %s, which knows its columns", nameKey)
	}
	if _, ok := set.splits[s.Split]; !ok && s.Dataset != "" {
		return "split", fmt.Errorf("must be one of %s", listKeys(set.splits))
	}
	return "", nil
}

func listKeys[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }

// knownSetName returns Dataset or Format, of which a valid source has at most one.
func (s Source) knownSetName() string { return s.Dataset + s.Format }

// Pairs reports whether the source's rows have two texts.
func (s Source) Pairs() bool {
	l := s.layout("")
	return len(l.textColumns()) == 2 && !l.joined
}

// Table returns a table for reading a file that is laid out as the source is. If labelled is set, the label is the
// last of the wanted columns.
func (s Source) Table(name string, labelled bool) *Table {
	l := s.layout(name)
	columns := l.columns
	if !labelled {
		columns = l.textColumns()
	}
	return &Table{
		Name:         name,
		Options:      s.Options,
		Sheet:        s.Sheet,
		Columns:      [][]string{columns},
		layout:       l,
		labelled:     labelled,
		labelAliases: knownSets[s.knownSetName()].names,
	}
}

// layout says where a file has its texts and its label.
type layout struct {
	// columns names the columns of the texts, and then that of the label.
	columns []string
	// joined makes one text of two columns, such as a title and a description.
	joined bool
	// header names the columns of a file that has no header of its own.
	header []string
	// noQuoting is for GLUE's TSV, in which a quotation mark is just a character.
	noQuoting bool
}

func (l layout) textColumns() []string { return l.columns[:len(l.columns)-1] }

// layout returns the source's layout. A known data set has several, and the name of the file tells which applies.
func (s Source) layout(name string) layout {
	if set, ok := knownSets[s.knownSetName()]; ok {
		if strings.EqualFold(filepath.Ext(name), ".parquet") && set.parquet != nil {
			return layout{columns: append(slices.Clone(set.parquet), "label")}
		}
		if filepath.Base(name) == trainSampleFile {
			return trainSampleLayout
		}
		return set.original
	}
	columns := slices.Clone(s.Text)
	if len(columns) == 0 {
		columns = []string{"text"}
		if s.Pair {
			columns = append(columns, "text2")
		}
	}
	return layout{columns: append(columns, cmp.Or(s.Label, "label"))}
}
