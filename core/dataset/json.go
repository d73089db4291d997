package dataset

// This file reads rows of JSON that come one after another: on lines, or in a list.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/transform"
)

// mostHeldRows bounds the first rows that may all lack a column before the file is taken to lack it.
const mostHeldRows = 100_000

// maxObjectBytes bounds a file that is one object, since that is held in memory several times over.
const maxObjectBytes = 256 << 20

var errLargeObject = fmt.Errorf("it is one JSON object of more than the limit of %d MB; save its rows as JSON Lines",
	maxObjectBytes>>20)

// jsonRows passes on rows whose keys may differ. A row that lacks a column has an empty cell there.
type jsonRows struct {
	*Table
	// columns is the set that some row has had. Until one has, rows are held.
	columns   []string
	held      []Row
	heldBytes int
}

// member is a key of an object, with its value.
type member struct {
	name  string
	value json.RawMessage
}

// members returns those of valid JSON in order. A list's are named by their positions, and other values have none.
func members(value json.RawMessage) (out []member) {
	d := json.NewDecoder(bytes.NewReader(value))
	opening, _ := d.Token()
	for i := 0; d.More(); i++ {
		m := member{name: strconv.Itoa(i)}
		if opening == json.Delim('{') {
			key, _ := d.Token()
			m.name = fmt.Sprint(key)
		}
		if d.Decode(&m.value) != nil {
			break
		}
		out = append(out, m)
	}
	return out
}

func isObject(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte("{")) }
func isList(value json.RawMessage) bool   { return bytes.HasPrefix(value, []byte("[")) }

func jsonCell(value json.RawMessage) (cell Cell) {
	if json.Unmarshal(value, &cell.Text) == nil && value[0] == '"' {
		return cell
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // the decoder has checked it
	if compact.String() == "null" {
		return Cell{JSON: compact.Bytes()}
	}
	return Cell{Text: compact.String(), JSON: compact.Bytes()}
}

func rowOf(place string, all []member) Row {
	row := Row{Place: place}
	for _, m := range all {
		row.Names = append(row.Names, m.name)
		row.Cells = append(row.Cells, jsonCell(m.value))
	}
	return row
}

// lookUp returns a row's cell by its key, or by a dotted name such as data.text or answers.0.
func lookUp(row Row, column string) (Cell, error) {
	at, err := positions(row.Names, []string{column})
	if err == nil {
		return row.Cells[at[0]], nil
	}
	for i, name := range row.Names {
		rest, within := strings.CutPrefix(column, name+".")
		if within && row.Cells[i].JSON != nil {
			if cell, err := lookUp(rowOf("", members(row.Cells[i].JSON)), rest); err == nil {
				return cell, nil
			}
		}
	}
	return Cell{}, err
}

// columnsOf returns the first set of columns that a row has.
func (t *Table) columnsOf(row Row) (_ []string, first error) {
	for _, columns := range t.Columns {
		var err error
		for _, column := range columns {
			_, missing := lookUp(row, column)
			err = cmp.Or(err, missing)
		}
		if err == nil {
			return columns, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

// addValue adds an object or, where only a text is wanted, a string.
func (j *jsonRows) addValue(place string, value json.RawMessage) error {
	switch {
	case len(value) > maxRowBytes:
		return fmt.Errorf("%s %w", place, errLongRow)
	case isObject(value):
		return j.add(rowOf(place, members(value)))
	case value[0] == '"' && j.wantsOnlyText():
		return j.add(rowOf(place, []member{{"text", value}}))
	}
	return errors.New(place + " is not one JSON object")
}

func (j *jsonRows) add(row Row) error {
	j.held = append(j.held, row)
	if j.columns == nil {
		j.columns, _ = j.columnsOf(row)
		j.heldBytes += row.size()
	}
	if j.columns == nil && len(j.held) < mostHeldRows && j.heldBytes < 64*maxRowBytes {
		return nil
	}
	return j.flush()
}

// flush passes on the rows that are held, or fails if none of them has the columns.
func (j *jsonRows) flush() error {
	rows := j.held
	j.held = nil
	if j.columns == nil && len(rows) > 0 {
		widest := slices.MaxFunc(rows, func(a, b Row) int { return len(a.Names) - len(b.Names) })
		_, err := j.columnsOf(widest)
		if fault, ok := errors.AsType[*MissingColumnError](err); ok && slices.ContainsFunc(widest.Cells, Cell.nested) {
			fault.Advice = "Name a value within one of them with dots, as in data.text"
		}
		return err
	}
	for _, row := range rows {
		for _, column := range j.columns {
			cell, err := lookUp(row, column)
			if err != nil && !isMissingColumn(err) {
				return fmt.Errorf("%s: %w", row.Place, err)
			}
			if err := row.want(column, cell); err != nil {
				return err
			}
		}
		if err := j.emit(row); err != nil {
			return err
		}
	}
	return nil
}

func (j *jsonRows) readLines(source *text) error {
	return source.eachLine(func(line string) error {
		place := atLine(source.number)
		line, _, _ = transform.String(new(finiteJSON), strings.TrimSpace(line))
		switch {
		case line == "":
			j.Blank++
			return nil
		case strings.HasPrefix(line, "["):
			return fmt.Errorf("%s is not one JSON object, but begins a list; a file that is one list needs the "+
				"extension .json", place)
		}
		var value json.RawMessage
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			return fmt.Errorf("%s is not one JSON object: %w", place, err)
		}
		return j.addValue(place, value)
	})
}

// readDocument takes a list of rows, rows one after another, or one object that holds the rows.
func (j *jsonRows) readDocument(source *text) error {
	inList := isList(bytes.TrimSpace(head(source.Reader)))
	limited := &bounded{transform.NewReader(source, new(finiteJSON)), maxObjectBytes, errLargeObject}
	d := json.NewDecoder(limited)
	if inList {
		_, _ = d.Token() // the bracket has been seen
	}
	number := 0
	for d.More() {
		number++
		place := fmt.Sprint("row ", number)
		if inList || number > 1 {
			// A decoder reads ahead, so the exact limit is checked later.
			limited.left = 2 * maxRowBytes
			limited.err = fmt.Errorf("%s %w", place, errLongRow)
		}
		var value json.RawMessage
		if err := d.Decode(&value); err != nil {
			return jsonFault(err, number)
		}
		if !inList && number == 1 && isObject(value) && !d.More() {
			if err := j.readHolder(value); err != nil {
				return err
			}
		} else if err := j.addValue(place, value); err != nil {
			return err
		}
	}
	if inList {
		if _, err := d.Token(); err != nil {
			return jsonFault(err, number)
		}
	}
	switch _, err := d.Token(); {
	case err == nil:
		return fmt.Errorf("more follows the end of the JSON, after row %d", number)
	case !errors.Is(err, io.EOF):
		return jsonFault(err, number)
	case number == 0 && !inList:
		return errEmpty
	}
	return nil
}

func jsonFault(err error, row int) error {
	if errors.As(err, new(*json.SyntaxError)) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("the JSON is damaged or cut short, near row %d: %s", max(1, row), err.Error())
	}
	return err
}

// finiteJSON makes valid JSON of the numbers that Python writes outside the standard.
type finiteJSON struct{ inString, escaped bool }

var nonFinite = [][2]string{{"NaN", "null"}, {"Infinity", `"Infinity"`}, {"-Infinity", `"-Infinity"`}}

func (f *finiteJSON) Reset() { *f = finiteJSON{} }

func (f *finiteJSON) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	const longest = len(`"-Infinity"`)
	for read < len(src) {
		if len(dst)-written < longest {
			return written, read, transform.ErrShortDst
		}
		c := src[read]
		size := 1
		dst[written] = c
		for i := 0; i < len(nonFinite) && !f.inString && (c == 'N' || c == 'I' || c == '-'); i++ {
			word := nonFinite[i][0]
			if c != word[0] {
				continue
			}
			rest := string(src[read:min(len(src), read+len(word))])
			if rest == word {
				size = len(word)
				written += copy(dst[written:], nonFinite[i][1]) - 1
			} else if !atEOF && strings.HasPrefix(word, rest) {
				return written, read, transform.ErrShortSrc
			}
		}
		if c == '"' && !f.escaped {
			f.inString = !f.inString
		}
		f.escaped = f.inString && c == '\\' && !f.escaped
		written++
		read += size
	}
	return written, read, nil
}
