package dataset

// This file splits delimited text into cells with encoding/csv, and recovers from the usual kinds of loose quoting.

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// noSeparator is the separator of a table with one column, whose cells may hold any of the usual ones unquoted.
const noSeparator = '\x1f'

// recordReader feeds the CSV reader a line at a time. It therefore knows which lines a record took, and can
// push them back to parse them in another way.
type recordReader struct {
	source *lineReader
	csv    *csv.Reader
	// width is the number of columns in the header, once that is known.
	width int
	// noQuoting says that a quotation mark is just a character.
	noQuoting bool
	// sawQuoting says that the file has shown that its writer quotes cells.
	sawQuoting bool

	// lines has the lines of the last record, and size is their length in bytes.
	lines []string
	size  int
	// unsent is the part of the last line that the CSV reader has not yet taken.
	unsent string
}

func newRecordReader(source *lineReader, separator rune) *recordReader {
	r := &recordReader{source: source}
	r.csv = csv.NewReader(r)
	r.csv.Comma = separator
	r.csv.FieldsPerRecord = -1
	return r
}

// Read is called by the CSV reader. It never returns more than one line.
func (r *recordReader) Read(p []byte) (int, error) {
	if r.unsent == "" {
		line, err := r.source.readLine()
		if err != nil {
			return 0, err
		}
		r.lines = append(r.lines, line)
		r.size += len(line) + 1
		if r.size > maxRowBytes+1 {
			place := "the row that begins on " + r.place()
			return 0, fmt.Errorf("%w; a quotation mark may be left open", longRowError(place))
		}
		r.unsent = line + "\n"
	}
	n := copy(p, r.unsent)
	r.unsent = r.unsent[n:]
	return n, nil
}

// next returns the next record, which has no cells if its line is blank. openQuote says that a quotation
// mark was taken as a character, although it could have joined several lines into one record.
func (r *recordReader) next() (cells []string, openQuote bool, err error) {
	r.lines = nil
	line, err := r.source.readLine()
	if err != nil {
		return nil, false, err
	}
	r.lines = []string{line}
	if !hasText(line) {
		return nil, false, nil
	}
	if r.noQuoting {
		return r.split(line), false, nil
	}

	cells, err = r.parse(false)
	parseErr, malformed := errors.AsType[*csv.ParseError](err)
	neverClosed := errors.Is(err, errLongRow) && len(r.lines) > 1
	isTSV := r.csv.Comma == '\t'
	switch {
	case (isTSV || r.csv.Comma == noSeparator) && (malformed || neverClosed):
		// Many programs never quote in TSV, or in a single column.
		return r.firstLineAlone(), false, nil
	case isTSV && !r.sawQuoting && r.looksLikeRows() && !slices.ContainsFunc(r.lines, r.isTooWide):
		return r.firstLineAlone(), true, nil
	case malformed:
		cells, err = r.parseLoosely(parseErr.Err)
		return cells, false, err
	case err != nil:
		return nil, false, err
	}
	if !r.sawQuoting {
		r.sawQuoting = slices.ContainsFunc(cells, r.needsQuotes)
	}
	return cells, false, nil
}

// parse reads the last record again from its first line. lazy is as in [csv.Reader.LazyQuotes].
func (r *recordReader) parse(lazy bool) ([]string, error) {
	r.unread()
	r.size = 0
	r.csv.LazyQuotes = lazy
	return r.csv.Read()
}

// parseLoosely tries other readings of a record that strict parsing refused for the given cause.
func (r *recordReader) parseLoosely(cause error) ([]string, error) {
	if errors.Is(cause, csv.ErrBareQuote) {
		lineCount := len(r.lines)
		if cells, err := r.parseTrimmingSpace(); err == nil {
			return cells, nil
		}
		// A mark in the middle of a cell, as in 5" disk, can mean only itself.
		if cells, err := r.parse(true); err == nil && len(r.lines) == lineCount {
			return cells, nil
		}
	}
	const advice = "a cell that holds a quotation mark must be quoted, with the mark doubled"
	return nil, quoteError{fmt.Errorf("%s: %w; %s", r.place(), cause, advice)}
}

// parseTrimmingSpace reads the last record again, allowing a space before a quoted cell, as in 1, "a, b".
func (r *recordReader) parseTrimmingSpace() ([]string, error) {
	usual := r.csv.TrimLeadingSpace
	defer func() { r.csv.TrimLeadingSpace = usual }()
	r.csv.TrimLeadingSpace = true
	return r.parse(false)
}

// firstLineAlone pushes back all but the first line of the last record, and splits that line with no quoting.
func (r *recordReader) firstLineAlone() []string {
	r.source.unread(r.lines[1:]...)
	r.lines = r.lines[:1]
	return r.split(r.lines[0])
}

// unread makes the last record's lines the next to be read.
func (r *recordReader) unread() {
	r.source.unread(r.lines...)
	r.lines = nil
}

// place returns where the last record began.
func (r *recordReader) place() string { return atLine(r.source.lineNumber - len(r.lines) + 1) }

func (r *recordReader) split(line string) []string { return strings.Split(line, string(r.csv.Comma)) }

func (r *recordReader) isTooWide(line string) bool { return len(r.split(line)) > r.width }

func (r *recordReader) needsQuotes(cell string) bool {
	return strings.ContainsAny(cell, "\n\"") || strings.ContainsRune(cell, r.csv.Comma)
}

// looksLikeRows reports whether the last record spans lines that would each be a row if its quotation marks meant
// nothing. A doubled mark rules that out, since only a program that quotes writes one.
func (r *recordReader) looksLikeRows() bool {
	if len(r.lines) < 2 || r.width == 0 || strings.Contains(strings.Join(r.lines, "\n"), `""`) {
		return false
	}
	for i, line := range r.lines {
		cellCount := len(r.split(line))
		isFirstOrLast := i == 0 || i == len(r.lines)-1
		if isFirstOrLast && cellCount < r.width {
			return false
		}
		if hasText(line) && cellCount == 1 && r.width > 1 {
			return false
		}
	}
	return true
}

// quoteError says that one record has misplaced quotation marks.
type quoteError struct{ error }

func isQuoteError(err error) bool { return errors.As(err, new(quoteError)) }
