package dataset

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// seekable returns source if it can be read anywhere, and else a temporary copy of the same stream.
func seekable(source, stream io.Reader) (_ io.ReaderAt, size int64, done func(), _ error) {
	if file, ok := source.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		if size, err := file.Seek(0, io.SeekEnd); err == nil && size > 0 {
			return file, size, func() {}, nil
		}
	}
	file, err := os.CreateTemp("", "langkern-*.parquet")
	if err != nil {
		return nil, 0, func() {}, err
	}
	// Where an open file can lose its name, a process that is interrupted leaves nothing behind.
	_ = os.Remove(file.Name())
	size, err = io.Copy(file, &bounded{stream, maxFileBytes, errLargeFile})
	return file, size, func() { _, _ = file.Close(), os.Remove(file.Name()) }, err
}

// guarded calls a library that panics on some damaged files.
func guarded(work func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the file is damaged: %v", r)
		}
	}()
	return work()
}

func (t *Table) readParquet(source, stream io.Reader) error {
	content, size, done, err := seekable(source, stream)
	defer done()
	if err != nil {
		return err
	}
	var reader *parquet.GenericReader[any]
	var leaves []parquet.LeafColumn
	err = guarded(func() error {
		if err := checkFooter(content, size); err != nil {
			return err
		}
		file, err := parquet.OpenFile(content, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		if err := t.limits.checkParquet(file.Metadata()); err != nil {
			return err
		}
		for _, path := range file.Schema().Columns() {
			leaf, _ := file.Schema().Lookup(path...)
			leaves, t.Header = append(leaves, leaf), append(t.Header, strings.NewReplacer(".list.element", "", ".list.item", "").Replace(strings.Join(path, ".")))
		}
		reader = parquet.NewGenericReader[any](file)
		return nil
	})
	if err != nil {
		return err
	}
	defer func() { _ = guarded(reader.Close) }()
	at, err := t.find(t.Header)
	for number, buffer := 0, make([]parquet.Row, 64); err == nil; {
		var rows []Row
		err = guarded(func() error {
			n, err := reader.ReadRows(buffer)
			for _, record := range buffer[:n] {
				number++
				rows = append(rows, Row{fmt.Sprint("row ", number), t.Header, parquetCells(record, leaves), at})
			}
			if n == 0 && (err == nil || errors.Is(err, io.EOF)) && int64(number) != reader.NumRows() {
				return fmt.Errorf("the file is damaged: it has %d rows of %d", number, reader.NumRows())
			} else if n == 0 && err == nil {
				return io.EOF
			} else if n > 0 && errors.Is(err, io.EOF) {
				return nil
			}
			return err
		})
		for _, row := range rows {
			if err := row.scalar(); err != nil {
				return err
			} else if err := t.emit(row); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// checkParquet refuses a file whose footer shows that it is past the limits.
func (l limits) checkParquet(footer *format.FileMetaData) error {
	if !l.toTheEnd {
		return nil
	}
	var size int64
	for _, group := range footer.RowGroups {
		size += group.TotalByteSize
	}
	return cmp.Or(l.checkRows(footer.NumRows), l.checkBytes(size))
}

// checkFooter keeps the library from allocating whatever size a damaged file claims.
func checkFooter(content io.ReaderAt, size int64) error {
	var end [8]byte
	if _, err := content.ReadAt(end[:], max(0, size-8)); size < 12 || (err != nil && !errors.Is(err, io.EOF)) || string(end[4:]) != "PAR1" {
		return errors.New("this is not a Parquet file, or it was cut short")
	}
	if int64(binary.LittleEndian.Uint32(end[:])) > size {
		return errors.New("the file is damaged: its footer is larger than itself")
	}
	return nil
}

// parquetCells makes a JSON list of a column that repeats.
func parquetCells(record parquet.Row, leaves []parquet.LeafColumn) []Cell {
	cells := make([]Cell, len(leaves))
	for column, values := range record.Range {
		leaf := leaves[column]
		if leaf.MaxRepetitionLevel == 0 {
			cells[column] = parquetCell(values[0], leaf.Node.Type())
			continue
		}
		list := []any{}
		for _, v := range values {
			if cell := parquetCell(v, leaf.Node.Type()); cell.JSON == nil {
				list = append(list, cell.Text)
			} else if !v.IsNull() || len(values) > 1 {
				list = append(list, cell.JSON)
			}
		}
		data, _ := json.Marshal(list) // texts and valid JSON
		cells[column] = Cell{string(data), data}
	}
	return cells
}

func parquetCell(v parquet.Value, t parquet.Type) Cell {
	literal := func(text string) Cell { return Cell{text, json.RawMessage(text)} }
	var logical format.LogicalTypeValue
	if v.IsNull() {
		return Cell{JSON: json.RawMessage("null")}
	} else if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch l := logical.(type) {
	case *format.DateType:
		return Cell{Text: time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly)}
	case *format.TimestampType:
		return Cell{Text: timestamp(v.Int64(), l.Unit.Value.Duration(), l.IsAdjustedToUTC)}
	case *format.DecimalType:
		const mostDigits = 76
		return literal(decimal(v, min(max(int(l.Scale), 0), mostDigits)))
	case *format.IntType:
		if !l.IsSigned {
			return literal(strconv.FormatUint(map[bool]uint64{true: uint64(v.Uint32()), false: v.Uint64()}[v.Kind() == parquet.Int32], 10))
		}
	}
	switch kind := v.Kind(); {
	case kind == parquet.Boolean, kind == parquet.Int32, kind == parquet.Int64:
		return literal(v.String())
	case kind == parquet.Float, kind == parquet.Double:
		x, bits := v.Double(), 64
		if kind == parquet.Float {
			x, bits = float64(v.Float()), 32
		}
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return Cell{Text: fmt.Sprint(x)}
		}
		return literal(strconv.FormatFloat(x, 'f', -1, bits))
	case kind == parquet.Int96:
		const unixDay = 2440588 // counted from the start of the Julian period
		parts := v.Int96()
		return Cell{Text: timestamp((int64(parts[2])-unixDay)*86400e9+(int64(parts[1])<<32|int64(parts[0])), time.Nanosecond, false)}
	case !utf8.Valid(v.ByteArray()):
		return Cell{Text: base64.StdEncoding.EncodeToString(v.ByteArray())}
	}
	return Cell{Text: string(v.ByteArray())}
}

func timestamp(n int64, unit time.Duration, utc bool) string {
	perSecond := int64(time.Second / unit)
	at := time.Unix(n/perSecond, n%perSecond*int64(unit))
	if !utc {
		return at.UTC().Format("2006-01-02T15:04:05.999999999")
	}
	return at.UTC().Format(time.RFC3339Nano)
}

func decimal(v parquet.Value, scale int) string {
	n := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		n.SetInt64(v.Int64())
	default:
		// Big-endian two's complement.
		if data := v.ByteArray(); n.SetBytes(data).Bit(max(0, 8*len(data)-1)) == 1 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
	}
	return new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}
