package dataset

// This file bounds what is read whole. A file that is read a row at a time may be of any length.

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
)

const (
	// maxFileBytes bounds a file, before and after it is unpacked.
	maxFileBytes = 1 << 30
	// maxFileRows bounds its rows. A short row takes many times its length in memory.
	maxFileRows = 2_000_000
	// linesPerRow allows for cells of several lines, and for indented JSON.
	linesPerRow = 5

	usePart = "give langkern a part of it"
)

var errLargeFile = fmt.Errorf("it holds more than the limit of %d MB", maxFileBytes>>20)

// limits bound a table that is read whole. The zero value bounds nothing.
type limits struct {
	bytes, rows int64
	// toTheEnd says that every row will be read, so a file whose size shows early can be refused early.
	toTheEnd bool
}

// checkRows refuses more rows than the limit, blank ones included.
func (l limits) checkRows(rows int64) error {
	if l.rows > 0 && rows > l.rows {
		return fmt.Errorf("it has more than the limit of %d rows; %s", l.rows, usePart)
	}
	return nil
}

// checkBytes refuses more text than the limit.
func (l limits) checkBytes(size int64) error {
	if l.bytes > 0 && size > l.bytes {
		return errLargeFile
	}
	return nil
}

// checkContent refuses a file that unpacks to too many bytes, or has far too many lines. It keeps none of
// it and parses nothing, so it is much quicker and smaller than finding out row by row.
func (l limits) checkContent(content []byte) error {
	if !l.toTheEnd || bytes.HasPrefix(content, []byte("PAR1")) {
		return nil
	}
	var text io.Reader = bytes.NewReader(content)
	if unpacked, err := unpack(bufio.NewReader(bytes.NewReader(content))); err == nil && unpacked != nil {
		text = unpacked
	}
	var size, lines int64
	buffer := make([]byte, 64<<10)
	for {
		n, unread := text.Read(buffer)
		size += int64(n)
		lines += int64(bytes.Count(buffer[:n], []byte("\n")))
		if most := linesPerRow * l.rows; lines > most {
			return fmt.Errorf("it has more than the limit of %d rows or %d lines; %s", l.rows, most, usePart)
		}
		// Reading the rows reports any damage.
		if err := l.checkBytes(size); err != nil || unread != nil {
			return err
		}
	}
}

// bounded fails once more than left bytes are asked of it.
type bounded struct {
	io.Reader
	left int64
	err  error
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p[:min(int64(len(p)), max(0, b.left+1))])
	b.left -= int64(n)
	if b.left < 0 {
		return n, b.err
	}
	return n, err
}
