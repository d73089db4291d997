package dataset

// This file reads rows of JSON that come one after another: on lines, or in a list.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/transform"
)

const (
	// maxPendingRows and maxPendingBytes bound the first rows that may all lack a wanted column.
	// Past either, the whole file is taken to lack it.
	maxPendingRows  = 100_000
	maxPendingBytes = 64 * maxRowBytes
	// maxObjectBytes bounds a file that is one object, since that is held in memory several times over.
	maxObjectBytes = 256 << 20
)

var errLargeObject = fmt.Errorf("it is one JSON object of more than the limit of %d MB; save its rows as JSON Lines",
	maxObjectBytes>>20)

// jsonReader emits rows whose keys may differ. A row that lacks a wanted column has an empty value there.
type jsonReader struct {
	*Table
	// columns is the first set of wanted columns that some row has had in full.
	columns []string
	// pending holds the rows until columns is known, and pendingBytes is their size.
	pending      []Row
	pendingBytes int
}

func (t *Table) readJSON(source *lineReader) error {
	j := &jsonReader{Table: t}
	read := j.readDocument
	if t.Format == JSONLines {
		read = j.readJSONLines
	}
	if err := read(source); err != nil {
		return err
	}
	return j.flush()
}

func (j *jsonReader) readJSONLines(source *lineReader) error {
	return source.eachLine(func(line string) error {
		place := atLine(source.lineNumber)
		line, _, _ = transform.String(new(finiteJSON), strings.TrimSpace(line))
		if line == "" {
			j.Blank++
			return nil
		}
		if strings.HasPrefix(line, "[") {
			return fmt.Errorf("%s is not one JSON object, but begins a list; "+
				"a file that is one list needs the extension .json", place)
		}
		var value json.RawMessage
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			return fmt.Errorf("%s is not one JSON object: %w", place, err)
		}
		return j.addValue(place, value)
	})
}

// readDocument reads a list of rows, rows one after another, or one object that holds the rows.
func (j *jsonReader) readDocument(source *lineReader) error {
	inList := isList(bytes.TrimSpace(peekBuffered(source.Reader)))
	standard := transform.NewReader(source, new(finiteJSON))
	limited := &limitedReader{Reader: standard, left: maxObjectBytes, err: errLargeObject}
	decoder := json.NewDecoder(limited)
	if inList {
		_, _ = decoder.Token() // This is the opening bracket.
	}

	rows := 0
	for decoder.More() {
		rows++
		place := atRow(rows)
		mayBeWholeFile := !inList && rows == 1
		if !mayBeWholeFile {
			// A decoder reads ahead, so this is loose. addValue checks the exact limit.
			limited.left = 2 * maxRowBytes
			limited.err = longRowError(place)
		}
		var value json.RawMessage
		err := decoder.Decode(&value)
		if err != nil {
			return jsonError(err, rows)
		}
		if mayBeWholeFile && isObject(value) && !decoder.More() {
			err = j.readObject(value)
		} else {
			err = j.addValue(place, value)
		}
		if err != nil {
			return err
		}
	}
	return checkDocumentEnd(decoder, inList, rows)
}

// checkDocumentEnd checks that nothing follows the rows, except for a list's closing bracket.
func checkDocumentEnd(decoder *json.Decoder, inList bool, rows int) error {
	if inList {
		if _, err := decoder.Token(); err != nil {
			return jsonError(err, rows)
		}
	}
	_, err := decoder.Token()
	switch {
	case err == nil:
		return fmt.Errorf("more follows the end of the JSON, after row %d", rows)
	case !errors.Is(err, io.EOF):
		return jsonError(err, rows)
	case rows == 0 && !inList:
		return errEmpty
	}
	return nil
}

// jsonError adds the row to an error of the decoder. An error of the stream under it is returned as it is.
func jsonError(err error, row int) error {
	if errors.As(err, new(*json.SyntaxError)) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("the JSON is damaged or cut short, near row %d: %s", max(1, row), err.Error())
	}
	return err
}

// addValue adds a row that is an object. Where only a text is wanted, it may also be a string.
func (j *jsonReader) addValue(place string, value json.RawMessage) error {
	switch {
	case len(value) > maxRowBytes:
		return longRowError(place)
	case isObject(value):
		return j.add(rowOf(place, members(value)))
	case value[0] == '"' && j.wantsOnlyText():
		return j.add(rowOf(place, []member{{"text", value}}))
	}
	return errors.New(place + " is not one JSON object")
}

// add emits a row, or holds it back if no row has yet had the wanted columns.
func (j *jsonReader) add(row Row) error {
	j.pending = append(j.pending, row)
	if j.columns == nil {
		j.columns, _ = j.findJSONColumns(row)
		j.pendingBytes += row.size()
	}
	if j.columns == nil && len(j.pending) < maxPendingRows && j.pendingBytes < maxPendingBytes {
		return nil
	}
	return j.flush()
}

// flush emits the pending rows, or fails if none of them has the wanted columns.
func (j *jsonReader) flush() error {
	rows := j.pending
	j.pending = nil
	if j.columns == nil && len(rows) > 0 {
		return j.noColumnsError(rows)
	}
	for _, row := range rows {
		for _, column := range j.columns {
			cell, err := lookUp(row, column)
			if err != nil && !isMissingColumn(err) {
				return fmt.Errorf("%s: %w", row.Place, err)
			}
			if err := row.addWanted(column, cell); err != nil {
				return err
			}
		}
		if err := j.emit(row); err != nil {
			return err
		}
	}
	return nil
}

// noColumnsError says which column the widest of some rows lacks.
func (j *jsonReader) noColumnsError(rows []Row) error {
	widest := slices.MaxFunc(rows, func(a, b Row) int { return len(a.Names) - len(b.Names) })
	_, err := j.findJSONColumns(widest)
	missing, ok := errors.AsType[*MissingColumnError](err)
	if ok && slices.ContainsFunc(widest.Cells, Cell.isNested) {
		missing.Advice = "Name a value within one of them with dots, as in data.text"
	}
	return err
}

// findJSONColumns returns the first set in Columns that a row has. Unlike [Table.findColumns], it follows dotted
// names into nested values.
func (t *Table) findJSONColumns(row Row) ([]string, error) {
	var firstErr error
	for _, columns := range t.Columns {
		err := row.checkColumns(columns)
		if err == nil {
			return columns, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}

func (r Row) checkColumns(columns []string) error {
	for _, column := range columns {
		if _, err := lookUp(r, column); err != nil {
			return err
		}
	}
	return nil
}
