package dataset

// This file finds the columns that are asked for, and tells a header from the titles above it.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// headerLines is how far down the header is looked for, under a title or notes.
const headerLines = 20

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

// find returns the positions of the first set of columns that a header has.
func (t *Table) find(header []string) (at []int, first error) {
	if len(header) > maxColumns {
		return nil, fmt.Errorf("the header has %d columns, and the limit is %d", len(header), maxColumns)
	}
	for _, columns := range t.Columns {
		at, err := positions(header, columns)
		if err == nil {
			return at, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

// positions finds the columns in a header.
func positions(header, columns []string) ([]int, error) {
	out := make([]int, len(columns))
	for i, column := range columns {
		folded := Fold(column)
		same := func(name string) bool { return name == column || Fold(name) == folded }
		out[i] = slices.IndexFunc(header, same)
		if out[i] < 0 {
			return nil, &MissingColumnError{Column: column, Header: header}
		}
		if slices.ContainsFunc(header[out[i]+1:], same) {
			return nil, fmt.Errorf("two columns are named %q", column)
		}
	}
	return out, nil
}

func isMissingColumn(err error) bool { return errors.As(err, new(*MissingColumnError)) }

// numbered returns the header of a table that has none. A single column needs no number.
func (t *Table) numbered(width int) []string {
	if width == 1 && t.wantsOnlyText() {
		return []string{"text"}
	}
	header := make([]string, width)
	for i := range header {
		header[i] = strconv.Itoa(i + 1)
	}
	return header
}

// candidate is one of a table's first rows, as it would be if it were the header.
type candidate struct {
	// number is that of its line, or of its row in a sheet.
	number int
	cells  []string
	// prose says that a space follows its first separator, as in a sentence.
	prose bool
}

// extent counts the cells up to the last one that is filled.
func (c candidate) extent() int {
	n := len(c.cells)
	for n > 0 && !filled(c.cells[n-1]) {
		n--
	}
	return n
}

func (c candidate) filledCells() (n int) {
	for _, cell := range c.cells {
		if filled(cell) {
			n++
		}
	}
	return n
}

// isTitleOf reports whether a row above a header could be no header itself. If it could, the lower row
// may be data that happens to hold a column's name. setApart says that a blank row lies between them.
func (c candidate) isTitleOf(header candidate, setApart bool) bool {
	own, width := c.filledCells(), header.filledCells()
	switch {
	case own == 0 || strings.HasPrefix(c.cells[0], "sep="):
		return true
	case width == 1:
		return setApart
	case own == 1 || (c.prose && !header.prose && (own != width || width == 2)):
		return true
	}
	return c.extent() < header.extent() && (setApart || own == 2) || 2*own <= width
}

// acceptHeader checks that all above a header are titles, and counts them.
func (t *Table) acceptHeader(header candidate, above []candidate) error {
	setApart := len(above) > 0 && above[len(above)-1].extent() == 0
	rivals := slices.DeleteFunc(slices.Clone(above), func(row candidate) bool {
		return row.isTitleOf(header, setApart)
	})
	// One note such as "Exported,2026-03-04" is as wide as a narrow table, but has no rows under it.
	isNote := len(rivals) == 1 && setApart && header.filledCells() == 2
	if len(rivals) > 0 && !isNote && t.HeaderRow == nil {
		return t.missing(rivals[0].cells, fmt.Sprintf(
			"If row %d is the header, give --header-row %[1]d (header_row in a spec)", header.number))
	}
	if header.number > 1 {
		t.note("lines above the header, left out: %d", header.number-1)
	}
	t.Header = header.cells
	return nil
}

// noHeader returns the error for a table in which no row has the columns. It lists the likeliest header.
func (t *Table) noHeader(rows []candidate) error {
	var likeliest candidate
	for _, row := range rows {
		if row.filledCells() > likeliest.filledCells() &&
			(likeliest.filledCells() < 2 || likeliest.prose && !row.prose) {
			likeliest = row
		}
	}
	if likeliest.cells == nil {
		return errEmpty
	}
	return t.missing(likeliest.cells,
		"If it has no header, give --header-row 0 (header_row in a spec), and name columns by their numbers")
}

func (t *Table) missing(header []string, advice string) error {
	_, err := t.find(header)
	if fault, ok := errors.AsType[*MissingColumnError](err); ok {
		fault.Advice = advice
	}
	return cmp.Or(err, errors.New(advice))
}
