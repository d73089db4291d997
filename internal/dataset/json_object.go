package dataset

// This file finds the rows in a JSON file that is one object.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxListDepth is how many objects deep a list of rows is looked for.
const maxListDepth = 3

// readObject reads an object in any of these forms. If it could be read in several ways, Sheet must name one.
//
//	{"text": "a"}                               one row
//	{"text": ["a", "b"]}                        columns
//	{"rows": [{"text": "a"}], "count": 1}       a list of rows
//	{"T-1": {"text": "a"}}                      rows under their IDs
//	{"columns": ["text"], "data": [["a"]]}      pandas' split form
func (j *jsonReader) readObject(value json.RawMessage) error {
	all := members(value)
	asRow := rowOf(atRow(1), all)
	columns, missingErr := j.findJSONColumns(asRow)
	hasColumns := missingErr == nil

	// A list within a row, such as a ticket's replies, is part of that row. So only the other members are searched.
	keyedRows, others := partition(all, j.isRow)
	lists := listsIn("", others, maxListDepth)
	rowLists, _ := partition(lists, j.holdsRows)
	ambiguous := len(rowLists) > 1 || (len(rowLists) == 1 && (hasColumns || len(keyedRows) > 0))

	switch {
	case j.Sheet != "" || ambiguous:
		return j.readNamed(slices.Concat(rowLists, keyedRows))
	case hasColumns:
		if cell, _ := lookUp(asRow, columns[0]); cell.isNested() {
			return j.readColumns(all)
		}
		return j.add(asRow)
	case len(rowLists) == 1:
		for _, list := range lists {
			if list.name != rowLists[0].name {
				j.noteRow("lists without the columns, left out", list.name)
			}
		}
		return j.readList(rowLists[0].value)
	case len(keyedRows) > 0:
		return j.readKeyed(all)
	}

	var split splitTable
	if json.Unmarshal(value, &split) == nil && len(split.Columns) > 0 && len(split.Data) > 0 {
		return j.readSplit(split)
	}
	// No row has the wanted columns, so list the columns of the likeliest row.
	if len(lists) > 0 {
		firstEntry := members(lists[0].value)[0]
		_, missingErr = j.findJSONColumns(rowOf("", members(firstEntry.value)))
	}
	return missingErr
}

func partition(all []member, test func(member) bool) (passed, failed []member) {
	for _, m := range all {
		if test(m) {
			passed = append(passed, m)
		} else {
			failed = append(failed, m)
		}
	}
	return passed, failed
}

// isRow reports whether a member is an object with the wanted columns.
func (j *jsonReader) isRow(m member) bool {
	if !isObject(m.value) {
		return false
	}
	_, err := j.findJSONColumns(rowOf("", members(m.value)))
	return err == nil
}

func (j *jsonReader) holdsRows(list member) bool {
	return slices.ContainsFunc(members(list.value), j.isRow)
}

// listsIn returns the lists of objects among some members or within them, under their dotted names.
func listsIn(prefix string, all []member, depth int) []member {
	var lists []member
	for _, m := range all {
		if isListOfObjects(m.value) {
			lists = append(lists, member{prefix + m.name, m.value})
		} else if isObject(m.value) && depth > 1 {
			lists = append(lists, listsIn(prefix+m.name+".", members(m.value), depth-1)...)
		}
	}
	return lists
}

// isListOfObjects goes by the first entry alone.
func isListOfObjects(value json.RawMessage) bool {
	start := value[:min(len(value), 200)]
	return isList(start) && isObject(bytes.TrimSpace(start[1:]))
}

// readNamed reads the member that Sheet names.
func (j *jsonReader) readNamed(choices []member) error {
	var names []string
	for _, m := range choices {
		names = append(names, m.name)
		if j.Sheet == "" || fold(j.Sheet) != fold(m.name) {
			continue
		}
		if isList(m.value) {
			return j.readList(m.value)
		}
		j.Sheet = "" // The name has been used, and does not apply within the member.
		return j.readObject(m.value)
	}
	listed := cmp.Or(strings.Join(names, ", "), "none")
	return fmt.Errorf("the parts of it that have the columns are %.300s; name one with --sheet (sheet in a spec), "+
		"or give --input jsonl if the whole line is one row", listed)
}

func (j *jsonReader) readList(list json.RawMessage) error {
	for i, m := range members(list) {
		if err := j.addValue(atRow(i+1), m.value); err != nil {
			return err
		}
	}
	return nil
}

// withKey puts a row's key before its members, as a column. If name is taken, the column is row_name.
func withKey(name, key string, all []member) []member {
	for slices.ContainsFunc(all, func(m member) bool { return fold(m.name) == name }) {
		name = "row_" + name
	}
	quoted, _ := json.Marshal(key) // A string always encodes.
	return append([]member{{name, quoted}}, all...)
}

// readKeyed reads rows under their IDs, as in {"T-101": {"text": "…"}}.
func (j *jsonReader) readKeyed(all []member) error {
	for _, m := range all {
		place := fmt.Sprintf("the row %q", m.name)
		if !isObject(m.value) {
			j.noteRow("values that stand among the rows, and were left out", place)
			continue
		}
		cells := withKey("key", m.name, members(m.value))
		if err := j.add(rowOf(place, cells)); err != nil {
			return err
		}
	}
	return nil
}

// readColumns reads an object of columns. Each is a list or, as pandas writes it, an object keyed by the row's index.
func (j *jsonReader) readColumns(columns []member) error {
	var keys []string
	rows := map[string][]member{}
	for _, column := range columns {
		if !isList(column.value) && !isObject(column.value) {
			j.noteRow("values that stand among the columns, and were left out", fmt.Sprintf("%q", column.name))
		}
		for _, cell := range members(column.value) {
			if rows[cell.name] == nil {
				keys = append(keys, cell.name)
			}
			rows[cell.name] = append(rows[cell.name], member{column.name, cell.value})
		}
	}
	indexed := !areRowNumbers(keys)
	for i, key := range keys {
		if indexed {
			rows[key] = withKey("index", key, rows[key])
		}
		if err := j.add(rowOf(atRow(i+1), rows[key])); err != nil {
			return err
		}
	}
	return nil
}

// splitTable is what pandas writes with orient="split".
type splitTable struct {
	Columns, Index []json.RawMessage
	Data           [][]json.RawMessage
}

func (j *jsonReader) readSplit(split splitTable) error {
	var keys []string
	for _, key := range split.Index {
		keys = append(keys, jsonCell(key).Text)
	}
	indexed := len(keys) == len(split.Data) && !areRowNumbers(keys)
	for i, values := range split.Data {
		place := atRow(i + 1)
		if len(values) > len(split.Columns) {
			return fmt.Errorf("%s has %d values, and there are %d columns", place, len(values), len(split.Columns))
		}
		var all []member
		for k, value := range values {
			all = append(all, member{jsonCell(split.Columns[k]).Text, value})
		}
		if indexed {
			all = withKey("index", keys[i], all)
		}
		if err := j.add(rowOf(place, all)); err != nil {
			return err
		}
	}
	return nil
}

// areRowNumbers reports whether some keys only count from 0, and so are not worth a column.
func areRowNumbers(keys []string) bool {
	for i, key := range keys {
		if key != strconv.Itoa(i) {
			return false
		}
	}
	return true
}
