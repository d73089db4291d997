package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// headerLines is how far down the header may be, under a title or notes.
const headerLines = 20

func newCSV(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// headerIn splits a line at the first usual separator that yields the columns. Failing that, it returns
// the split with the most cells.
func (t *Table) headerIn(line string) (header []string, separator rune, at []int, err error) {
	separators := ",\t;|"
	if t.Format == TSV {
		separators = "\t,;|"
	}
	for _, separator := range separators {
		cells, _ := newCSV(strings.NewReader(line), separator).Read()
		if at, err := t.find(cells); err == nil {
			return cells, separator, at, nil
		} else if len(cells) > len(header) {
			header = cells
		}
	}
	_, err = t.find(header)
	return header, 0, nil, err
}

// readDelimited takes as the header the first line that has the columns.
func (t *Table) readDelimited(text *text) error {
	if t.Header = t.layout.header; t.Header != nil {
		at, err := t.find(t.Header)
		if err != nil {
			return err
		}
		return t.readBody(text, map[bool]rune{true: '\t', false: ','}[t.layout.plain], at)
	}
	widest, fault := 0, errors.New("the file is empty")
	for line, err := range text.lines() {
		if err != nil {
			return err
		}
		header, separator, at, err := t.headerIn(line)
		if err == nil {
			t.Header = header
			return t.readBody(text, separator, at)
		}
		if len(header) > widest && widest < 2 {
			widest, fault = len(header), err
		}
		if text.number == headerLines {
			break
		}
	}
	return fault
}

func (t *Table) readBody(text *text, separator rune, at []int) error {
	r := &records{text: text, separator: separator, width: len(t.Header), plain: t.layout.plain}
	r.csv = newCSV(r, separator)
	for {
		place := atLine(text.number + 1)
		cells, err := r.next()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("%s: %w; a cell that holds a quotation mark must be quoted, with the mark doubled", place, fault.Err)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case slices.ContainsFunc(cells, filled) && (len(cells) <= slices.Max(at) || slices.ContainsFunc(cells[min(r.width, len(cells)):], filled)):
			return fmt.Errorf("%s has %d cells, and the header has %d; a cell that holds %q must be quoted", place, len(cells), r.width, separator)
		}
		if err := t.emitCells(place, cells, at); err != nil {
			return err
		}
	}
}

// records splits text into cells. It feeds the CSV reader a line at a time, and so knows which lines a
// record took, and can read them again in another way.
type records struct {
	text      *text
	csv       *csv.Reader
	separator rune
	width     int
	// plain says that a quotation mark is just a character.
	plain bool

	taken []string
	size  int
	rest  string
}

func (r *records) Read(p []byte) (int, error) {
	if r.rest == "" {
		line, err := r.text.line()
		if err != nil {
			return 0, err
		}
		if r.taken, r.size, r.rest = append(r.taken, line), r.size+len(line)+1, line+"\n"; r.size > maxRowBytes+1 {
			r.rest = ""
			return 0, fmt.Errorf("the row that begins on %s %w; a quotation mark may be left open", atLine(r.text.number-len(r.taken)+1), errLongRow)
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// parse reads a record that begins with some lines that were read before.
func (r *records) parse(again []string, lazy bool) ([]string, error) {
	r.text.unread(again)
	r.taken, r.size, r.csv.LazyQuotes = nil, 0, lazy
	return r.csv.Read()
}

func (r *records) next() ([]string, error) {
	line, err := r.text.line()
	if err != nil || !filled(line) {
		return nil, err
	}
	split := func(line string) []string { return strings.Split(line, string(r.separator)) }
	if r.plain {
		return split(line), nil
	}
	cells, err := r.parse([]string{line}, false)
	_, malformed := errors.AsType[*csv.ParseError](err)
	switch lines := len(r.taken); {
	case r.width == 1 && !strings.HasPrefix(strings.TrimSpace(line), `"`) && (len(cells) != 2 || filled(cells[1])):
		// With one column, a program need not quote anything.
		r.text.unread(r.taken[1:])
		return []string{line}, nil
	case r.separator == '\t' && (malformed || errors.Is(err, errLongRow) ||
		lines > 1 && r.width > 1 && !slices.ContainsFunc(r.taken, func(line string) bool { return len(split(line)) != r.width })):
		// Many programs never quote in TSV.
		r.text.unread(r.taken[1:])
		return split(line), nil
	case errors.Is(err, csv.ErrBareQuote):
		// A mark in the middle of a cell, as in 5" disk, can mean only itself.
		if cells, lazy := r.parse(r.taken, true); lazy == nil && len(r.taken) == lines {
			return cells, nil
		}
	}
	return cells, err
}
