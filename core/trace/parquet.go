// Package trace owns the Parquet files of a result: their columns, versions, writing and reading.
// docs/results-format.md describes them.
package trace

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/langkern/langkern/internal/atomicfile"
)

// Format is the version of the Parquet files that this build writes.
const Format = 1

// Write writes rows, with the format's version and the given pairs of keys and values as metadata.
func Write[T any](path string, rows []T, metadata ...[2]string) error {
	options := []parquet.WriterOption{
		parquet.Compression(&parquet.Zstd),
		parquet.MaxRowsPerRowGroup(1 << 16),
		// Older readers fail on the library's default for strings.
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		parquet.KeyValueMetadata("format", strconv.Itoa(Format)),
	}
	for _, pair := range metadata {
		options = append(options, parquet.KeyValueMetadata(pair[0], pair[1]))
	}
	return atomicfile.Write(path, func(out io.Writer) error {
		w := parquet.NewGenericWriter[T](out, options...)
		if _, err := w.Write(rows); err != nil {
			return err
		}
		return w.Close()
	})
}

// Read reads a file that Write wrote. It refuses a newer format, and a file that lacks a column.
func Read[T any](path string) ([]T, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(f, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text, _ := file.Lookup("format")
	if format, err := strconv.Atoi(text); err != nil || format > Format {
		return nil, fmt.Errorf("%s has format %q, and this langkern reads up to %d", path, text, Format)
	}
	for _, column := range parquet.SchemaOf(new(T)).Columns() {
		if _, ok := file.Schema().Lookup(column...); !ok {
			return nil, fmt.Errorf("%s has no column %s", path, column[0])
		}
	}
	return parquet.Read[T](f, info.Size())
}
