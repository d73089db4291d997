package dataset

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
	longestVectorLine = 16 << 20
	// maxVectorValues bounds rows × features, since vectors are held dense.
	maxVectorValues = 1 << 29
	// maxVectorRows bounds the rows, each of which takes far more memory than a narrow vector.
	maxVectorRows = 5_000_000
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
		target, row, err := parseVector(strings.Fields(string(line)), maxVectorValues/(len(v.Rows)+1))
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

// checkVectorFile refuses a file that is past the limits before any row is held, and then rewinds it. It
// reads only each line's last index. A pipe cannot be read twice, so it is left alone.
func checkVectorFile(file io.ReadSeeker, width int) error {
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil //nolint:nilerr // A pipe is checked as its rows are read.
	}
	rows := 0
	err = eachVectorLine(file, func(line []byte) error {
		name, _, isValue := bytes.Cut(line[bytes.LastIndexAny(line, " \t")+1:], []byte(":"))
		index, err := strconv.Atoi(string(name))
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

// eachVectorLine passes on each line that is not blank, without its comment.
func eachVectorLine(in io.Reader, use func(line []byte) error) error {
	buffered := bufio.NewReader(in)
	in, err := unpack(buffered)
	if err != nil {
		return err
	}
	if in == nil {
		in = buffered
	} else {
		in = &bounded{in, 8 * maxFileBytes,
			fmt.Errorf("it unpacks to more than the limit of %d MB", 8*maxFileBytes>>20)}
	}
	scanner := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, longestVectorLine)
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
		return fmt.Errorf("%s is longer than the limit of %d MB", atLine(number), longestVectorLine>>20)
	}
	return scanner.Err()
}

func checkVectorSize(rows, width int) error {
	if width > maxVectorValues/rows {
		return errTooManyValues
	}
	return limits{rows: maxVectorRows}.checkRows(int64(rows))
}

var errTooManyValues = fmt.Errorf("rows × features would pass the limit of %d values", maxVectorValues)

// Align gives a test file the columns of the training file, on which it has no effect. Column 0 is
// dropped if training does not use it, so that the number of features is the usual one. Align returns
// how many test rows had a value in a column that training lacks.
func Align(train, test *Vectors) (cut int) {
	width := max(2, len(train.Rows[0]))
	first := 1
	if slices.ContainsFunc(train.Rows, func(row []float32) bool { return row[0] != 0 }) {
		first = 0
	}
	for _, v := range slices.Compact([]*Vectors{train, test}) {
		v.widen(width)
		for i, row := range v.Rows {
			if slices.ContainsFunc(slices.Concat(row[:first], row[width:]), func(x float32) bool { return x != 0 }) {
				cut++
			}
			v.Rows[i] = row[first:width]
		}
	}
	return cut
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

func parseVector(fields []string, widest int) (target float64, row []float32, err error) {
	if target, err = strconv.ParseFloat(fields[0], 64); err != nil || math.IsNaN(target-target) {
		return 0, nil, fmt.Errorf("the target %.40q is not a number", fields[0])
	}
	previous := math.MaxInt
	for i := len(fields) - 1; i > 0; i-- {
		name, text, _ := strings.Cut(fields[i], ":")
		if name == "qid" {
			continue
		}
		index, badIndex := strconv.Atoi(name)
		value, badValue := strconv.ParseFloat(text, 32)
		switch {
		case badIndex != nil || badValue != nil || index < 0 || math.IsNaN(value-value):
			return 0, nil, fmt.Errorf("%.40q is not INDEX:VALUE, with a finite value", fields[i])
		case index >= previous:
			return 0, nil, fmt.Errorf("the indices must rise, and %d comes before %d", index, previous)
		case index >= widest:
			return 0, nil, errTooManyValues
		case row == nil:
			row = make([]float32, index+1)
		}
		row[index], previous = float32(value), index
	}
	return target, row, nil
}
