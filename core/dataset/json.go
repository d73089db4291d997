package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

func (t *Table) readJSONLines(text *text) error {
	for line, err := range text.lines() {
		if err != nil {
			return err
		} else if !filled(line) {
			continue
		}
		place := atLine(text.number)
		if strings.HasPrefix(strings.TrimSpace(line), "[") {
			return fmt.Errorf("%s is not one JSON object, but begins a list; a file that is one list needs the extension .json", place)
		} else if err := json.Unmarshal([]byte(line), new(json.RawMessage)); err != nil {
			return fmt.Errorf("%s is not one JSON object: %w", place, err)
		}
		if err := t.emitValue(json.NewDecoder(strings.NewReader(line)), place); err != nil {
			return err
		}
	}
	return nil
}

// jsonRows reads a JSON file's rows as they come.
type jsonRows struct {
	*Table
	*json.Decoder
	source *bounded
	rows   int
}

// readJSON takes a list of rows, rows one after another, or an object that holds rows or lists of them.
func (t *Table) readJSON(text *text) error {
	var seen bytes.Buffer
	first := json.NewDecoder(io.TeeReader(io.LimitReader(text, maxRowBytes), &seen))
	_, notRow := t.value(first, "")
	isList := bytes.HasPrefix(bytes.TrimSpace(seen.Bytes()), []byte("["))

	j := &jsonRows{Table: t, source: &bounded{io.MultiReader(&seen, text), 2 * maxRowBytes, errLongRow}}
	j.Decoder = json.NewDecoder(j.source)
	var err error
	if notRow == nil {
		err = j.each()
	} else if _, err = j.Token(); errors.Is(err, io.EOF) {
		return errors.New("the file is empty")
	} else if err == nil && isList {
		err = j.list()
	} else if err == nil {
		if err = j.holder(); err == nil && j.rows == 0 {
			return fmt.Errorf("it holds no list of objects, one for each row, and is not a row itself: %w", notRow)
		}
	}
	if err == nil {
		if _, err = j.Token(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			return fmt.Errorf("more follows the end of the JSON, after row %d", j.rows)
		}
	}
	if errors.As(err, new(*json.SyntaxError)) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("the JSON is damaged or cut short, near row %d: %s", max(1, j.rows), err.Error())
	}
	return err
}

// place counts a row, and allows for its size. A decoder reads ahead, so the exact limit is checked later.
func (j *jsonRows) place() string {
	j.rows, j.source.left = j.rows+1, 2*maxRowBytes
	return fmt.Sprint("row ", j.rows)
}

func (j *jsonRows) each() error {
	for j.More() {
		if err := j.emitValue(j.Decoder, j.place()); err != nil {
			return err
		}
	}
	return nil
}

// list reads on from the bracket that opens a list of rows.
func (j *jsonRows) list() error {
	err := j.each()
	if err == nil {
		_, err = j.Token()
	}
	return err
}

// holder reads on from the brace that opens an object, such as {"rows": [...]} or {"0": {...}, "1": {...}}.
// It passes over other members, unless they stand among rows.
func (j *jsonRows) holder() error {
	var passed error
	for keyed := false; j.More(); {
		key, err := j.Token()
		if err != nil {
			return err
		}
		opening, err := j.Token()
		switch j.source.left = 2 * maxRowBytes; {
		case err != nil:
		case opening == json.Delim('['):
			err = j.listOrOther()
		case opening == json.Delim('{'):
			var row Row
			if row, err = j.members(j.Decoder, fmt.Sprintf("the row %q", key)); err == nil && passed == nil {
				keyed, j.rows = true, j.rows+1
				err = j.emit(row)
			} else if err == nil {
				err = passed
			} else if !keyed && errors.As(err, new(unfitError)) {
				passed, err = err, nil
			}
		}
		if err != nil {
			return err
		}
	}
	_, err := j.Token()
	return err
}

func (j *jsonRows) listOrOther() (err error) {
	// More leaves the next value at the start of what is buffered.
	if next := []byte{0}; j.More() {
		if _, _ = j.Buffered().Read(next); next[0] == '{' {
			return j.list()
		}
	}
	for err == nil && j.More() {
		err = j.Decode(new(json.RawMessage))
	}
	if err == nil {
		_, err = j.Token()
	}
	return err
}

// unfitError says that an object was read whole, and is no row.
type unfitError struct{ error }

func (e unfitError) Unwrap() error { return e.error }

func (t *Table) emitValue(d *json.Decoder, place string) error {
	row, err := t.value(d, place)
	if errors.Is(err, errLongRow) {
		return fmt.Errorf("%s %w", place, errLongRow)
	} else if err != nil {
		return err
	}
	return t.emit(row)
}

// value reads an object or, where only a text is wanted, a string.
func (t *Table) value(d *json.Decoder, place string) (Row, error) {
	token, err := d.Token()
	if text, ok := token.(string); ok && slices.ContainsFunc(t.Columns, isLines) {
		return Row{place, []string{"text"}, []Cell{{Text: text}}, []int{0}}, nil
	} else if err == nil && token != json.Delim('{') {
		err = errors.New(strings.TrimSpace(place + " is not one JSON object"))
	}
	if err != nil {
		return Row{}, err
	}
	return t.members(d, place)
}

// members reads on from the brace that opens a row.
func (t *Table) members(d *json.Decoder, place string) (Row, error) {
	row := Row{Place: place}
	for d.More() {
		var cell Cell
		key, err := d.Token()
		if err == nil {
			err = d.Decode(&cell.JSON)
		}
		if err != nil {
			return row, err
		}
		if cell.JSON[0] == '"' {
			_, cell.JSON = json.Unmarshal(cell.JSON, &cell.Text), nil // the decoder has checked it
		} else if string(cell.JSON) != "null" {
			var compact bytes.Buffer
			_ = json.Compact(&compact, cell.JSON)
			cell = Cell{compact.String(), compact.Bytes()}
		}
		row.Names, row.Cells = append(row.Names, fmt.Sprint(key)), append(row.Cells, cell)
	}
	if _, err := d.Token(); err != nil || len(row.Cells) == 0 {
		return row, err
	}
	var err error
	if row.Wanted, err = t.findAgain(row.Names); err == nil {
		err = row.scalar()
	}
	if err != nil && place != "" {
		err = fmt.Errorf("%s: %w", place, err)
	}
	if err != nil {
		return row, unfitError{err}
	}
	return row, nil
}

// findAgain is find for a row of JSON. Most have the keys of the row before, and finding is slow.
func (t *Table) findAgain(names []string) ([]int, error) {
	if !slices.Equal(names, t.lastNames) {
		at, err := t.find(names)
		if err != nil {
			return nil, err
		}
		t.lastNames = names
		t.lastWanted = at
	}
	return t.lastWanted, nil
}

// scalar reports a wanted cell that holds a list or an object.
func (r Row) scalar() error {
	for _, i := range r.Wanted {
		if bytes.IndexAny(r.Cells[i].JSON, "[{") == 0 {
			return fmt.Errorf("%s must be text or a number", r.Names[i])
		}
	}
	return nil
}
