package dataset

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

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
	file, remove, err := temporaryFile()
	if err == nil {
		size, err = io.Copy(file, &bounded{stream, maxFileBytes, errLargeFile})
	}
	return file, size, remove, err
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
	var file *parquet.File
	var reader *parquet.GenericReader[any]
	var columns []parquetColumn
	err = guarded(func() (err error) {
		if err := checkFooter(content, size); err != nil {
			return err
		}
		file, err = parquet.OpenFile(content, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		columns = parquetColumns(file)
		reader = parquet.NewGenericReader[any](file)
		return t.limits.checkParquet(file.Metadata())
	})
	if err != nil {
		return err
	}
	defer func() { _ = guarded(reader.Close) }()
	for _, column := range columns {
		t.Header = append(t.Header, column.name)
	}
	at, err := t.find(t.Header)
	if err != nil {
		return err
	}
	t.labelNames = classNames(file, t.Header[at[len(at)-1]])
	for number := int64(0); number < reader.NumRows(); {
		rows, err := nextRecords(reader, columns)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return fmt.Errorf("the file is damaged: it has %d rows of %d", number, reader.NumRows())
		}
		for _, cells := range rows {
			number++
			if err := t.emitUnderHeader(fmt.Sprint("row ", number), cells, at); err != nil {
				return err
			}
		}
	}
	return nil
}

// nextRecords returns the cells of the next few rows, and none at the end.
func nextRecords(reader *parquet.GenericReader[any], columns []parquetColumn) (rows [][]Cell, _ error) {
	err := guarded(func() error {
		records := make([]parquet.Row, 64)
		n, err := reader.ReadRows(records)
		for _, record := range records[:n] {
			cells := make([]Cell, len(columns))
			for i, values := range record.Range {
				cells[i] = columns[i].nest(values, 0)
			}
			rows = append(rows, cells)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	return rows, err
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
