package dataset

// This file tells a header from the titles and notes above it, in a CSV file or a sheet.

import (
	"fmt"
	"strconv"
	"strings"
)

// maxHeaderLine is how far down the header is looked for.
const maxHeaderLine = 20

// candidate is one of a table's first rows, any of which may be the header.
type candidate struct {
	// number is its line in the file, or its row in the sheet.
	number int
	cells  []string
	// prose says that a space follows its first separator, as in a sentence.
	prose bool
}

// extent counts the cells up to the last one that has text.
func (c candidate) extent() int {
	n := len(c.cells)
	for n > 0 && !hasText(c.cells[n-1]) {
		n--
	}
	return n
}

// filledCells counts the cells that have text.
func (c candidate) filledCells() (n int) {
	for _, cell := range c.cells {
		if hasText(cell) {
			n++
		}
	}
	return n
}

// isTitleOf reports whether a row above a header could not be a header itself. If it could, the lower row may be
// data that happens to hold a column's name. setApart says that there is a blank row just above the header.
func (c candidate) isTitleOf(header candidate, setApart bool) bool {
	filled := c.filledCells()
	headerFilled := header.filledCells()
	switch {
	case filled == 0 || strings.HasPrefix(c.cells[0], "sep="): // Excel reads a first line such as sep=;
		return true
	case headerFilled == 1: // Any row of a single column looks like its header.
		return setApart
	case filled == 1:
		return true
	case c.prose && !header.prose && (filled != headerFilled || headerFilled == 2): // "Reviews, as of May"
		return true
	case c.extent() < header.extent() && (setApart || filled == 2): // "Exported,2026-03-04"
		return true
	}
	return 2*filled <= headerFilled
}

// acceptHeader sets the table's Header. Unless the user named that row, all the rows above it must be titles.
func (t *Table) acceptHeader(header candidate, above []candidate) error {
	setApart := len(above) > 0 && above[len(above)-1].extent() == 0
	var notTitles []candidate
	for _, row := range above {
		if !row.isTitleOf(header, setApart) {
			notTitles = append(notTitles, row)
		}
	}
	// One note such as "Exported,2026-03-04" is as wide as a table of two columns, but has no rows under it.
	isNote := len(notTitles) == 1 && setApart && header.filledCells() == 2
	if len(notTitles) > 0 && !isNote && t.HeaderRow == nil {
		advice := fmt.Sprintf("If row %d is the header, give --header-row %[1]d (header_row in a spec)", header.number)
		return t.missingColumnError(notTitles[0].cells, advice)
	}

	if header.number > 1 {
		t.addNote("lines above the header, left out: %d", header.number-1)
	}
	t.Header = header.cells
	return nil
}

// noHeaderError returns the error for a table in which no row has the wanted columns. It lists the columns of the
// likeliest header: the first row with several cells, unless that is prose and a wider row is not.
func (t *Table) noHeaderError(rows []candidate) error {
	var likeliest candidate
	for _, row := range rows {
		mayBeTitle := likeliest.filledCells() < 2 || (likeliest.prose && !row.prose)
		if mayBeTitle && row.filledCells() > likeliest.filledCells() {
			likeliest = row
		}
	}
	if likeliest.cells == nil {
		return errEmpty
	}
	return t.missingColumnError(likeliest.cells,
		"If it has no header, give --header-row 0 (header_row in a spec), and name columns by their numbers")
}

// numberedHeader returns the header 1, 2, 3 and so on, for a table that has none. A single column is named text
// if that is the one wanted.
func (t *Table) numberedHeader(width int) []string {
	if width == 1 && t.wantsOnlyText() {
		return []string{"text"}
	}
	header := make([]string, width)
	for i := range header {
		header[i] = strconv.Itoa(i + 1)
	}
	return header
}
