// Package dataset reads texts from users' files, whole or a row at a time, and from known data sets.
package dataset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/random"
)

// Source is a spec's task.eval or task.train: a file, or a split of a known data set.
type Source struct {
	File  string   `json:"file,omitempty" jsonschema_extras:"$comment=file"`
	Text  []string `json:"text,omitempty" jsonschema:"maxItems=2"`
	Label string   `json:"label,omitempty"`
	// Sheet is as in [Table].
	Sheet string `json:"sheet,omitempty"`
	Options
	// Pair makes the columns text and text2, if Text names none.
	Pair bool `json:"pair,omitempty"`
	// Format names the known data set whose layout the file has.
	Format  string `json:"format,omitempty"`
	Dataset string `json:"dataset,omitempty"`
	Split   string `json:"split,omitempty"`
	// Skip drops the first rows, and Limit keeps only the first of the rest.
	Skip  int `json:"skip,omitempty" jsonschema:"minimum=0"`
	Limit int `json:"limit,omitempty" jsonschema:"minimum=0"`
	// Sample keeps so many of those that are left, drawn at random: the same ones in every run.
	Sample int `json:"sample,omitempty" jsonschema:"minimum=0"`
}

// Check reports what is wrong with a source before it is read, and under which key.
func (s Source) Check() (key string, err error) {
	if key, err := s.Options.Check(); err != nil {
		return key, err
	}
	name := s.Dataset + s.Format
	set, ok := known[name]
	switch key = map[bool]string{true: "dataset", false: "format"}[s.Dataset != ""]; {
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
	case name == "":
		return "", nil
	case !ok:
		return key, fmt.Errorf("unknown data set %q; the choices are %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	case len(s.Text) > 0 || s.Label != "":
		return "", fmt.Errorf("text and label cannot go with %s, which knows its columns", key)
	}
	if _, ok := set.splits[s.Split]; !ok && s.Dataset != "" {
		return "split", fmt.Errorf("must be one of %s", strings.Join(slices.Sorted(maps.Keys(set.splits)), ", "))
	}
	return "", nil
}

// layout returns the source's columns, given the name of its file.
func (s Source) layout(name string) layout {
	if set, ok := known[s.Dataset+s.Format]; ok {
		if strings.EqualFold(filepath.Ext(name), ".parquet") && set.parquet != nil {
			return layout{columns: append(slices.Clone(set.parquet), "label")}
		}
		return set.original
	}
	text := s.Text
	if len(text) == 0 {
		if text = []string{"text"}; s.Pair {
			text = append(text, "text2")
		}
	}
	return layout{columns: append(slices.Clone(text), cmp.Or(s.Label, "label"))}
}

// Pairs reports whether the source's rows have two texts.
func (s Source) Pairs() bool {
	l := s.layout("")
	return len(l.columns) == 3 && !l.joined
}

// Data is labelled texts, in their file's order.
type Data struct {
	Items []plugin.Item
	// Labels index the task's: in a regression the nearest level, and with one class -1 for any other.
	Labels []int
	// Values are the answers as package eval takes them.
	Values []float64
	// Name is the file that was read, and SHA256 its checksum.
	Name, SHA256 string
	// Columns held the texts, and Notes say what was assumed about the file.
	Columns, Notes []string
}

// Reader has what reading needs from outside.
type Reader struct {
	Open     func(name string) (fs.File, error)
	Getenv   func(string) string
	Progress func(plugin.Progress)
}

// Read reads a source that has passed [Source.Check]. Without labels it reads the texts alone.
func (r Reader) Read(ctx context.Context, s Source, labels *Labels) (*Data, error) {
	return r.readWithin(ctx, s, labels, limits{bytes: maxFileBytes, rows: maxFileRows})
}

func (r Reader) readWithin(ctx context.Context, s Source, labels *Labels, bounds limits) (*Data, error) {
	name, set := s.File, known[s.Dataset+s.Format]
	var published string
	if s.Dataset != "" {
		var err error
		if name, published, err = r.locate(ctx, set, s.Split); err != nil {
			return nil, err
		}
	}
	content, err := r.readAll(name)
	if err != nil {
		return nil, err
	}
	data := &Data{Name: name, SHA256: checksum.Of(content)}
	if published != "" && published != data.SHA256 {
		return nil, fmt.Errorf("%s is not the published file: its SHA-256 is %s, not %s", name, data.SHA256, published)
	}

	table := s.Table(name, labels != nil)
	table.limits = bounds
	table.limits.toTheEnd = s.Limit == 0
	if err := table.limits.checkContent(content); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	entries, err := s.entries(ctx, table, content, labels)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		data.Items = append(data.Items, e.Item)
		if labels != nil {
			data.Labels = append(data.Labels, e.label)
			data.Values = append(data.Values, e.value)
		}
	}
	if l := s.layout(name); l.header == nil {
		data.Columns = l.columns[:len(l.columns)-1]
	}
	data.Notes = table.Notes()
	if table.Blank > 0 {
		data.Notes = append(data.Notes, fmt.Sprintf("%s: blank rows, left out: %d", name, table.Blank))
	}
	return data, nil
}

// entry is a row that has its texts, and its label if one is wanted.
type entry struct {
	plugin.Item
	label int
	value float64
	// err is a fault in its label, which counts only if the row is used.
	err error
}

// entries returns the rows that the source chooses. Those with no text or no label are left out first.
func (s Source) entries(ctx context.Context, table *Table, content []byte, labels *Labels) (entries []entry, _ error) {
	skip := s.Skip
	var minusOne string
	for row, err := range table.Rows(bytes.NewReader(content)) {
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		e, usable := table.entry(row, labels)
		if !usable && labels != nil && labelKey(row.Wanted[len(row.Wanted)-1]) == "-1" {
			minusOne = cmp.Or(minusOne, row.Place)
		}
		if !usable {
			continue
		}
		if skip > 0 {
			skip--
			continue
		}
		if e.err != nil && s.Sample == 0 {
			return nil, e.err
		}
		entries = append(entries, e)
		if len(entries) == s.Limit {
			break
		}
	}
	entries = sample(entries, s.Sample)
	if len(entries) == 0 {
		reasons := append([]string{table.Name + " has no rows to use"}, table.Notes()...)
		return nil, errors.New(strings.Join(reasons, "; "))
	}
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.err != nil }); i >= 0 {
		return nil, entries[i].err
	}
	if minusOne != "" && !slices.ContainsFunc(entries, func(e entry) bool { return e.label != entries[0].label }) {
		return nil, fmt.Errorf("%s: %s: -1 could mean no label or a class, since the other rows all have one label; "+
			"if it is a class, give it as that label's value", table.Name, minusOne)
	}
	return entries, nil
}

// entry counts a row that is not usable.
func (t *Table) entry(row Row, labels *Labels) (e entry, usable bool) {
	e.Item, usable = t.Item(row)
	if !usable {
		t.count("rows with no text, left out", row.Place)
		return e, false
	}
	if labels == nil {
		return e, true
	}
	e.label, e.value, usable, e.err = t.Label(row, labels)
	if !usable {
		t.count("rows with no label, left out", row.Place)
	}
	if e.err != nil {
		e.err = fmt.Errorf("%s: %s: %w", t.Name, row.Place, e.err)
	}
	return e, usable
}

// Table returns how to read a file that is laid out as the source is. With labelled, the label's is the
// last of the columns that are asked for.
func (s Source) Table(name string, labelled bool) *Table {
	l := s.layout(name)
	l.labelled = labelled
	l.aliases = known[s.Dataset+s.Format].names
	if !labelled {
		l.columns = l.columns[:len(l.columns)-1]
	}
	return &Table{Name: name, Options: s.Options, Sheet: s.Sheet, Columns: [][]string{l.columns}, layout: l}
}

// sample returns n of the rows, in their order. A larger sample holds a smaller.
func sample[Row any](rows []Row, n int) (out []Row) {
	if n == 0 || n >= len(rows) {
		return rows
	}
	for _, i := range slices.Sorted(slices.Values(random.New(0, "sample").Perm(len(rows))[:n])) {
		out = append(out, rows[i])
	}
	return out
}

// layout says where a file has its texts and its label.
type layout struct {
	// columns are those of the texts, and then the label's.
	columns []string
	// joined makes one text of two columns.
	joined bool
	// header names the columns of a file that does not.
	header []string
	// plain is GLUE's TSV, in which a quotation mark is just a character.
	plain bool
	// labelled says that the label is asked for.
	labelled bool
	// aliases say what each label of a known data set means.
	aliases map[string]string
}

// Item returns a row's text or texts, unless any of them is empty.
func (t *Table) Item(r Row) (_ plugin.Item, whole bool) {
	texts := r.Wanted
	if t.layout.labelled {
		texts = texts[:len(texts)-1]
	}
	switch {
	case slices.Contains(texts, ""):
		return plugin.Item{}, false
	case len(texts) == 1 || t.layout.joined:
		return plugin.Item{Text: strings.Join(texts, " ")}, true
	}
	return plugin.Item{Text: texts[0], Text2: texts[1]}, true
}

func (r Reader) readAll(name string) ([]byte, error) {
	f, err := r.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	tooLarge := fmt.Errorf("%s: %w", name, errLargeFile)
	if info, err := f.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, tooLarge
	}
	return content, err
}
