package dataset

// This file reads plain lines, and tells them from a table where the file's name does not.

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// fastTextLabel begins each line in fastText's format.
const fastTextLabel = "__label__"

var errTableOrLines = errors.New("it could be a table with no column text, or a text on each line. For a table, " +
	"name the column with --text, and add --header-row 0 if it has no header; for lines, give --input lines")

func (t *Table) wantsOnlyText() bool {
	return slices.ContainsFunc(t.Columns, func(columns []string) bool {
		return slices.Equal(columns, []string{"text"})
	})
}

// guess chooses a format by the lines that have arrived. It does not wait for more, since a person may
// be typing them.
func (t *Table) guess(source *text) (Format, error) {
	arrived := string(head(source.Reader))
	lines := strings.SplitN(arrived, "\n", 2*headerLines)
	lines = lines[:max(1, len(lines)-1)] // the last may be cut short
	start := strings.TrimLeft(arrived, " \t\n")
	first, rest, _ := strings.Cut(start, "\n")
	switch compact := strings.Join(strings.Fields(start[:min(len(start), 200)]), ""); {
	case strings.HasPrefix(start, "{") && json.Valid([]byte(first)) && filled(rest):
		return JSONLines, nil
	case strings.HasPrefix(compact, `{"`), strings.HasPrefix(compact, "[{"), strings.HasPrefix(compact, `["`):
		return JSON, nil
	case strings.HasPrefix(start, fastTextLabel):
		return fastText, nil
	case t.Options != (Options{Encoding: t.Encoding}) || t.layout.header != nil || !t.wantsOnlyText():
		return CSV, nil
	}
	return t.tableOrLines(lines)
}

// tableOrLines takes some first lines for a table if one of them is a header with the columns. If they
// only have a table's shape, it is an error.
func (t *Table) tableOrLines(lines []string) (Format, error) {
	format := Lines
	var doubt error
	for _, separator := range t.separators() {
		rows := splitLines(lines, separator)
		for i, row := range rows {
			if _, err := t.find(row.cells); isMissingColumn(err) || !isHeader(rows, i) {
				continue
			}
			format = CSV
		}
		if hasTableShape(rows) {
			doubt = errTableOrLines
		}
	}
	if format == CSV {
		return CSV, nil
	}
	return Lines, doubt
}

// splitLines returns the records of some lines, without the blank ones.
func splitLines(lines []string, separator rune) (rows []candidate) {
	source := &text{Reader: bufio.NewReader(new(bytes.Buffer)), back: lines}
	for r := newRecords(source, separator); ; {
		cells, _, err := r.next()
		if errors.As(err, new(quoteError)) {
			cells = r.firstLineAlone()
		} else if err != nil {
			return rows
		}
		if len(cells) > 0 {
			rows = append(rows, candidate{cells: cells, prose: isProse(r.taken[0], separator)})
		}
	}
}

// isHeader reports whether a row that has a column's name is more than a line that happens to.
func isHeader(rows []candidate, i int) bool {
	width := len(rows[i].cells)
	if width == 1 {
		return i == 0 && len(rows) > 1
	}
	below := rows[i+1:]
	alike := 0
	for _, row := range below {
		if len(row.cells) == width || (len(row.cells) > 1 && !rows[i].prose && (i == 0 || !row.prose)) {
			alike++
		}
	}
	switch {
	case rows[i].prose:
		return len(below) > 0 && alike == len(below)
	case i == 0:
		return 2*alike >= len(below)
	}
	return len(below) > 0 && 2*alike > len(below)
}

// hasTableShape reports whether most rows have the same number of cells, split at separators that no
// sentence would have.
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

// readLines reads a text from each line. If that format was guessed, perhaps from the one line that had
// come down a pipe, the guess is made again once more have.
func (t *Table) readLines(source *text, guessed bool) error {
	t.Header = []string{"text"}
	at, err := t.find(t.Header)
	if err != nil {
		return err
	}
	var first []string
	guessAgain := func() error {
		if format, err := t.tableOrLines(first); guessed && (format != Lines || err != nil) {
			return errTableOrLines
		}
		return nil
	}
	err = source.eachLine(func(line string) error {
		if source.number <= headerLines {
			first = append(first, line)
		} else if source.number == headerLines+1 && guessAgain() != nil {
			return errTableOrLines
		}
		return t.emitCells(atLine(source.number), []string{line}, at)
	})
	if err == nil && source.number <= headerLines {
		return guessAgain()
	}
	return err
}

// readFastText reads lines such as "__label__billing I was charged twice".
func (t *Table) readFastText(source *text) error {
	t.Header = []string{"label", "text"}
	at, err := t.find(t.Header)
	if err != nil {
		return err
	}
	return source.eachLine(func(line string) error {
		cells := []string{"", line}
		if rest, labelled := strings.CutPrefix(line, fastTextLabel); labelled {
			end := strings.IndexAny(rest+" ", " \t")
			cells = []string{rest[:end], strings.TrimSpace(rest[end:])}
		}
		if strings.HasPrefix(cells[1], fastTextLabel) {
			return errors.New(atLine(source.number) + " has several labels, and a text may have only one")
		}
		return t.emitCells(atLine(source.number), cells, at)
	})
}
