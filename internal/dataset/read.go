package dataset

// This file reads a whole source into memory, as a run needs its data.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

// Data holds labelled texts, in their file's order.
type Data struct {
	Items []contract.Item
	// Labels has each row's index among the task's labels. In a regression that is the nearest level.
	// In a one-class task it is -1 for a row outside the class.
	Labels []int
	// Values has each row's answer as the metrics take it: the label's index, the number in a regression,
	// or 1 and 0 for inside and outside the one class.
	Values []float64
	// Name is the file that was read, and SHA256 is its checksum.
	Name, SHA256 string
	// Columns names the columns that held the texts, and Notes says what was assumed about the file.
	Columns, Notes []string
}

// Reader reads sources. Only a known data set needs Getenv, and Progress may be nil.
type Reader struct {
	Open     func(name string) (fs.File, error)
	Getenv   func(string) string
	Progress func(contract.Progress)
}

// Read reads a source that has passed [Source.Check]. If labels is nil, it reads the texts alone.
func (r Reader) Read(ctx context.Context, s Source, labels *Labels) (*Data, error) {
	return r.readWithin(ctx, s, labels, limits{bytes: maxFileBytes, rows: maxFileRows})
}

func (r Reader) readWithin(ctx context.Context, s Source, labels *Labels, bounds limits) (*Data, error) {
	name, publishedSum, err := r.findFile(ctx, s)
	if err != nil {
		return nil, err
	}
	content, err := r.readAll(name)
	if err != nil {
		return nil, err
	}
	sum := checksum.Of(content)
	if publishedSum != "" && publishedSum != sum {
		return nil, fmt.Errorf("%s is not the published file: its SHA-256 is %s, not %s", name, sum, publishedSum)
	}

	table := s.Table(name, labels != nil)
	table.limits = bounds
	table.limits.readsAllRows = s.Limit == 0
	if err := table.limits.checkContent(content); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	examples, err := s.readExamples(ctx, table, content, labels)
	if err != nil {
		return nil, err
	}

	data := &Data{Name: name, SHA256: sum, Notes: table.Notes()}
	for _, e := range examples {
		data.Items = append(data.Items, e.Item)
		if labels != nil {
			data.Labels = append(data.Labels, e.label)
			data.Values = append(data.Values, e.value)
		}
	}
	if table.layout.header == nil {
		data.Columns = table.layout.textColumns()
	}
	if table.Blank > 0 {
		data.Notes = append(data.Notes, fmt.Sprintf("%s: blank rows, left out: %d", name, table.Blank))
	}
	return data, nil
}

// findFile returns the path of a source's file and, if that was downloaded, the checksum that it must have.
func (r Reader) findFile(ctx context.Context, s Source) (name, publishedSum string, err error) {
	if s.Dataset == "" {
		return s.File, "", nil
	}
	return r.findSplit(ctx, knownSets[s.knownSetName()], s.Split)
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

// example is a row that has its texts, and its label if one is wanted.
type example struct {
	contract.Item
	label int
	value float64
	// labelErr says that the label is not one of the task's. That is an error only if the row is used.
	labelErr error
}

// readExamples leaves out the rows with no text or no label, and then applies the source's Skip, Limit and Sample.
func (s Source) readExamples(ctx context.Context, table *Table, content []byte, labels *Labels) ([]example, error) {
	var examples []example
	var firstMinusOne string // This is the place of the first row that was left out and has the label -1.
	skip := s.Skip
	for row, err := range table.Rows(bytes.NewReader(content)) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			return nil, err
		}
		e, usable := table.example(row, labels)
		if !usable {
			if labels != nil && firstMinusOne == "" && labelKey(row.labelText()) == "-1" {
				firstMinusOne = row.Place
			}
			continue
		}
		if skip > 0 {
			skip--
			continue
		}
		if e.labelErr != nil && s.Sample == 0 {
			return nil, e.labelErr
		}
		examples = append(examples, e)
		if len(examples) == s.Limit {
			break
		}
	}

	examples = sample(examples, s.Sample)
	if err := table.checkExamples(examples, firstMinusOne); err != nil {
		return nil, err
	}
	return examples, nil
}

// example turns a row into an example. If the row has no text or no label, it adds a note and returns false.
func (t *Table) example(row Row, labels *Labels) (e example, usable bool) {
	e.Item, usable = t.Item(row)
	if !usable {
		t.noteRow("rows with no text, left out", row.Place)
		return e, false
	}
	if labels == nil {
		return e, true
	}
	label, value, labelled, err := t.Label(row, labels)
	if !labelled {
		t.noteRow("rows with no label, left out", row.Place)
		return e, false
	}
	e.label = label
	e.value = value
	if err != nil {
		e.labelErr = fmt.Errorf("%s: %s: %w", t.Name, row.Place, err)
	}
	return e, true
}

// checkExamples checks the rows that a source has chosen.
func (t *Table) checkExamples(examples []example, firstMinusOne string) error {
	if len(examples) == 0 {
		reasons := append([]string{t.Name + " has no rows to use"}, t.Notes()...)
		return errors.New(strings.Join(reasons, "; "))
	}
	oneLabel := true
	for _, e := range examples {
		if e.labelErr != nil {
			return e.labelErr
		}
		if e.label != examples[0].label {
			oneLabel = false
		}
	}
	// A file whose classes are +1 and -1 would otherwise lose one of them without a word.
	if oneLabel && firstMinusOne != "" && !t.namesItsLabels() {
		return fmt.Errorf("%s: %s: -1 could mean no label or a class, since the other rows all have one label; "+
			"if it is a class, give it as that label's value", t.Name, firstMinusOne)
	}
	return nil
}

// sample returns n of the examples in their order, or all of them if n is 0. A larger sample contains a smaller one.
func sample(examples []example, n int) []example {
	if n == 0 || n >= len(examples) {
		return examples
	}
	indices := random.New(0, "sample").Perm(len(examples))[:n]
	slices.Sort(indices)
	chosen := make([]example, n)
	for i, index := range indices {
		chosen[i] = examples[index]
	}
	return chosen
}
