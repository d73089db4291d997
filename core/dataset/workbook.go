package dataset

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// readWorkbook reads the one visible sheet that has the columns, or the one that was named. A cell is
// as the spreadsheet shows it.
func (t *Table) readWorkbook(r io.Reader) error {
	var book *excelize.File
	var sheet string
	err := guarded(func() (err error) {
		if book, err = excelize.OpenReader(&bounded{r, maxFileBytes, errLargeFile}, excelize.Options{UnzipSizeLimit: maxFileBytes}); err != nil {
			return fmt.Errorf("this is not an xlsx workbook of up to %d MB, or it is damaged: %w", maxFileBytes>>20, err)
		}
		sheet, err = t.chooseSheet(book)
		return err
	})
	if book != nil {
		defer func() { _ = book.Close() }()
	}
	if err != nil {
		return err
	}
	var at []int
	return eachSheetRow(book, sheet, func(number int, cells []string) error {
		place := fmt.Sprintf("sheet %s, row %d", sheet, number)
		if at == nil {
			at, _ = t.find(cells)
			t.Header = cells
			return nil
		}
		// A column with no heading is still the user's.
		for len(t.Header) < len(cells) {
			name, _ := excelize.ColumnNumberToName(len(t.Header) + 1)
			t.Header = append(slices.Clip(t.Header), "column "+name)
		}
		return t.emitCells(place, cells, at)
	})
}

func (t *Table) chooseSheet(book *excelize.File) (string, error) {
	var fitting []string
	var fault error
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); (t.Sheet == "" && !visible) || (t.Sheet != "" && Fold(t.Sheet) != Fold(sheet)) {
			continue
		}
		var widest []string
		err := eachSheetRow(book, sheet, func(number int, cells []string) error {
			if _, err := t.find(cells); err == nil {
				fitting = append(fitting, sheet)
				return errStopped
			} else if len(cells) > len(widest) && len(widest) < 2 {
				widest = cells
			}
			if number == headerLines {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			return "", err
		}
		if _, err := t.find(widest); fault == nil && widest != nil && err != nil {
			fault = fmt.Errorf("sheet %s: %w", sheet, err)
		}
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) > 1:
		return "", fmt.Errorf("the sheets %s all have the columns; name one as the sheet", strings.Join(fitting, ", "))
	case fault != nil:
		return "", fault
	case t.Sheet != "":
		return "", fmt.Errorf("no sheet with rows is named %q; the sheets are %s", t.Sheet, strings.Join(book.GetSheetList(), ", "))
	}
	return "", errors.New("the workbook is empty")
}

func eachSheetRow(book *excelize.File, sheet string, use func(number int, cells []string) error) error {
	var rows *excelize.Rows
	err := guarded(func() (err error) {
		rows, err = book.Rows(sheet)
		return err
	})
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for number := 1; ; number++ {
		var cells []string
		var more bool
		err := guarded(func() (err error) {
			if more = rows.Next(); more {
				cells, err = rows.Columns()
			}
			return errors.Join(err, rows.Error())
		})
		if err != nil {
			return fmt.Errorf("sheet %s, row %d: %w", sheet, number, err)
		} else if !more {
			return nil
		}
		if number > excelize.TotalRows {
			return fmt.Errorf("sheet %s has more than a workbook's limit of %d rows", sheet, excelize.TotalRows)
		}
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(cell, "\r\n", "\n")
		}
		if err := use(number, cells); err != nil {
			return err
		}
	}
}
