package cli

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/sheet"
	"github.com/langkern/langkern/internal/dataset"
)

// field is one named value in a row. The value is a [dataset.Cell], or anything that JSON can encode.
type field struct {
	name  string
	value any
}

// rowWriter writes rows as CSV or JSON Lines. For formatTable, the caller writes its own text to it instead.
type rowWriter struct {
	*bufio.Writer
	csv      *csv.Writer
	format   string
	verbatim bool

	// header has a CSV's column names, once they are written.
	header []string
	// escaped counts the cells that got an apostrophe.
	escaped int
}

func (w *rowWriter) writeRow(fields []field) error {
	if w.format == formatJSONL {
		return w.writeJSONRow(fields)
	}
	return w.writeCSVRow(fields)
}

func (w *rowWriter) flush() error {
	w.csv.Flush()
	return w.Flush()
}

// writeHeader writes the fields' names as a CSV's header. It does nothing after the first call, or for other formats.
func (w *rowWriter) writeHeader(fields []field) error {
	if w.format != formatCSV || w.header != nil {
		return nil
	}
	var cells []string
	for _, f := range fields {
		w.header = append(w.header, f.name)
		cells = append(cells, w.escapeFormula(f.name))
	}
	return w.csv.Write(cells)
}

func (w *rowWriter) writeCSVRow(fields []field) error {
	if err := w.writeHeader(fields); err != nil {
		return err
	}
	cells := make([]string, len(w.header))
	for i, f := range fields {
		column := w.findColumn(f.name, i)
		if column < 0 {
			return badInput("the column %q is not in the first row, so csv has no place for it; use --format jsonl",
				f.name)
		}
		if f.value == nil {
			continue
		}
		cell, err := w.csvCell(f.value)
		if err != nil {
			return err
		}
		cells[column] = cell
	}
	return w.csv.Write(cells)
}

// findColumn returns the index of a name in the header, or -1. It tries the field's own position first, because a
// header may repeat a name. Only rows that came from JSON can have their fields in another order.
func (w *rowWriter) findColumn(name string, position int) int {
	if position < len(w.header) && w.header[position] == name {
		return position
	}
	return slices.Index(w.header, name)
}

func (w *rowWriter) csvCell(value any) (string, error) {
	switch value := value.(type) {
	case string:
		return w.escapeFormula(value), nil
	case dataset.Cell:
		return w.escapeFormula(value.Text), nil
	}
	encoded, err := encodeJSON(value)
	return string(encoded), err
}

// escapeFormula puts an apostrophe before a text that a spreadsheet would run as a formula, such as =SUM(A1:A9).
func (w *rowWriter) escapeFormula(text string) string {
	if w.verbatim {
		return text
	}
	safe := sheet.Guard(text)
	if safe != text {
		w.escaped++
	}
	return safe
}

// describeEscaped returns the sentence that tells the user how many cells got an apostrophe.
func describeEscaped(count int) string {
	return fmt.Sprintf("Cells that a spreadsheet would take for formulas, and that got an apostrophe: %d; "+
		"--verbatim leaves them as they are.", count)
}

// writeJSONRow writes an object with the fields in their order. A name that is repeated gets a number, as in note and
// note_2, since a reader would keep only one of its values.
func (w *rowWriter) writeJSONRow(fields []field) error {
	members := make([][]byte, len(fields))
	seen := map[string]int{}
	for i, f := range fields {
		name := f.name
		seen[f.name]++
		if count := seen[f.name]; count > 1 {
			name = fmt.Sprintf("%s_%d", f.name, count)
		}
		key, _ := encodeJSON(name) // A string always encodes.
		value, err := encodeJSON(f.value)
		if err != nil {
			return err
		}
		members[i] = slices.Concat(key, []byte(":"), value)
	}
	_, err := fmt.Fprintf(w, "{%s}\n", bytes.Join(members, []byte(",")))
	return err
}

// encodeJSON encodes a value without escaping HTML. A cell that has JSON of its own keeps that.
func encodeJSON(value any) ([]byte, error) {
	if cell, isCell := value.(dataset.Cell); isCell {
		if cell.JSON != nil {
			return cell.JSON, nil
		}
		value = cell.Text
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}

// oneLine joins a text, or a pair, into one line for a terminal. It shortens long texts, and skips empty ones.
func oneLine(texts ...string) string {
	const maxRunes = 160
	var parts []string
	for _, text := range texts {
		if text == "" {
			continue
		}
		runes := []rune(report.Printable(text))
		if len(runes) > maxRunes {
			runes = append(runes[:maxRunes-1], '…')
		}
		parts = append(parts, string(runes))
	}
	return strings.Join(parts, " | ")
}
