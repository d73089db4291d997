package dataset

import (
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/langkern/langkern/internal/check"
)

func TestAWorkbookGivesStoredValuesAndISODates(t *testing.T) {
	book := excelize.NewFile()
	header := []any{"text"}
	want := []string{"a"}
	check.OK(t, book.SetCellValue("Sheet1", "A2", "a"))
	for i, c := range []struct {
		value any
		id    int
		code  string
		want  string
	}{
		{1234.5678, 4, "", "1234.5678"},
		{0.256, 9, "", "0.256"},
		{-2.5, 0, `0 "days";[Red]0`, "-2.5"},
		{46085, 14, "", "2026-03-04"},
		{46085.75, 0, "dd/mm/yyyy", "2026-03-04T18:00:00"},
		{0.395833333333333, 20, "", "09:30:00"},
		{1.5, 0, "[h]:mm", "36:00:00"},
		{-0.125, 46, "", "-03:00:00"},
		{12.5, 0, "#,##0.00 USD", "12.5"},
		{0.5, 0, "hh:mm:ss.000", "12:00:00"},
		{"007", 14, "", "007"},
		{"1.10", 2, "", "1.10"},
		{int64(1234567890123456789), 11, "", "1234567890123456789"},
		{true, 0, "", "TRUE"},
	} {
		style := &excelize.Style{NumFmt: c.id}
		if c.code != "" {
			style.CustomNumFmt = &c.code
		}
		cell := check.Must(excelize.CoordinatesToCellName(i+2, 2))(t)
		check.OK(t, book.SetCellValue("Sheet1", cell, c.value))
		check.OK(t, book.SetCellStyle("Sheet1", cell, cell, check.Must(book.NewStyle(style))(t)))
		header = append(header, cell)
		want = append(want, c.want)
	}
	check.OK(t, book.SetSheetRow("Sheet1", "A1", &header))

	file := check.Must(book.WriteToBuffer())(t)
	got := check.Must(readCells("a.xlsx", file))(t)
	check.DeepEqual(t, "the cells", got[0], want)
}
