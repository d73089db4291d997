package sheet

import (
	"fmt"
	"io"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"
)

// Writer writes a table in a format that is complete only at the end. A cell is nil, or a string, an int64, a float64
// or a bool.
type Writer interface {
	Add(cells []any) error
	// Finish writes the whole file.
	Finish(w io.Writer) error
	// Close removes any temporary files.
	Close()
}

// LimitError says that a table does not fit in a workbook.
type LimitError struct{ limit string }

func (e *LimitError) Error() string {
	return "a workbook can hold at most " + e.limit + "; write .csv or .parquet instead"
}

// largestExactInteger has 15 digits. Excel would round a longer number, such as that of an account.
const largestExactInteger = 999_999_999_999_999

type workbook struct {
	file   *excelize.File
	stream *excelize.StreamWriter
	rows   int
}

// NewWorkbook returns a writer of one sheet, whose header stays in view. A string is never a formula in it.
func NewWorkbook(header []string) (Writer, error) {
	if len(header) > excelize.MaxColumns {
		return nil, &LimitError{fmt.Sprintf("%d columns", excelize.MaxColumns)}
	}
	b := &workbook{file: excelize.NewFile()}
	var err error
	if b.stream, err = b.file.NewStreamWriter(b.file.GetSheetName(0)); err != nil {
		return nil, err
	}
	panes := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	if err := b.stream.SetPanes(panes); err != nil {
		return nil, err
	}
	cells := make([]any, len(header))
	for i, name := range header {
		cells[i] = name
	}
	return b, b.Add(cells)
}

func (b *workbook) Add(cells []any) error {
	if b.rows == excelize.TotalRows {
		return &LimitError{fmt.Sprintf("%d rows", excelize.TotalRows)}
	}
	for i, cell := range cells {
		switch cell := cell.(type) {
		case string:
			if len(cell) > excelize.TotalCellChars && len(utf16.Encode([]rune(cell))) > excelize.TotalCellChars {
				return &LimitError{fmt.Sprintf("%d characters in a cell", excelize.TotalCellChars)}
			}
		case int64:
			if cell > largestExactInteger || cell < -largestExactInteger {
				cells[i] = fmt.Sprint(cell)
			}
		}
	}
	b.rows++
	return b.stream.SetRow(fmt.Sprint("A", b.rows), cells)
}

func (b *workbook) Finish(w io.Writer) error {
	if err := b.stream.Flush(); err != nil {
		return err
	}
	return b.file.Write(w)
}

func (b *workbook) Close() { _ = b.file.Close() }
