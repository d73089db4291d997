// Package trace owns the Parquet files of a result, and checkpoints: their columns, versions, writing
// and reading. docs/results-format.md describes them.
package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// Format is the version of the Parquet files that this build writes.
const Format = 1

// Encode writes rows, with the format's version and the given pairs of keys and values as metadata.
func Encode[T any](out io.Writer, rows []T, metadata ...[2]string) error {
	options := []parquet.WriterOption{
		parquet.Compression(&parquet.Zstd),
		parquet.MaxRowsPerRowGroup(1 << 16),
		// Each column gets a buffer of this size at once, and most files are small.
		parquet.PageBufferSize(min(max(len(rows), 1<<7), 1<<13) * 32),
		// Older readers fail on the library's default for strings.
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		parquet.KeyValueMetadata("format", strconv.Itoa(Format)),
	}
	for _, pair := range metadata {
		options = append(options, parquet.KeyValueMetadata(pair[0], pair[1]))
	}
	w := parquet.NewGenericWriter[T](out, options...)
	if _, err := w.Write(rows); err != nil {
		return err
	}
	return w.Close()
}

// Table is a file's rows, and the labels in its metadata, if it has any.
type Table[T any] struct {
	Rows   []T
	Labels []string
}

// Decode reads what Encode wrote. It refuses a newer format, and a file that lacks a column.
func Decode[T any](data []byte) (table Table[T], err error) {
	defer func() {
		if fault := recover(); fault != nil { // the library trusts a file's own offsets
			err = fmt.Errorf("it is damaged: %v", fault)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return table, err
	}
	text, _ := file.Lookup("format")
	if format, err := strconv.Atoi(text); err != nil || format > Format {
		return table, fmt.Errorf("it has format %q, and this langkern reads up to %d", text, Format)
	}
	for _, column := range parquet.SchemaOf(new(T)).Columns() {
		if _, ok := file.Schema().Lookup(column...); !ok {
			return table, fmt.Errorf("it has no column %s", column[0])
		}
	}
	if labels, ok := file.Lookup("labels"); ok {
		if err := json.Unmarshal([]byte(labels), &table.Labels); err != nil {
			return table, fmt.Errorf("its labels are damaged: %w", err)
		}
	}
	reader := parquet.NewGenericReader[T](file)
	defer func() { _ = reader.Close() }()
	for left := file.NumRows(); left > 0; {
		rows := make([]T, min(left, 1<<12))
		n, err := reader.Read(rows)
		if table.Rows, left = append(table.Rows, rows[:n]...), left-int64(n); n == 0 || (err != nil && left > 0) {
			return table, fmt.Errorf("it is damaged: %w", cmp.Or(err, io.ErrNoProgress))
		}
	}
	return table, nil
}
