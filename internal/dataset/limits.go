package dataset

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
)

// These limits hold for every table. Apart from them, one that is read a row at a time may be of any length.
const (
	// maxRowBytes bounds a row, a header and a line.
	maxRowBytes = 1 << 20
	// maxColumns is a spreadsheet's limit.
	maxColumns = 1 << 14
)

// These limits are for a file that is read whole.
const (
	// maxFileBytes bounds a file, both before and after it is decompressed.
	maxFileBytes = 1 << 30
	// maxFileRows bounds its rows. A short row takes many times its length in memory.
	maxFileRows = 2_000_000
	// linesPerRow allows for cells of several lines, and for indented JSON.
	linesPerRow = 5
)

const tooManyRowsAdvice = "give langkern a part of it"

var (
	errLongRow   = fmt.Errorf("is longer than the limit of %d MB", maxRowBytes>>20)
	errLargeFile = fmt.Errorf("it holds more than the limit of %d MB", maxFileBytes>>20)
)

func longRowError(place string) error { return fmt.Errorf("%s %w", place, errLongRow) }

// limits bound a table that is read whole. The zero value bounds nothing.
type limits struct {
	bytes, rows int64
	// readsAllRows says that reading will not stop early, so a file that is too large can be refused at once.
	readsAllRows bool
}

// check refuses too many rows, blank ones included, or too many bytes of text.
func (l limits) check(rows, size int64) error {
	if l.rows > 0 && rows > l.rows {
		return fmt.Errorf("it has more than the limit of %d rows; %s", l.rows, tooManyRowsAdvice)
	}
	if l.bytes > 0 && size > l.bytes {
		return errLargeFile
	}
	return nil
}

// checkContent refuses a file that decompresses to too many bytes, or has far too many lines. It keeps none of
// the file and parses nothing, so it takes much less time and memory than finding out row by row.
// It ignores damage to the file, which reading the rows will report.
func (l limits) checkContent(content []byte) error {
	if !l.readsAllRows || bytes.HasPrefix(content, []byte("PAR1")) {
		return nil // A Parquet file is checked by its footer.
	}
	text, _, err := decompress(bufio.NewReader(bytes.NewReader(content)))
	if err != nil {
		text = bytes.NewReader(content)
	}

	maxLines := linesPerRow * l.rows
	var size, lines int64
	buffer := make([]byte, 64<<10)
	for more := true; more; {
		n, readErr := text.Read(buffer)
		more = readErr == nil
		size += int64(n)
		lines += int64(bytes.Count(buffer[:n], []byte("\n")))
		if lines > maxLines {
			return fmt.Errorf("it has more than the limit of %d rows or %d lines; %s",
				l.rows, maxLines, tooManyRowsAdvice)
		}
		if err := l.check(0, size); err != nil {
			return err
		}
	}
	return nil
}

// limitedReader is like [io.LimitedReader], but fails with err if there are more than left bytes.
type limitedReader struct {
	io.Reader
	left int64
	err  error
}

func (r *limitedReader) Read(p []byte) (int, error) {
	// One byte more than is allowed shows whether the stream goes past the limit.
	size := min(int64(len(p)), max(0, r.left+1))
	n, err := r.Reader.Read(p[:size])
	r.left -= int64(n)
	if r.left < 0 {
		return n, r.err
	}
	return n, err
}

// recoverPanic calls a library that panics on some damaged files, and turns a panic into an error.
func recoverPanic(work func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the file is damaged: %v", r)
		}
	}()
	return work()
}
