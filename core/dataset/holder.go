package dataset

// This file finds the rows in a JSON file that is one object.

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// deepestList is how many objects deep a list of rows is looked for.
const deepestList = 3

// readHolder reads an object that is itself a row, or that holds rows in one of the usual ways.
func (j *jsonRows) readHolder(value json.RawMessage) error {
	all := members(value)
	whole := rowOf("row 1", all)
	columns, lacking := j.columnsOf(whole)
	if lacking == nil && j.Sheet == "" {
		if cell, _ := lookUp(whole, columns[0]); cell.nested() {
			return j.readColumns(all)
		}
		return j.add(whole)
	}
	if lists := listsIn("", all, deepestList); slices.ContainsFunc(lists, j.holdsRows) {
		return j.readList(lists)
	}
	if slices.ContainsFunc(all, j.isRow) {
		return j.readKeyed(all)
	}
	var split struct {
		Columns []json.RawMessage
		Data    [][]json.RawMessage
	}
	if json.Unmarshal(value, &split) == nil && len(split.Columns) > 0 && len(split.Data) > 0 {
		return j.readSplit(split.Columns, split.Data)
	}
	// No rows have the columns, so name those of the likeliest row.
	for _, list := range listsIn("", all, deepestList) {
		_, lacking = j.columnsOf(rowOf("", members(members(list.value)[0].value)))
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

// readList reads the one list that has the columns, or the one that was named as the sheet.
func (j *jsonRows) readList(lists []member) error {
	var fitting []member
	var names, others []string
	for _, list := range lists {
		if j.holdsRows(list) {
			names = append(names, list.name)
		}
		if slices.Contains(names, list.name) && (j.Sheet == "" || Fold(j.Sheet) == Fold(list.name)) {
			fitting = append(fitting, list)
		} else {
			others = append(others, list.name)
		}
	}
	if len(fitting) != 1 {
		return fmt.Errorf("the lists that have the columns are %.300s; name one with --sheet (sheet in a spec)",
			strings.Join(names, ", "))
	}
	if len(others) > 0 && j.Sheet == "" {
		j.note("the rows are those under %s; the lists without the columns were left out: %.300s",
			fitting[0].name, strings.Join(others, ", "))
	}
	for i, m := range members(fitting[0].value) {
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
	counting := true
	for i, key := range keys {
		counting = counting && key == strconv.Itoa(i)
	}
	for i, key := range keys {
		if !counting {
			rows[key] = withKey("index", key, rows[key])
		}
		if err := j.add(rowOf(fmt.Sprint("row ", i+1), rows[key])); err != nil {
			return err
		}
	}
	return nil
}

// readSplit reads {"columns": […], "data": [[…], …]}.
func (j *jsonRows) readSplit(names []json.RawMessage, data [][]json.RawMessage) error {
	for i, values := range data {
		place := fmt.Sprint("row ", i+1)
		if len(values) > len(names) {
			return fmt.Errorf("%s has %d values, and there are %d columns", place, len(values), len(names))
		}
		var all []member
		for k, value := range values {
			all = append(all, member{jsonCell(names[k]).Text, value})
		}
		if err := j.add(rowOf(place, all)); err != nil {
			return err
		}
	}
	return nil
}
