package review

// This file keeps a review's answers in a CSV file, which refit --add reads as it is.

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/sheet"
	"github.com/langkern/langkern/internal/atomicfile"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// answer is a row of the file. The label is empty for a text that was skipped.
type answer struct {
	contract.Item
	// id is [idOf] the text, which is too slow to compute for every comparison.
	id    string
	label string
}

// AnswerFile is the file that a review's answers are in.
type AnswerFile struct {
	path    string
	header  []string
	answers []answer
	// content is what the file had when it was last read or written. It is empty if there is no file yet.
	content []byte
}

// OpenAnswers reads the answers of an earlier review, if there are any. It refuses a file that has other columns, which
// the next answer would wipe out.
func OpenAnswers(path string, info classify.Info) (*AnswerFile, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	f := &AnswerFile{path: path, header: []string{"text", "label"}}
	if info.Pair {
		f.header = []string{"text", "text2", "label"}
	}
	var err error
	if f.content, err = f.read(); err != nil || len(f.content) == 0 {
		return f, err
	}

	labels, err := dataset.NewLabels(info.Labels, info.Spellings)
	if err != nil {
		return nil, err
	}
	table := dataset.Source{Pair: info.Pair}.Table(path, true)
	for row, err := range table.Rows(bytes.NewReader(f.content)) {
		if err == nil {
			err = f.addRow(table, row, labels, info.Labels)
		}
		if err != nil {
			return nil, err
		}
	}
	if !slices.Equal(table.Header, f.header) {
		return nil, fmt.Errorf("%s has columns other than %s", path, strings.Join(f.header, ", "))
	}
	return f, nil
}

func (f *AnswerFile) addRow(table *dataset.Table, row dataset.Row, labels *dataset.Labels, names []string) error {
	sheet.UnguardAll(row.Wanted)
	item, hasText := table.Item(row)
	if !hasText {
		return fmt.Errorf("%s: %s has no text", f.path, row.Place)
	}
	label, _, hasLabel, err := table.Label(row, labels)
	if err != nil {
		return fmt.Errorf("%s: %s: the model has no label %.60q", f.path, row.Place, row.Wanted[len(row.Wanted)-1])
	}
	given := answer{Item: item, id: idOf(item)}
	if hasLabel {
		given.label = names[label]
	}
	f.answers = append(without(f.answers, given.id), given)
	return nil
}

func without(answers []answer, id string) []answer {
	return slices.DeleteFunc(slices.Clone(answers), func(a answer) bool { return a.id == id })
}

func (f *AnswerFile) read() ([]byte, error) {
	content, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// save replaces the answers, and returns once they are on the disk. If it fails, the answers stay as they were.
func (f *AnswerFile) save(answers []answer) error {
	current, err := f.read()
	if err != nil {
		return err
	}
	if !bytes.Equal(current, f.content) {
		return fmt.Errorf("something else has changed %s; start langkern review again, so that it reads that", f.path)
	}

	records := [][]string{f.header}
	for _, a := range answers {
		record := []string{sheet.Guard(a.Text), sheet.Guard(a.Text2)}[:len(f.header)-1]
		records = append(records, append(record, sheet.Guard(a.label)))
	}
	var content bytes.Buffer
	if err := csv.NewWriter(&content).WriteAll(records); err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(f.path, content.Bytes()); err != nil {
		return err
	}
	f.answers = answers
	f.content = content.Bytes()
	return nil
}
