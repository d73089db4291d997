package dataset

// This file reads CSV and TSV. It finds the separator and the header together, by trying each separator on each line.

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

func (t *Table) readDelimited(source *lineReader) error {
	records, err := t.readHeader(source)
	if err != nil {
		return err
	}
	wanted, err := t.findColumns(t.Header)
	if err != nil {
		return err
	}
	width := len(t.Header)
	records.width = width
	records.noQuoting = t.layout.noQuoting

	for {
		cells, openQuote, err := records.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		place := records.place()
		switch {
		case len(cells) > width && slices.ContainsFunc(cells[width:], hasText):
			return fmt.Errorf("%s has %d cells, and the header has %d; a cell that holds %q must be quoted",
				place, len(cells), width, records.csv.Comma)
		case openQuote:
			t.noteRow("rows whose opening quotation mark was read as a character", place)
		case records.looksLikeRows():
			t.noteRow("rows that span several lines, each of which could be a row", place)
		case len(cells) < width && slices.ContainsFunc(cells, hasText):
			t.noteRow("rows with fewer cells than the header", place)
		}
		if err := t.emitTexts(place, cells, wanted); err != nil {
			return err
		}
	}
}

// readHeader sets the table's Header, and returns a reader of the records that follow it.
func (t *Table) readHeader(source *lineReader) (*recordReader, error) {
	if t.layout.header != nil {
		t.Header = t.layout.header
		if t.layout.noQuoting {
			return newRecordReader(source, '\t'), nil
		}
		return newRecordReader(source, ','), nil
	}
	if t.hasNoHeader() {
		separator, width, err := t.findSeparator(source)
		if err != nil {
			return nil, err
		}
		t.Header = t.numberedHeader(width)
		return newRecordReader(source, separator), nil
	}

	separator, header, err := t.findHeader(source)
	if err != nil {
		return nil, err
	}
	if len(header.cells) == 1 {
		separator = noSeparator
	}
	records := newRecordReader(source, separator)
	// Where the header has a space after its separators, that space is no part of any cell.
	records.csv.TrimLeadingSpace = header.prose
	t.Header, _, err = records.next()
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(records.lines[0], `"`) {
		records.sawQuoting = true
		t.allowRowNames(records)
	}
	return records, nil
}

// separators returns the separators that the file may have, the likeliest first.
func (t *Table) separators() []rune {
	if separator, err := t.separator(); err == nil && separator != 0 {
		return []rune{separator}
	}
	if t.Format == TSV {
		return []rune("\t,;|")
	}
	return []rune(",\t;|")
}

// findHeader finds the row that the user named as the header, or else the first that has the wanted columns.
// It leaves that row as the next to be read.
func (t *Table) findHeader(source *lineReader) (separator rune, header candidate, err error) {
	// above has the lines so far as each separator splits them, and widest has each line's widest split.
	above := map[rune][]candidate{}
	var widest []candidate
	for source.lineNumber < maxHeaderLine || t.HeaderRow != nil {
		isNamed := t.HeaderRow != nil && source.lineNumber+1 == *t.HeaderRow
		var widestSplit candidate
		for _, separator := range t.separators() {
			row, err := peekRecord(source, separator)
			if errors.Is(err, io.EOF) {
				return 0, candidate{}, t.noHeaderError(widest)
			}
			if err != nil {
				return 0, candidate{}, err
			}
			if isNamed || t.HeaderRow == nil {
				_, err := t.findColumns(row.cells)
				if err == nil {
					return separator, row, t.acceptHeader(row, above[separator])
				}
				if !isMissingColumn(err) {
					return 0, candidate{}, err
				}
			}
			above[separator] = append(above[separator], row)
			if len(row.cells) > len(widestSplit.cells) {
				widestSplit = row
			}
		}
		if isNamed {
			const advice = "That is the row that was named as the header"
			return 0, candidate{}, t.missingColumnError(widestSplit.cells, advice)
		}
		widest = append(widest, widestSplit)
		_, _ = source.readLine() // It cannot fail, since the line was pushed back.
	}
	return 0, candidate{}, t.noHeaderError(widest)
}

// findSeparator returns the separator and the width of a table with no header. It goes by the first row, which must
// have only one of the usual separators. One that is followed by a space counts only if there is no other.
func (t *Table) findSeparator(source *lineReader) (separator rune, width int, err error) {
	if err := t.skipBlankLines(source); err != nil {
		return 0, 0, err
	}
	var found []rune
	onlyProse := false
	for _, separator := range t.separators() {
		row, err := peekRecord(source, separator)
		if err != nil {
			return 0, 0, err
		}
		if len(row.cells) < 2 {
			continue
		}
		switch {
		case separator == '\t': // No sentence has a tab, so it must be the separator.
			return separator, len(row.cells), nil
		case len(found) == 0 || (onlyProse && !row.prose):
			found = []rune{separator}
			width = len(row.cells)
			onlyProse = row.prose
		case !row.prose:
			found = append(found, separator)
		}
	}

	switch len(found) {
	case 0:
		return noSeparator, 1, nil
	case 1:
		return found[0], width, nil
	}
	return 0, 0, fmt.Errorf("its first row could be split at %q or at %q; "+
		"choose with --delimiter (delimiter in a spec)", found[0], found[1])
}

func (t *Table) skipBlankLines(source *lineReader) error {
	for {
		line, err := source.readLine()
		if errors.Is(err, io.EOF) {
			return errEmpty
		}
		if err != nil {
			return err
		}
		if hasText(line) {
			source.unread(line)
			return nil
		}
		t.Blank++
	}
}

// peekRecord returns the next record as a separator splits it, and leaves it to be read.
// A record with misplaced quotation marks is no header, so it counts as a single cell.
func peekRecord(source *lineReader, separator rune) (candidate, error) {
	number := source.lineNumber + 1
	records := newRecordReader(source, separator)
	cells, _, err := records.next()
	if isQuoteError(err) {
		cells = records.firstLineAlone()[:1]
	} else if err != nil {
		return candidate{}, err
	}
	row := candidate{number: number, cells: cells, prose: isProse(records.lines[0], separator)}
	records.unread()
	return row, nil
}

// isProse reports whether a line's first separator is followed by a space, as a comma is in a sentence.
func isProse(line string, separator rune) bool {
	_, after, _ := strings.Cut(line, string(separator))
	return separator != '\t' && strings.HasPrefix(after, " ")
}

// allowRowNames adds a first column for the output of R's write.table. That quotes every text, and begins each row
// with a name that has no heading.
func (t *Table) allowRowNames(records *recordReader) {
	cells, _, err := records.next()
	defer records.unread()
	if err != nil || len(cells) != len(t.Header)+1 || !hasText(cells[len(cells)-1]) {
		return
	}
	line := records.lines[0]
	nameIsQuoted := strings.HasPrefix(line, `"`+cells[0]+`"`)
	anotherIsQuoted := strings.Contains(line, string(records.csv.Comma)+`"`)
	if nameIsQuoted && anotherIsQuoted {
		t.Header = append([]string{""}, t.Header...)
		t.addNote("its rows have one more cell than its header, and the first was taken as the row's name")
	}
}
