package dataset

// This file finds the rows in a JSON file that is one object.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// deepestList is how many objects deep a list of rows is looked for.
const deepestList = 3

// readHolder reads an object that is itself a row, or that holds rows in one of the usual ways. If it
// could be read in several, the sheet must name one.
func (j *jsonRows) readHolder(value json.RawMessage) error {
	all := members(value)
	whole := rowOf("row 1", all)
	columns, lacking := j.columnsOf(whole)
	keyed := slices.DeleteFunc(slices.Clone(all), func(m member) bool { return !j.isRow(m) })
	// A list within a row, such as a ticket's replies, is part of that row.
	lists := listsIn("", slices.DeleteFunc(slices.Clone(all), j.isRow), deepestList)
	fitting := slices.DeleteFunc(slices.Clone(lists), func(list member) bool { return !j.holdsRows(list) })
	switch {
	case j.Sheet != "" || len(fitting) > 1 || (len(fitting) == 1 && (lacking == nil || len(keyed) > 0)):
		return j.readNamed(slices.Concat(fitting, keyed))
	case lacking == nil:
		if cell, _ := lookUp(whole, columns[0]); cell.nested() {
			return j.readColumns(all)
		}
		return j.add(whole)
	case len(fitting) == 1:
		for _, list := range lists {
			if list.name != fitting[0].name {
				j.count("lists without the columns, left out", list.name)
			}
		}
		return j.readList(fitting[0].value)
	case len(keyed) > 0:
		return j.readKeyed(all)
	}
	var split splitTable
	if json.Unmarshal(value, &split) == nil && len(split.Columns) > 0 && len(split.Data) > 0 {
		return j.readSplit(split)
	}
	// No rows have the columns, so name those of the likeliest row.
	if len(lists) > 0 {
		_, lacking = j.columnsOf(rowOf("", members(members(lists[0].value)[0].value)))
	}
	return lacking
}

func (j *jsonRows) isRow(m member) bool {
	if !isObject(m.value) {
		return false
	}
	_, err := j.columnsOf(rowOf("", members(m.value)))
	return err == nil
}

// listsIn returns the lists of objects among some members or within them, by their dotted names.
func listsIn(prefix string, all []member, depth int) (lists []member) {
	for _, m := range all {
		if isList(m.value) && strings.HasPrefix(strings.TrimSpace(string(m.value[1:min(len(m.value), 200)])), "{") {
			lists = append(lists, member{prefix + m.name, m.value})
		} else if isObject(m.value) && depth > 1 {
			lists = append(lists, listsIn(prefix+m.name+".", members(m.value), depth-1)...)
		}
	}
	return lists
}

func (j *jsonRows) holdsRows(list member) bool {
	return slices.ContainsFunc(members(list.value), j.isRow)
}

// readNamed reads the one of some members that was named as the sheet.
func (j *jsonRows) readNamed(choices []member) error {
	var names []string
	for _, m := range choices {
		names = append(names, m.name)
		if j.Sheet == "" || Fold(j.Sheet) != Fold(m.name) {
			continue
		}
		if isList(m.value) {
			return j.readList(m.value)
		}
		j.Sheet = ""
		return j.readHolder(m.value)
	}
	return fmt.Errorf("the parts of it that have the columns are %.300s; name one with --sheet (sheet in a spec), "+
		"or give --input jsonl if the whole line is one row", cmp.Or(strings.Join(names, ", "), "none"))
}

func (j *jsonRows) readList(list json.RawMessage) error {
	for i, m := range members(list) {
		if err := j.addValue(fmt.Sprint("row ", i+1), m.value); err != nil {
			return err
		}
	}
	return nil
}

// withKey puts a row's key before its members, under a name that none of them has.
func withKey(name, key string, all []member) []member {
	for slices.ContainsFunc(all, func(m member) bool { return Fold(m.name) == name }) {
		name = "row_" + name
	}
	quoted, _ := json.Marshal(key) // a string always encodes
	return append([]member{{name, quoted}}, all...)
}

// readKeyed reads rows under their IDs, as in {"T-101": {"text": "…"}}.
func (j *jsonRows) readKeyed(all []member) error {
	for _, m := range all {
		place := fmt.Sprintf("the row %q", m.name)
		if !isObject(m.value) {
			j.count("values that stand among the rows, and were left out", place)
		} else if err := j.add(rowOf(place, withKey("key", m.name, members(m.value)))); err != nil {
			return err
		}
	}
	return nil
}

// readColumns reads an object of columns. Each is a list or, as pandas writes it, an object by row.
func (j *jsonRows) readColumns(columns []member) error {
	var keys []string
	rows := map[string][]member{}
	for _, column := range columns {
		if !isList(column.value) && !isObject(column.value) {
			j.count("values that stand among the columns, and were left out", fmt.Sprintf("%q", column.name))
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
		if err := j.add(rowOf(fmt.Sprint("row ", i+1), rows[key])); err != nil {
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

func (j *jsonRows) readSplit(split splitTable) error {
	var keys []string
	for _, key := range split.Index {
		keys = append(keys, jsonCell(key).Text)
	}
	indexed := len(keys) == len(split.Data) && !areRowNumbers(keys)
	for i, values := range split.Data {
		place := fmt.Sprint("row ", i+1)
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
