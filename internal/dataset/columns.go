package dataset

// This file finds the wanted columns among the names in a header.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// MissingColumnError says that a file lacks a column.
type MissingColumnError struct {
	Column string
	Header []string
	// Advice, if any, says how the file might be read otherwise.
	Advice string
}

func (e *MissingColumnError) Error() string {
	message := fmt.Sprintf("there is no column %q; the columns are %.300s", e.Column, strings.Join(e.Header, ", "))
	if e.Advice != "" {
		message += ". " + e.Advice
	}
	return message
}

func isMissingColumn(err error) bool { return errors.As(err, new(*MissingColumnError)) }

// fold returns the form in which names and labels are compared. It ignores case, spacing and Unicode composition.
func fold(text string) string {
	spaced := strings.Join(strings.Fields(text), " ")
	return cases.Fold().String(norm.NFC.String(spaced))
}

// findColumns returns the positions of the first set in Columns that a header has.
// If it has none, the error is about the first set.
func (t *Table) findColumns(header []string) ([]int, error) {
	if len(header) > maxColumns {
		return nil, fmt.Errorf("the header has %d columns, and the limit is %d", len(header), maxColumns)
	}
	var firstErr error
	for _, columns := range t.Columns {
		positions, err := columnPositions(header, columns)
		if err == nil {
			return positions, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}

func columnPositions(header, columns []string) ([]int, error) {
	positions := make([]int, len(columns))
	for i, column := range columns {
		position, err := columnPosition(header, column)
		if err != nil {
			return nil, err
		}
		positions[i] = position
	}
	return positions, nil
}

func columnPosition(header []string, column string) (int, error) {
	folded := fold(column)
	matches := func(name string) bool { return name == column || fold(name) == folded }
	position := slices.IndexFunc(header, matches)
	if position < 0 {
		return 0, &MissingColumnError{Column: column, Header: header}
	}
	if slices.ContainsFunc(header[position+1:], matches) {
		return 0, fmt.Errorf("two columns are named %q", column)
	}
	return position, nil
}

// missingColumnError says which column a header lacks, with advice.
func (t *Table) missingColumnError(header []string, advice string) error {
	_, err := t.findColumns(header)
	if err == nil {
		return errors.New(advice)
	}
	if missing, ok := errors.AsType[*MissingColumnError](err); ok {
		missing.Advice = advice
	}
	return err
}

// wantsOnlyText reports whether the column text would be enough, so that the file need not be a table.
func (t *Table) wantsOnlyText() bool {
	return slices.ContainsFunc(t.Columns, func(columns []string) bool {
		return slices.Equal(columns, []string{"text"})
	})
}
