package dataset

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// readParquet reads a Parquet file. stream has the same bytes as source, but is buffered and has been peeked at.
func (t *Table) readParquet(source, stream io.Reader) error {
	// Parquet has its index at the end, so a pipe or a compressed file is copied to disk first.
	content, size, ok := asReaderAt(source)
	if !ok {
		file, remove, err := temporaryFile()
		if err != nil {
			return err
		}
		defer remove()
		size, err = io.Copy(file, &limitedReader{Reader: stream, left: maxFileBytes, err: errLargeFile})
		if err != nil {
			return err
		}
		content = file
	}

	p, err := openParquet(content, size)
	if err != nil {
		return err
	}
	defer func() { _ = recoverPanic(p.reader.Close) }()
	if err := t.limits.checkParquet(p.file.Metadata()); err != nil {
		return err
	}

	for _, column := range p.columns {
		t.Header = append(t.Header, column.name)
	}
	wanted, err := t.findColumns(t.Header)
	if err != nil {
		return err
	}
	labelColumn := t.Header[wanted[len(wanted)-1]]
	t.labelNames = classNames(p.file, labelColumn)
	return t.emitParquetRows(p, wanted)
}

func (t *Table) emitParquetRows(p *parquetReader, wanted []int) error {
	total := p.reader.NumRows()
	emitted := 0
	for int64(emitted) < total {
		rows, err := p.nextRows()
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return fmt.Errorf("the file is damaged: it has %d rows of %d", emitted, total)
		}
		for _, cells := range rows {
			emitted++
			if err := t.emitCells(atRow(emitted), cells, wanted); err != nil {
				return err
			}
		}
	}
	return nil
}

// asReaderAt returns a source with its size, if it can be read at any offset.
func asReaderAt(source io.Reader) (content io.ReaderAt, size int64, ok bool) {
	file, ok := source.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil, 0, false
	}
	size, err := file.Seek(0, io.SeekEnd)
	return file, size, err == nil && size > 0
}

// parquetReader is an open Parquet file.
type parquetReader struct {
	file    *parquet.File
	reader  *parquet.GenericReader[any]
	columns []parquetColumn
}

func openParquet(content io.ReaderAt, size int64) (*parquetReader, error) {
	if err := checkFooter(content, size); err != nil {
		return nil, err
	}
	p := &parquetReader{}
	err := recoverPanic(func() (err error) {
		p.file, err = parquet.OpenFile(content, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		p.columns = parquetColumns(p.file)
		p.reader = parquet.NewGenericReader[any](p.file)
		return nil
	})
	return p, err
}

// nextRows returns the cells of the next few rows, and none at the end.
func (p *parquetReader) nextRows() (rows [][]Cell, err error) {
	err = recoverPanic(func() error {
		records := make([]parquet.Row, 64)
		n, err := p.reader.ReadRows(records)
		for _, record := range records[:n] {
			cells := make([]Cell, len(p.columns))
			for i, values := range record.Range {
				cells[i] = p.columns[i].listCell(values, 0)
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
	if !l.readsAllRows {
		return nil
	}
	var size int64
	for _, group := range footer.RowGroups {
		size += group.TotalByteSize
	}
	return l.check(footer.NumRows, size)
}

// checkFooter keeps the library from allocating whatever size a damaged file claims.
// A Parquet file begins with PAR1, and ends with the footer's length in four bytes and PAR1 again.
func checkFooter(content io.ReaderAt, size int64) error {
	var end [8]byte
	_, err := content.ReadAt(end[:], max(0, size-8))
	unreadable := err != nil && !errors.Is(err, io.EOF)
	if size < 12 || unreadable || string(end[4:]) != "PAR1" {
		return errors.New("this is not a Parquet file, or it was cut short")
	}
	if int64(binary.LittleEndian.Uint32(end[:])) > size {
		return errors.New("the file is damaged: its footer is larger than itself")
	}
	return nil
}
