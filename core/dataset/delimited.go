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

// record is a line's cells, or those of several lines where a quoted cell spans them.
type record struct {
	line  int
	cells []string
}

func newCSV(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

// readDelimited takes as the header the first line that has the columns, under any usual separator.
func readDelimited(text string, l layout) ([]row, error) {
	columns := l.columns
	if l.header != nil {
		at, err := positions(l.header, columns)
		if err != nil {
			return nil, err
		}
		return readBody(text, map[bool]rune{true: '\t', false: ','}[l.plain], l.plain, 0, l.header, at)
	}
	var widest []string
	rest := text
	for number := 1; number <= headerLines && rest != ""; number++ {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		for _, separator := range ",\t;|" {
			header, _ := newCSV(line, separator).Read()
			if at, err := positions(header, columns); err == nil {
				return readBody(rest, separator, l.plain, number, header, at)
			}
			if len(header) > len(widest) && (len(widest) < 2 || number == 1) {
				widest = header
			}
		}
	}
	if widest == nil {
		return nil, errors.New("the file is empty")
	}
	_, err := positions(widest, columns)
	return nil, err
}

func readBody(text string, separator rune, plain bool, above int, header []string, at []int) ([]row, error) {
	records, err := quoted(text, separator)
	if (err != nil || plain) && separator == '\t' {
		records, err = unquoted(text), nil // a quotation mark is then just a character
	}
	if fault, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, fmt.Errorf("%s: %w; a cell that holds a quotation mark must be quoted, with the mark doubled", atLine(above+fault.StartLine), fault.Err)
	}
	filled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
	var rows []row
	for _, r := range records {
		if !slices.ContainsFunc(r.cells, filled) {
			continue
		}
		out := row{place: atLine(above + r.line)}
		if len(r.cells) <= slices.Max(at) || slices.ContainsFunc(r.cells[min(len(header), len(r.cells)):], filled) {
			return nil, fmt.Errorf("%s has %d cells, and the header has %d; a cell that holds %q must be quoted", out.place, len(r.cells), len(header), separator)
		}
		for _, i := range at {
			out.cells = append(out.cells, r.cells[i])
		}
		rows = append(rows, out)
	}
	return rows, err
}

func quoted(text string, separator rune) (records []record, _ error) {
	for r := newCSV(text, separator); ; {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := r.FieldPos(0)
		records = append(records, record{line, cells})
	}
}

func unquoted(text string) (records []record) {
	for line := range strings.SplitSeq(text, "\n") {
		records = append(records, record{len(records) + 1, strings.Split(line, "\t")})
	}
	return records
}
