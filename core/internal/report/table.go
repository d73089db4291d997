package report

import (
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/store"
)

// Table is rows of cells under a header. Its texts are not escaped until it is written in some format.
type Table struct {
	// Name is that of its files, without the extension.
	Name   string
	Title  string
	Header []string
	Rows   [][]Cell
}

// Cell is a text or a number.
type Cell struct {
	// Text is what people see, such as "82.5".
	Text string
	// Value is nil for a text. For a number it is the exact value, such as 0.825.
	Value *float64
	// Strong makes the cell bold.
	Strong bool
	// Run, if set, is the ID of the run that the cell links to on the web page.
	Run string
}

func textCell(text string) Cell { return Cell{Text: text} }

// numberCell returns an empty cell for nil.
func numberCell(format string, value *float64) Cell {
	if value == nil {
		return Cell{}
	}
	return Cell{Text: fmt.Sprintf(format, *value), Value: value}
}

func countCell(n int) Cell { return numberCell("%.0f", new(float64(n))) }

// percentCell shows a fraction as a percentage, and keeps the fraction as its value.
func percentCell(format string, fraction *float64) Cell {
	cell := numberCell(format, toPercent(fraction))
	cell.Value = fraction
	return cell
}

// scoreCell shows a score of 0.825 as "82.5".
func scoreCell(score *float64) Cell { return percentCell("%.1f", score) }

// differenceCell shows a difference of 0.025 between two scores as "+2.5".
func differenceCell(difference float64) Cell { return percentCell("%+.1f", &difference) }

func pValueCell(p float64) Cell {
	if p < 0.001 {
		return Cell{Text: "<0.001", Value: &p}
	}
	return numberCell("%.3f", &p)
}

func toPercent(fraction *float64) *float64 {
	if fraction == nil {
		return nil
	}
	return new(100 * *fraction)
}

// isNumeric reports whether a column holds numbers, going by its first cell that is not empty.
func (t Table) isNumeric(column int) bool {
	for _, row := range t.Rows {
		if row[column].Text != "" {
			return row[column].Value != nil
		}
	}
	return false
}

// withoutEmptyColumns is for the formats that people read. CSV keeps every column, so that scripts can rely on them.
func (t Table) withoutEmptyColumns() Table {
	kept := Table{Name: t.Name, Title: t.Title, Rows: make([][]Cell, len(t.Rows))}
	for column, name := range t.Header {
		if !slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[column].Text != "" }) {
			continue
		}
		kept.Header = append(kept.Header, name)
		for i, row := range t.Rows {
			kept.Rows[i] = append(kept.Rows[i], row[column])
		}
	}
	return kept
}

// truncated returns the table's first n rows. If it has more, the footnote is a line that says where to find them.
func (t Table) truncated(n int) (_ Table, footnote string) {
	if len(t.Rows) > n {
		footnote = fmt.Sprintf("%s has the other %d rows.\n", store.PageFile, len(t.Rows)-n)
		t.Rows = t.Rows[:n]
	}
	return t, footnote
}
