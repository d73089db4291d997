package dataset

// This file gives rows of JSON one header, for [Table.SameColumns].

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"slices"
)

// readJSONWithSameColumns holds the rows in a temporary file, and passes them on once all their columns are known.
func (t *Table) readJSONWithSameColumns(source *lineReader) error {
	file, remove, err := temporaryFile()
	if err != nil {
		return err
	}
	defer remove()

	buffer := bufio.NewWriter(file)
	encoder := gob.NewEncoder(buffer)
	yield := t.yield
	t.yield = func(row Row) error {
		t.Header = addMissingNames(t.Header, row.Names)
		if len(t.Header) > maxColumns {
			return errors.New("its rows have too many different keys for one table")
		}
		return encoder.Encode(row)
	}
	if err := t.readJSON(source); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}

	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoder := gob.NewDecoder(file)
	for {
		var row Row
		err := decoder.Decode(&row)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := yield(row.withHeader(t.Header)); err != nil {
			return err
		}
	}
}

// addMissingNames adds to a header the names that it lacks.
func addMissingNames(header, names []string) []string {
	if slices.Equal(header, names) {
		return header
	}
	for _, name := range names {
		if !slices.Contains(header, name) {
			header = append(header, name)
		}
	}
	return header
}

// withHeader returns the row with a cell for each of a header's columns.
func (r Row) withHeader(header []string) Row {
	if slices.Equal(header, r.Names) {
		return r
	}
	cells := make([]Cell, len(header))
	for i, name := range r.Names {
		cells[slices.Index(header, name)] = r.Cells[i]
	}
	r.Names = header
	r.Cells = cells
	return r
}

// temporaryFile returns a new file, and a function that closes and removes it.
func temporaryFile() (file *os.File, remove func(), err error) {
	file, err = os.CreateTemp("", "langkern-*")
	if err != nil {
		return nil, nil, err
	}
	// Unix can remove an open file, so that an interrupted process leaves nothing behind. Windows must wait.
	_ = os.Remove(file.Name())
	remove = func() {
		_ = file.Close()
		_ = os.Remove(file.Name())
	}
	return file, remove, nil
}
