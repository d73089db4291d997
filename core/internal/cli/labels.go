package cli

// This file reads the labels in a user's file, which may have some that the model lacks.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// Past these limits, the label column most likely holds something else.
const (
	maxNewLabels    = 20
	maxNewLabelSize = 60
)

// labelReader knows a model's labels, and takes new ones that cannot be slips.
type labelReader struct {
	// names has the model's labels, of which there are known, and then the new ones.
	names, spellings []string
	known            int
	takesNew         bool
	set              *dataset.Labels
}

// newLabelReader takes the values of --new-label, which are accepted however they are spelled.
func newLabelReader(info classify.Info, declared []string) (*labelReader, error) {
	r := &labelReader{
		names:     slices.Clone(info.Labels),
		spellings: slices.Clone(info.Spellings),
		known:     len(info.Labels),
		takesNew:  info.Type == contract.Classification,
	}
	if len(declared) > 0 && !r.takesNew {
		return nil, badInput("--new-label is for classification, and this is a %s task", info.Type)
	}
	var err error
	if r.set, err = dataset.NewLabels(r.names, r.spellings); err != nil {
		return nil, inputError{err}
	}
	for _, name := range declared {
		name = strings.TrimSpace(name)
		if name == "" || slices.Contains(r.names, name) {
			continue
		}
		if err := r.add(name); err != nil {
			return nil, badInput("--new-label: %v", err)
		}
	}
	return r, nil
}

func (r *labelReader) add(name string) (err error) {
	r.names = append(r.names, name)
	r.spellings = append(r.spellings, "")
	r.set, err = dataset.NewLabels(r.names, r.spellings)
	return err
}

// read returns a row's label as an index into names, and its value as in [dataset.Data].
func (r *labelReader) read(table *dataset.Table, row dataset.Row) (label int, value float64, found bool, err error) {
	label, value, found, err = table.Label(row, r.set)
	if err == nil {
		return label, value, found, nil
	}
	written := row.Wanted[len(row.Wanted)-1]
	if err := r.checkNew(written); err != nil {
		return 0, 0, false, err
	}
	if err := r.add(written); err != nil {
		return 0, 0, false, err
	}
	return table.Label(row, r.set)
}

// checkNew refuses a label that is more likely a slip, a code or a remark than a new class.
func (r *labelReader) checkNew(name string) error {
	unknown := fmt.Sprintf("unknown label %.60q", name)
	known := fmt.Sprintf("the model has %.400s", strings.Join(r.names[:r.known], ", "))
	if !r.takesNew {
		return fmt.Errorf("%s; %s", unknown, known)
	}
	if utf8.RuneCountInString(name) > maxNewLabelSize || len(r.names)-r.known >= maxNewLabels {
		return fmt.Errorf("%s; is that the right column? %s, and further labels can be named with --new-label",
			unknown, known)
	}

	const advice = "If it is a label of its own, name it with --new-label"
	if nearest, isClose := spec.Misspelled(norm.NFKC.String(name), r.names); isClose {
		return fmt.Errorf("%s; did you mean %s? %s", unknown, nearest, advice)
	}
	if !strings.ContainsFunc(name, unicode.IsLetter) || notALabel.MatchString(name) {
		return fmt.Errorf("%s; %s. %s", unknown, known, advice)
	}
	return nil
}

// notALabel matches what people type for several labels at once, or for a row that they cannot decide.
var notALabel = regexp.MustCompile(`(?i)[,;/|?]|^(na|nan|null|none|skip|unsure|not sure|true|false)$`)

func addNewLabelFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringArrayVar(names, "new-label", nil,
		"take `NAME` as a label that the model lacks, even if it looks like a slip; may be repeated")
}
