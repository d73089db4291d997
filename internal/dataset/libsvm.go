package dataset

// This file reads vectors in LIBSVM's format, for langkern fit. They do not go through [Table].

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxVectorLineBytes = 16 << 20
	// maxVectorFileBytes bounds what a compressed file expands to.
	maxVectorFileBytes = 8 * maxFileBytes
	// maxVectorValues bounds rows × features, since vectors are held dense.
	maxVectorValues = 1 << 29
	// maxVectorRows bounds the rows, each of which takes far more memory than a narrow vector.
	maxVectorRows = 5_000_000
)

var (
	errTooManyValues   = fmt.Errorf("rows × features would pass the limit of %d values", maxVectorValues)
	errLargeVectorFile = fmt.Errorf("it unpacks to more than the limit of %d MB", maxVectorFileBytes>>20)
)

// Vectors is a file in LIBSVM's format. Rows are dense, and equally long.
type Vectors struct {
	Rows    [][]float32
	Targets []float64
}

// ReadVectors reads lines of the form "TARGET INDEX:VALUE ...", with indices that rise from 0 or 1.
// Index i becomes column i, and the rows get at least width columns. The file may be compressed.
func ReadVectors(in io.Reader, width int) (*Vectors, error) {
	if file, ok := in.(io.ReadSeeker); ok {
		if err := checkVectorFile(file, width); err != nil {
			return nil, err
		}
	}
	v := &Vectors{}
	err := eachVectorLine(in, func(line []byte) error {
		maxWidth := maxVectorValues / (len(v.Rows) + 1)
		target, row, err := parseVector(strings.Fields(string(line)), maxWidth)
		if err != nil {
			return err
		}
		width = max(width, len(row))
		v.Rows = append(v.Rows, row)
		v.Targets = append(v.Targets, target)
		return checkVectorSize(len(v.Rows), width)
	})
	if err != nil {
		return nil, err
	}
	if len(v.Rows) == 0 {
		return nil, errors.New("there are no rows")
	}
	v.widen(max(width, 1))
	return v, nil
}

// parseVector parses the fields of one line. The row ends at its last index, which must be below maxWidth.
func parseVector(fields []string, maxWidth int) (target float64, row []float32, err error) {
	target, ok := parseFinite(fields[0], 64)
	if !ok {
		return 0, nil, fmt.Errorf("the target %.40q is not a number", fields[0])
	}
	// Going backwards meets the largest index first, so the row is allocated once.
	nextIndex := math.MaxInt
	for i := len(fields) - 1; i > 0; i-- {
		indexText, valueText, _ := strings.Cut(fields[i], ":")
		if indexText == "qid" { // SVMlight's query ID is not a feature.
			continue
		}
		index, err := strconv.Atoi(indexText)
		value, ok := parseFinite(valueText, 32)
		switch {
		case err != nil || !ok || index < 0:
			return 0, nil, fmt.Errorf("%.40q is not INDEX:VALUE, with a finite value", fields[i])
		case index >= nextIndex:
			return 0, nil, fmt.Errorf("the indices must rise, and %d comes before %d", index, nextIndex)
		case index >= maxWidth:
			return 0, nil, errTooManyValues
		}
		if row == nil {
			row = make([]float32, index+1)
		}
		row[index] = float32(value)
		nextIndex = index
	}
	return target, row, nil
}

// checkVectorFile refuses a file that is past the limits before any row is held, and then rewinds it. It
// reads only each line's last index. A pipe cannot be read twice, so it is left alone.
func checkVectorFile(file io.ReadSeeker, width int) error {
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil //nolint:nilerr // A pipe is checked as its rows are read.
	}
	rows := 0
	err = eachVectorLine(file, func(line []byte) error {
		lastField := line[bytes.LastIndexAny(line, " \t")+1:]
		indexText, _, isValue := bytes.Cut(lastField, []byte(":"))
		index, err := strconv.Atoi(string(indexText))
		if !isValue || err != nil {
			index = 0
		}
		rows++
		width = max(width, min(index, maxVectorValues)+1)
		return checkVectorSize(rows, width)
	})
	if err != nil {
		return err
	}
	_, err = file.Seek(start, io.SeekStart)
	return err
}

func checkVectorSize(rows, width int) error {
	if width > maxVectorValues/rows {
		return errTooManyValues
	}
	return limits{rows: maxVectorRows}.check(int64(rows), 0)
}

// eachVectorLine calls use with each line that is not blank, without its comment.
func eachVectorLine(in io.Reader, use func(line []byte) error) error {
	in, compressed, err := decompress(bufio.NewReader(in))
	if err != nil {
		return err
	}
	if compressed {
		in = &limitedReader{Reader: in, left: maxVectorFileBytes, err: errLargeVectorFile}
	}

	scanner := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxVectorLineBytes)
	number := 1
	for ; scanner.Scan(); number++ {
		line, _, _ := bytes.Cut(scanner.Bytes(), []byte("#"))
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		if err := use(line); err != nil {
			return fmt.Errorf("%s: %w", atLine(number), err)
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%s is longer than the limit of %d MB", atLine(number), maxVectorLineBytes>>20)
	}
	return scanner.Err()
}

// Align gives the test vectors the columns of the training vectors, so that a test file never affects training.
// Column 0 is dropped if training does not use it, since most files count from 1. test may be train itself.
// Align returns how many test rows had a value in a column that training lacks.
func Align(train, test *Vectors) (truncated int) {
	width := max(2, len(train.Rows[0]))
	first := 1
	if slices.ContainsFunc(train.Rows, func(row []float32) bool { return row[0] != 0 }) {
		first = 0
	}
	truncated = train.keepColumns(first, width)
	if test != train {
		truncated += test.keepColumns(first, width)
	}
	return truncated
}

// keepColumns cuts each row to row[first:end], and returns how many rows lose a value that is not zero.
func (v *Vectors) keepColumns(first, end int) (truncated int) {
	isNonZero := func(x float32) bool { return x != 0 }
	v.widen(end)
	for i, row := range v.Rows {
		if slices.ContainsFunc(row[:first], isNonZero) || slices.ContainsFunc(row[end:], isNonZero) {
			truncated++
		}
		v.Rows[i] = row[first:end]
	}
	return truncated
}

// widen adds columns of zeros, up to width.
func (v *Vectors) widen(width int) {
	for i, row := range v.Rows {
		if len(row) < width {
			v.Rows[i] = make([]float32, width)
			copy(v.Rows[i], row)
		}
	}
}
