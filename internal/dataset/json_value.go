package dataset

// This file takes JSON values apart, keeping the order of their keys and the digits of their numbers.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/transform"
)

// member is a key of an object, with its value.
type member struct {
	name  string
	value json.RawMessage
}

// members returns the members of a valid JSON object, in order. A list's entries are named by their positions from 0,
// and any other value has none.
func members(value json.RawMessage) (out []member) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	opening, _ := decoder.Token()
	for i := 0; decoder.More(); i++ {
		m := member{name: strconv.Itoa(i)}
		if opening == json.Delim('{') {
			key, _ := decoder.Token()
			m.name = fmt.Sprint(key)
		}
		if decoder.Decode(&m.value) != nil {
			break
		}
		out = append(out, m)
	}
	return out
}

func isObject(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte("{")) }

func isList(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte("[")) }

// jsonCell returns a string as text. Any other value keeps its JSON, which is also its text unless it is null.
func jsonCell(value json.RawMessage) (cell Cell) {
	if json.Unmarshal(value, &cell.Text) == nil && value[0] == '"' {
		return cell
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // The decoder has checked it.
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
	position, err := columnPosition(row.Names, column)
	if err == nil {
		return row.Cells[position], nil
	}
	for i, name := range row.Names {
		rest, within := strings.CutPrefix(column, name+".")
		if !within || row.Cells[i].JSON == nil {
			continue
		}
		nested := rowOf("", members(row.Cells[i].JSON))
		if cell, err := lookUp(nested, rest); err == nil {
			return cell, nil
		}
	}
	return Cell{}, err
}

// finiteJSON is a [transform.Transformer] that replaces NaN and Infinity, which Python writes although JSON has no
// such numbers.
type finiteJSON struct {
	inString bool
	// escaped says that the last byte was a backslash that escapes the next.
	escaped bool
}

func (f *finiteJSON) Reset() { *f = finiteJSON{} }

func (f *finiteJSON) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	const longestReplacement = len(`"-Infinity"`)
	for read < len(src) {
		if len(dst)-written < longestReplacement {
			return written, read, transform.ErrShortDst
		}
		c := src[read]
		if !f.inString && (c == 'N' || c == 'I' || c == '-') {
			word, replacement := nonFiniteWord(c)
			ahead := string(src[read:min(len(src), read+len(word))])
			if ahead == word {
				written += copy(dst[written:], replacement)
				read += len(word)
				continue
			}
			if !atEOF && strings.HasPrefix(word, ahead) {
				return written, read, transform.ErrShortSrc
			}
		}

		if c == '"' && !f.escaped {
			f.inString = !f.inString
		}
		f.escaped = f.inString && c == '\\' && !f.escaped
		dst[written] = c
		written++
		read++
	}
	return written, read, nil
}

// nonFiniteWord returns Python's word that begins with N, I or -, and the JSON that replaces it.
func nonFiniteWord(first byte) (word, replacement string) {
	switch first {
	case 'N':
		return "NaN", "null"
	case 'I':
		return "Infinity", `"Infinity"`
	}
	return "-Infinity", `"-Infinity"`
}
