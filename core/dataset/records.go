package dataset

// This file splits delimited text into cells, with encoding/csv.

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// noSeparator is that of a table with one column, whose cells may hold any of the usual ones unquoted.
const noSeparator = '\x1f'

// records feeds the CSV reader a line at a time. It therefore knows which lines a record took, and can
// put them back.
type records struct {
	text *text
	csv  *csv.Reader
	// width is the header's, once that is known.
	width int
	// literal says that a quotation mark is just a character. quoting says that some cell has needed quotes.
	literal, quoting bool

	// taken has the lines of the last record, and size their bytes.
	taken []string
	size  int
	rest  string
}

func newRecords(source *text, separator rune) *records {
	r := &records{text: source}
	r.csv = csv.NewReader(r)
	r.csv.Comma = separator
	r.csv.FieldsPerRecord = -1
	return r
}

func (r *records) Read(p []byte) (int, error) {
	if r.rest == "" {
		line, err := r.text.line()
		if err != nil {
			return 0, err
		}
		r.taken = append(r.taken, line)
		r.size += len(line) + 1
		if r.size > maxRowBytes+1 {
			return 0, fmt.Errorf("the row that begins on %s %w; a quotation mark may be left open", r.place(),
				errLongRow)
		}
		r.rest = line + "\n"
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// place is where the last record began.
func (r *records) place() string { return atLine(r.text.number - len(r.taken) + 1) }

// putBack makes the last record's lines the next to be read.
func (r *records) putBack() {
	r.text.unread(r.taken...)
	r.taken = nil
}

func (r *records) parse(lazy bool) ([]string, error) {
	r.putBack()
	r.size = 0
	r.csv.LazyQuotes = lazy
	return r.csv.Read()
}

// parseSpaced reads the last record again, for the case that it has a space before a quoted cell.
func (r *records) parseSpaced() (cells []string, ok bool) {
	usual := r.csv.TrimLeadingSpace
	defer func() { r.csv.TrimLeadingSpace = usual }()
	r.csv.TrimLeadingSpace = true
	cells, err := r.parse(false)
	return cells, err == nil
}

// firstLineAlone takes only the first line of the last record, and its quotation marks as characters.
func (r *records) firstLineAlone() []string {
	r.text.unread(r.taken[1:]...)
	r.taken = r.taken[:1]
	return r.split(r.taken[0])
}

func (r *records) split(line string) []string { return strings.Split(line, string(r.csv.Comma)) }

// next returns the next record, which has no cells if its line is blank. openQuote says that a quotation
// mark was taken as a character, though it could have joined several lines into one record.
func (r *records) next() (cells []string, openQuote bool, _ error) {
	r.taken = nil
	line, err := r.text.line()
	if err != nil {
		return nil, false, err
	}
	r.taken = []string{line}
	if !filled(line) {
		return nil, false, nil
	}
	if r.literal {
		return r.split(line), false, nil
	}
	cells, err = r.parse(false)
	malformed := errors.As(err, new(*csv.ParseError))
	// Many programs never quote in TSV, or in a single column.
	unquoted := r.csv.Comma == '\t' || r.csv.Comma == noSeparator
	switch lines := len(r.taken); {
	case unquoted && (malformed || errors.Is(err, errLongRow) && lines > 1):
		return r.firstLineAlone(), false, nil
	case r.csv.Comma == '\t' && !r.quoting && r.looksLikeRows() && !slices.ContainsFunc(r.taken, r.isTooWide):
		return r.firstLineAlone(), true, nil
	case errors.Is(err, csv.ErrBareQuote):
		if cells, spaced := r.parseSpaced(); spaced {
			return cells, false, nil
		}
		// A mark in the middle of a cell, as in 5" disk, can mean only itself.
		if cells, lazyErr := r.parse(true); lazyErr == nil && len(r.taken) == lines {
			return cells, false, nil
		}
	}
	if fault, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, false, quoteError{fmt.Errorf(
			"%s: %w; a cell that holds a quotation mark must be quoted, with the mark doubled", r.place(), fault.Err)}
	}
	r.quoting = r.quoting || (err == nil && slices.ContainsFunc(cells, func(cell string) bool {
		return strings.ContainsAny(cell, "\n"+string(r.csv.Comma)) || strings.Contains(cell, `"`)
	}))
	return cells, false, err
}

// quoteError is a fault in one record's quotation marks.
type quoteError struct{ error }

// looksLikeRows reports whether the last record spans lines that would each be a row if its quotation
// marks meant nothing. A program that quotes would have doubled any mark within a cell.
func (r *records) looksLikeRows() bool {
	if len(r.taken) < 2 || r.width == 0 || strings.Contains(strings.Join(r.taken, "\n"), `""`) {
		return false
	}
	for i, line := range r.taken {
		cells := len(r.split(line))
		atAnEnd := i == 0 || i == len(r.taken)-1
		if (atAnEnd && cells < r.width) || (filled(line) && cells == 1 && r.width > 1) {
			return false
		}
	}
	return true
}

func (r *records) isTooWide(line string) bool { return len(r.split(line)) > r.width }
