package dataset

// This file reads the rows of an xlsx workbook.

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// readWorkbook reads the one visible sheet that has the columns, or the one that was named.
func (t *Table) readWorkbook(r io.Reader) error {
	book, err := openWorkbook(r)
	if err != nil {
		return err
	}
	defer func() { _ = book.Close() }()
	sheet, first, err := t.chooseSheet(book)
	if err != nil {
		return err
	}
	header := first[len(first)-1]
	if err := t.acceptHeader(header, first[:len(first)-1]); err != nil {
		return fmt.Errorf("sheet %s: %w", sheet, err)
	}
	at, _ := t.find(t.Header)
	if t.limits == (limits{}) {
		// A stream's rows may go to a CSV, whose header cannot grow.
		err = book.eachRow(sheet, false, func(number int, cells []string) error {
			if number > header.number {
				t.widen(len(cells))
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return book.eachRow(sheet, true, func(number int, cells []string) error {
		if number <= header.number {
			return nil
		}
		t.widen(len(cells))
		return t.emitCells(fmt.Sprintf("sheet %s, row %d", sheet, number), cells, at)
	})
}

// widen names the columns that have cells and no heading. They are still the user's.
func (t *Table) widen(width int) {
	for len(t.Header) < width {
		name, _ := excelize.ColumnNumberToName(len(t.Header) + 1)
		t.Header = append(slices.Clip(t.Header), "column "+name)
	}
}

// chooseSheet also returns the sheet's first rows, of which the last is its header.
func (t *Table) chooseSheet(book *workbook) (chosen string, first []candidate, _ error) {
	var fitting []string
	var fault error
	for _, sheet := range book.GetSheetList() {
		visible, _ := book.GetSheetVisible(sheet)
		if (t.Sheet == "" && !visible) || (t.Sheet != "" && Fold(t.Sheet) != Fold(sheet)) {
			continue
		}
		rows, err := t.rowsToHeader(book, sheet)
		switch {
		case err == nil:
			fitting = append(fitting, sheet)
			first = rows
		case isMissingColumn(err):
			t.count("sheets without the columns, left out", sheet)
			fault = cmp.Or(fault, fmt.Errorf("sheet %s: %w", sheet, err))
		case !errors.Is(err, errEmpty):
			return "", nil, err
		}
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], first, nil
	case len(fitting) > 1:
		return "", nil, fmt.Errorf("the sheets %s all have the columns; name one with --sheet (sheet in a spec)",
			strings.Join(fitting, ", "))
	case fault != nil:
		return "", nil, fault
	case t.Sheet != "":
		return "", nil, fmt.Errorf("no sheet with rows is named %q; the sheets are %s",
			t.Sheet, strings.Join(book.GetSheetList(), ", "))
	}
	return "", nil, errors.New("the workbook is empty")
}

// rowsToHeader returns a sheet's rows as far as its header. A sheet with none gets one as row 0.
func (t *Table) rowsToHeader(book *workbook, sheet string) (rows []candidate, _ error) {
	found := false
	width := 0
	err := book.eachRow(sheet, true, func(number int, cells []string) error {
		if t.HeaderRow != nil && number < *t.HeaderRow {
			return nil
		}
		rows = append(rows, candidate{number: number, cells: cells})
		width = max(width, len(cells))
		_, err := t.find(cells)
		found = err == nil && !t.headless()
		switch {
		case found, len(rows) == headerLines, t.HeaderRow != nil && number == *t.HeaderRow:
			return errStopped
		case isMissingColumn(err) || t.headless():
			return nil
		}
		return err
	})
	switch {
	case err != nil && !errors.Is(err, errStopped):
		return nil, err
	case t.headless() && width > 0:
		header := candidate{cells: t.numbered(width)}
		_, err := t.find(header.cells)
		return []candidate{header}, err
	case !found:
		return nil, t.noHeader(rows)
	}
	return rows, nil
}
