package dataset

// This file chooses a workbook's sheet, finds its header, and reads its rows.

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// readWorkbook reads the sheet that was named, or else the one visible sheet that has the wanted columns.
func (t *Table) readWorkbook(r io.Reader) error {
	book, err := openWorkbook(r)
	if err != nil {
		return err
	}
	defer func() { _ = book.Close() }()

	sheet, firstRows, err := t.chooseSheet(book)
	if err != nil {
		return err
	}
	last := len(firstRows) - 1
	header := firstRows[last]
	if err := t.acceptHeader(header, firstRows[:last]); err != nil {
		return fmt.Errorf("sheet %s: %w", sheet, err)
	}
	wanted, _ := t.findColumns(t.Header) // The sheet was chosen because it has them.

	// Streamed rows may go to a CSV, whose header cannot grow. So a first pass finds the widest row.
	if isStreamed := t.limits == (limits{}); isStreamed {
		err := book.eachRow(sheet, rawValues, func(number int, cells []string) error {
			if number > header.number {
				t.widenHeader(len(cells))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return book.eachRow(sheet, readableValues, func(number int, cells []string) error {
		if number <= header.number {
			return nil
		}
		t.widenHeader(len(cells))
		return t.emitTexts(fmt.Sprintf("sheet %s, row %d", sheet, number), cells, wanted)
	})
}

// widenHeader gives names such as "column F" to the columns that have cells but no heading, so that they are kept.
func (t *Table) widenHeader(width int) {
	for len(t.Header) < width {
		name, _ := excelize.ColumnNumberToName(len(t.Header) + 1)
		t.Header = append(slices.Clip(t.Header), "column "+name)
	}
}

// chooseSheet returns the sheet to read, and its rows as far as its header.
func (t *Table) chooseSheet(book *workbook) (name string, firstRows []candidate, err error) {
	var matching []string
	var firstMissing error
	for _, sheet := range book.GetSheetList() {
		if !t.mayReadSheet(book, sheet) {
			continue
		}
		rows, err := t.rowsToHeader(book, sheet)
		switch {
		case err == nil:
			matching = append(matching, sheet)
			firstRows = rows
		case isMissingColumn(err):
			t.noteRow("sheets without the columns, left out", sheet)
			if firstMissing == nil {
				firstMissing = fmt.Errorf("sheet %s: %w", sheet, err)
			}
		case !errors.Is(err, errEmpty):
			return "", nil, err
		}
	}

	switch {
	case len(matching) == 1:
		return matching[0], firstRows, nil
	case len(matching) > 1:
		return "", nil, fmt.Errorf("the sheets %s all have the columns; name one with --sheet (sheet in a spec)",
			strings.Join(matching, ", "))
	case firstMissing != nil:
		return "", nil, firstMissing
	case t.Sheet != "":
		return "", nil, fmt.Errorf("no sheet with rows is named %q; the sheets are %s",
			t.Sheet, strings.Join(book.GetSheetList(), ", "))
	}
	return "", nil, errors.New("the workbook is empty")
}

// mayReadSheet lets a hidden sheet be read only if it is named.
func (t *Table) mayReadSheet(book *workbook, sheet string) bool {
	if t.Sheet != "" {
		return fold(t.Sheet) == fold(sheet)
	}
	visible, _ := book.GetSheetVisible(sheet)
	return visible
}

// rowsToHeader returns a sheet's rows as far as its header. A table with no header gets a numbered one as row 0.
func (t *Table) rowsToHeader(book *workbook, sheet string) ([]candidate, error) {
	var rows []candidate
	found := false
	width := 0
	err := book.eachRow(sheet, readableValues, func(number int, cells []string) error {
		if t.HeaderRow != nil && number < *t.HeaderRow {
			return nil
		}
		rows = append(rows, candidate{number: number, cells: cells})
		width = max(width, len(cells))
		_, err := t.findColumns(cells)
		found = err == nil && !t.hasNoHeader()
		isNamed := t.HeaderRow != nil && number == *t.HeaderRow
		if found || isNamed || len(rows) == maxHeaderLine {
			return errStopped
		}
		if isMissingColumn(err) || t.hasNoHeader() {
			return nil
		}
		return err
	})

	switch {
	case err != nil && !errors.Is(err, errStopped):
		return nil, err
	case t.hasNoHeader() && width > 0:
		header := candidate{cells: t.numberedHeader(width)}
		_, err := t.findColumns(header.cells)
		return []candidate{header}, err
	case !found:
		return nil, t.noHeaderError(rows)
	}
	return rows, nil
}
