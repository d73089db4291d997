package dataset

// This file guesses the format of a text whose name does not give it, such as standard input.

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

var errTableOrLines = errors.New("it could be a table with no column text, or a text on each line. For a table, " +
	"name the column with --text, and add --header-row 0 if it has no header; for lines, give --input lines")

// guessFormat chooses a format by the lines that have arrived. It does not wait for more, since a person may
// be typing them.
func (t *Table) guessFormat(source *lineReader) (Format, error) {
	arrived := string(peekBuffered(source.Reader))
	start := strings.TrimLeft(arrived, " \t\n")
	firstLine, rest, _ := strings.Cut(start, "\n")
	compact := strings.Join(strings.Fields(start[:min(len(start), 200)]), "")
	mustBeTable := t.Delimiter != "" || t.HeaderRow != nil || t.layout.header != nil || !t.wantsOnlyText()
	switch {
	case strings.HasPrefix(start, "{") && json.Valid([]byte(firstLine)) && hasText(rest):
		return JSONLines, nil
	case strings.HasPrefix(compact, `{"`), strings.HasPrefix(compact, "[{"), strings.HasPrefix(compact, `["`):
		return JSON, nil
	case strings.HasPrefix(start, fastTextLabel):
		return fastText, nil
	case mustBeTable:
		return CSV, nil
	}

	lines := strings.SplitN(arrived, "\n", 2*maxHeaderLine)
	lines = lines[:max(1, len(lines)-1)] // The last line may be cut short.
	return t.tableOrLines(lines)
}

// tableOrLines returns CSV if one of a file's first lines is a header with the wanted columns, and otherwise Lines.
// Lines that have the shape of a table, but no such header, are an error.
func (t *Table) tableOrLines(lines []string) (Format, error) {
	looksLikeTable := false
	for _, separator := range t.separators() {
		rows := splitRecords(lines, separator)
		for i, row := range rows {
			_, err := t.findColumns(row.cells)
			if !isMissingColumn(err) && isHeader(rows, i) {
				return CSV, nil
			}
		}
		if hasTableShape(rows) {
			looksLikeTable = true
		}
	}
	if looksLikeTable {
		return Lines, errTableOrLines
	}
	return Lines, nil
}

// splitRecords returns the records of some lines, without the blank ones.
func splitRecords(lines []string, separator rune) []candidate {
	source := &lineReader{Reader: bufio.NewReader(new(bytes.Buffer)), pushedBack: lines}
	records := newRecordReader(source, separator)
	var rows []candidate
	for {
		cells, _, err := records.next()
		if isQuoteError(err) {
			cells = records.firstLineAlone()
		} else if err != nil {
			return rows
		}
		if len(cells) > 0 {
			rows = append(rows, candidate{cells: cells, prose: isProse(records.lines[0], separator)})
		}
	}
}

// isHeader reports whether row i, which has a wanted column's name, is a header and not a sentence that happens to
// hold that word. It goes by how many of the rows below fit under it. The less it looks like a header, the more must.
func isHeader(rows []candidate, i int) bool {
	header := rows[i]
	below := rows[i+1:]
	if len(header.cells) == 1 {
		return i == 0 && len(below) > 0
	}

	fitting := 0
	for _, row := range below {
		sameWidth := len(row.cells) == len(header.cells)
		alsoSplit := len(row.cells) > 1 && !header.prose && (i == 0 || !row.prose)
		if sameWidth || alsoSplit {
			fitting++
		}
	}
	switch {
	case header.prose:
		return len(below) > 0 && fitting == len(below)
	case i == 0:
		return 2*fitting >= len(below)
	}
	return 2*fitting > len(below)
}

// hasTableShape reports whether at least two thirds of the rows have the same number of cells, and are not prose.
func hasTableShape(rows []candidate) bool {
	ofWidth := map[int]int{}
	for _, row := range rows {
		if len(row.cells) > 1 && !row.prose {
			ofWidth[len(row.cells)]++
		}
	}
	for _, count := range ofWidth {
		if count > 1 && 3*count >= 2*len(rows) {
			return true
		}
	}
	return false
}
