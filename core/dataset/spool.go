package dataset

// This file holds what cannot be read in one pass in a temporary file.

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"slices"
)

func temporaryFile() (_ *os.File, remove func(), _ error) {
	file, err := os.CreateTemp("", "langkern-*")
	if err != nil {
		return nil, func() {}, err
	}
	// Where an open file can lose its name, a process that is interrupted leaves nothing behind.
	_ = os.Remove(file.Name())
	return file, func() { _, _ = file.Close(), os.Remove(file.Name()) }, nil
}

// withSameColumns holds back the rows of a read, and passes them on once all their columns are known.
func (t *Table) withSameColumns(read func() error) error {
	file, remove, err := temporaryFile()
	defer remove()
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	encoder := gob.NewEncoder(buffer)
	pass := t.pass
	t.pass = func(row Row) error {
		t.Header = widened(t.Header, row.Names)
		if len(t.Header) > maxColumns {
			return errors.New("its rows have too many different keys for one table")
		}
		return encoder.Encode(row)
	}
	if err := errors.Join(read(), buffer.Flush()); err != nil {
		return err
	}
	decoder := gob.NewDecoder(io.NewSectionReader(file, 0, 1<<62))
	for {
		var row Row
		err := decoder.Decode(&row)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = pass(row.under(t.Header))
		}
		if err != nil {
			return err
		}
	}
}

// widened adds to a header the names that it lacks.
func widened(header, names []string) []string {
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

// under returns the row with a cell for each of a header's columns.
func (r Row) under(header []string) Row {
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
