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

// rowWriter writes rows in one of rowFormats. For formatTable, the caller writes its own text to it instead.
type rowWriter struct {
	*bufio.Writer
	csv      *csv.Writer
	format   string
	verbatim bool

	// header has the columns' names, once they are written. binary is set then too, for a format that needs it.
	header []string
	binary sheet.Writer
	// escaped counts the cells that got an apostrophe.
	escaped int
}

func (w *rowWriter) writeRow(fields []field) error {
	if w.format == formatJSONL {
		return w.writeJSONRow(fields)
	}
	if err := w.writeHeader(fields); err != nil {
		return err
	}
	values, err := w.inColumns(fields)
	if err != nil {
		return err
	}
	if w.binary != nil {
		return w.writeBinaryRow(values)
	}
	return w.writeCSVRow(values)
}

// flush passes on the rows so far, if the format allows.
func (w *rowWriter) flush() error {
	w.csv.Flush()
	return w.Flush()
}

// finish must follow the last row.
func (w *rowWriter) finish() error {
	if w.binary != nil {
		if err := w.binary.Finish(w); err != nil {
			return err
		}
	}
	return w.flush()
}

func (w *rowWriter) close() {
	if w.binary != nil {
		w.binary.Close()
	}
}

// writeHeader takes the fields' names as the columns. It does nothing after the first call, or if a format has none.
func (w *rowWriter) writeHeader(fields []field) error {
	if !hasColumns(w.format) || w.header != nil {
		return nil
	}
	for _, f := range fields {
		w.header = append(w.header, f.name)
	}

	var err error
	switch w.format {
	case formatXLSX:
		w.binary, err = sheet.NewWorkbook(w.header)
	case formatParquet:
		w.binary, err = sheet.NewParquet(distinctNames(fields))
	default:
		var cells []string
		for _, name := range w.header {
			cells = append(cells, w.escapeFormula(name))
		}
		err = w.csv.Write(cells)
	}
	return limitAsInputError(err)
}

// inColumns returns the fields' values in the order of the header.
func (w *rowWriter) inColumns(fields []field) ([]any, error) {
	values := make([]any, len(w.header))
	for i, f := range fields {
		column := w.findColumn(f.name, i)
		if column < 0 {
			return nil, badInput("the column %q is not in the first row, so %s has no place for it; use --format jsonl",
				f.name, w.format)
		}
		values[column] = f.value
	}
	return values, nil
}

func (w *rowWriter) writeCSVRow(values []any) error {
	cells := make([]string, len(values))
	for i, value := range values {
		if value == nil {
			continue
		}
		var err error
		if cells[i], err = w.csvCell(value); err != nil {
			return err
		}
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

// distinctNames gives a number to a name that is repeated, as in note and note_2. A reader of JSON or Parquet would
// otherwise keep only one of its values.
func distinctNames(fields []field) []string {
	names := make([]string, len(fields))
	taken := map[string]bool{}
	for i, f := range fields {
		names[i] = f.name
		for number := 2; taken[names[i]]; number++ {
			names[i] = fmt.Sprintf("%s_%d", f.name, number)
		}
		taken[names[i]] = true
	}
	return names
}

// writeJSONRow writes an object with the fields in their order.
func (w *rowWriter) writeJSONRow(fields []field) error {
	members := make([][]byte, len(fields))
	names := distinctNames(fields)
	for i, f := range fields {
		key, _ := encodeJSON(names[i]) // A string always encodes.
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
