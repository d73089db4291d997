package dataset

// This file reads CSV and TSV.

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// separators returns those that the file may have, the likeliest first.
func (t *Table) separators() []rune {
	if separator, err := t.separator(); err == nil && separator != 0 {
		return []rune{separator}
	}
	if t.Format == TSV {
		return []rune("\t,;|")
	}
	return []rune(",\t;|")
}

func isProse(line string, separator rune) bool {
	_, after, _ := strings.Cut(line, string(separator))
	return separator != '\t' && strings.HasPrefix(after, " ")
}

// peek returns the next record under a separator, and leaves it to be read. One whose quotation marks
// are at fault is no header, so it counts as a single cell.
func peek(source *text, separator rune) (candidate, error) {
	r := newRecords(source, separator)
	c := candidate{number: source.number + 1}
	cells, _, err := r.next()
	if errors.As(err, new(quoteError)) {
		cells = r.firstLineAlone()[:1]
	} else if err != nil {
		return c, err
	}
	c.cells = cells
	c.prose = isProse(r.taken[0], separator)
	r.putBack()
	return c, nil
}

// findHeader returns the separator, and leaves the header as the next record. That is the row that was
// named, or else the first that has the columns.
func (t *Table) findHeader(source *text) (rune, candidate, error) {
	above := map[rune][]candidate{}
	var widest []candidate
	for source.number < headerLines || t.HeaderRow != nil {
		named := t.HeaderRow == nil || source.number+1 == *t.HeaderRow
		var best candidate
		for _, separator := range t.separators() {
			c, err := peek(source, separator)
			if errors.Is(err, io.EOF) {
				return 0, c, t.noHeader(widest)
			}
			if err == nil && named {
				if _, err = t.find(c.cells); err == nil {
					return separator, c, t.acceptHeader(c, above[separator])
				}
			}
			if err != nil && !isMissingColumn(err) {
				return 0, c, err
			}
			above[separator] = append(above[separator], c)
			if len(c.cells) > len(best.cells) {
				best = c
			}
		}
		if t.HeaderRow != nil && named {
			return 0, best, t.missing(best.cells, "That is the row that was named as the header")
		}
		widest = append(widest, best)
		_, _ = source.line() // it has just been read
	}
	return 0, candidate{}, t.noHeader(widest)
}

// findSeparator is for a table with no header. Its first row must have only one of the usual separators.
func (t *Table) findSeparator(source *text) (rune, error) {
	err := source.eachLine(func(line string) error {
		if filled(line) {
			source.unread(line)
			return errStopped
		}
		t.Blank++
		return nil
	})
	if !errors.Is(err, errStopped) {
		return 0, cmp.Or(err, errEmpty)
	}
	var found []rune
	width := 1
	onlyProse := false
	for _, separator := range t.separators() {
		c, err := peek(source, separator)
		if err != nil {
			return 0, err
		}
		switch {
		case len(c.cells) < 2:
		case separator == '\t': // no sentence has one, so it settles the matter
			t.Header = t.numbered(len(c.cells))
			return separator, nil
		case len(found) == 0 || (onlyProse && !c.prose):
			found = []rune{separator}
			width = len(c.cells)
			onlyProse = c.prose
		case !c.prose:
			found = append(found, separator)
		}
	}
	if len(found) > 1 {
		return 0, fmt.Errorf("its first row could be split at %q or at %q; "+
			"choose with --delimiter (delimiter in a spec)", found[0], found[1])
	}
	t.Header = t.numbered(width)
	return append(found, noSeparator)[0], nil
}

// openRecords finds the header, and returns the records that follow it.
func (t *Table) openRecords(source *text) (*records, error) {
	if t.layout.header != nil {
		t.Header = t.layout.header
		if t.layout.plain {
			return newRecords(source, '\t'), nil
		}
		return newRecords(source, ','), nil
	}
	if t.headless() {
		separator, err := t.findSeparator(source)
		return newRecords(source, separator), err
	}
	separator, header, err := t.findHeader(source)
	if err != nil {
		return nil, err
	}
	if len(header.cells) == 1 {
		separator = noSeparator
	}
	r := newRecords(source, separator)
	// Where the header has a space after its separators, that space is no part of any cell.
	r.csv.TrimLeadingSpace = header.prose
	t.Header, _, err = r.next()
	if err == nil && strings.HasPrefix(r.taken[0], `"`) {
		r.quoting = true
		t.allowRowNames(r)
	}
	return r, err
}

// allowRowNames adds a first column for R's write.table, which quotes every name and leaves the names
// of the rows without a heading.
func (t *Table) allowRowNames(r *records) {
	cells, _, err := r.next()
	if err == nil && len(cells) == len(t.Header)+1 && filled(cells[len(t.Header)]) &&
		strings.HasPrefix(r.taken[0], `"`+cells[0]+`"`) && strings.Contains(r.taken[0], string(r.csv.Comma)+`"`) {
		t.Header = append([]string{""}, t.Header...)
		t.note("its rows have one more cell than its header, and the first was taken as the row's name")
	}
	r.putBack()
}

func (t *Table) readDelimited(source *text) error {
	r, err := t.openRecords(source)
	if err != nil {
		return err
	}
	at, err := t.find(t.Header)
	if err != nil {
		return err
	}
	r.width = len(t.Header)
	r.literal = t.layout.plain
	for {
		cells, openQuote, err := r.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch {
		case slices.ContainsFunc(cells[min(r.width, len(cells)):], filled):
			return fmt.Errorf("%s has %d cells, and the header has %d; a cell that holds %q must be quoted",
				r.place(), len(cells), r.width, r.csv.Comma)
		case openQuote:
			t.count("rows whose opening quotation mark was read as a character", r.place())
		case r.looksLikeRows():
			t.count("rows that span several lines, each of which could be a row", r.place())
		case len(cells) < r.width && slices.ContainsFunc(cells, filled):
			t.count("rows with fewer cells than the header", r.place())
		}
		if err := t.emitCells(r.place(), cells, at); err != nil {
			return err
		}
	}
}
