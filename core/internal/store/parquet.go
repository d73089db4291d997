package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// The keys of a Parquet file's metadata.
const (
	formatKey = "format"
	labelsKey = "labels"
)

// Table is the content of a Parquet file.
type Table[T any] struct {
	Rows []T
	// Labels is nil unless the file was written with [LabelsMetadata].
	Labels []string
}

// LabelsMetadata records a task's labels in order. The order gives meaning to the signs of decision values, and to
// lists of probabilities.
func LabelsMetadata(labels []string) [2]string {
	data, _ := json.Marshal(labels) // Strings always encode.
	return [2]string{labelsKey, string(data)}
}

// OrNull returns a text as the value of a nullable column, where an empty text is null.
func OrNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// OrEmpty undoes [OrNull].
func OrEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// WriteTable writes one of the Parquet files. Each item of metadata is a key and its value.
func WriteTable[T any](f Folder, name string, rows []T, metadata ...[2]string) error {
	return f.Write(name, func(w io.Writer) error { return encodeTable(w, rows, metadata...) })
}

// ReadTable reads one of the Parquet files. It refuses a later format, and a file that lacks one of T's columns.
func ReadTable[T any](f Folder, name string) (Table[T], error) {
	data, err := f.ReadFile(name)
	if err != nil {
		return Table[T]{}, err
	}
	table, err := decodeTable[T](data)
	if err != nil {
		return table, fmt.Errorf("%s: %w", f.Path(name), err)
	}
	return table, nil
}

// ParquetOptions returns the options that every table is written with.
func ParquetOptions() []parquet.WriterOption {
	return []parquet.WriterOption{
		parquet.Compression(&parquet.Zstd),
		parquet.MaxRowsPerRowGroup(1 << 16),
		// Older readers fail on the library's default encoding for strings.
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		parquet.KeyValueMetadata(formatKey, strconv.Itoa(TableFormat)),
	}
}

func encodeTable[T any](out io.Writer, rows []T, metadata ...[2]string) error {
	// The library gives each column its whole buffer at once, and most files are small.
	const bytesPerValue = 32
	bufferedRows := min(max(len(rows), 1<<7), 1<<13)

	options := append(ParquetOptions(), schemaOf[T](), parquet.PageBufferSize(bufferedRows*bytesPerValue))
	for _, pair := range metadata {
		options = append(options, parquet.KeyValueMetadata(pair[0], pair[1]))
	}

	w := parquet.NewGenericWriter[T](out, options...)
	if _, err := w.Write(rows); err != nil {
		return err
	}
	return w.Close()
}

// schemaOf returns the schema of T, under the name that released files have. The library would name it after the Go
// type, so that renaming the type would change the files.
func schemaOf[T any]() *parquet.Schema {
	var row T
	schema := parquet.SchemaOf(&row)
	switch any(row).(type) {
	case ResultRow:
		return parquet.NewSchema("Row", schema)
	case TraceRow:
		return parquet.NewSchema("Proposal", schema)
	case SupportRow:
		return parquet.NewSchema("Support", schema)
	case PredictionRow:
		return parquet.NewSchema("Prediction", schema)
	}
	return schema
}

func decodeTable[T any](data []byte) (table Table[T], err error) {
	// The library trusts the offsets in a file, and panics if they are wrong.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged: %v", cause)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return table, err
	}

	version, _ := file.Lookup(formatKey)
	if format, err := strconv.Atoi(version); err != nil || format > TableFormat {
		return table, fmt.Errorf("it has format %q, and this langkern reads up to %d", version, TableFormat)
	}
	var optional []string
	if row, hasOptional := any(new(T)).(interface{ optionalColumns() []string }); hasOptional {
		optional = row.optionalColumns()
	}
	for _, column := range parquet.SchemaOf(new(T)).Columns() {
		if _, ok := file.Schema().Lookup(column...); !ok && !slices.Contains(optional, column[0]) {
			return table, fmt.Errorf("it has no column %s", column[0])
		}
	}

	if labels, ok := file.Lookup(labelsKey); ok {
		if err := json.Unmarshal([]byte(labels), &table.Labels); err != nil {
			return table, fmt.Errorf("its labels are damaged: %w", err)
		}
	}
	table.Rows, err = readRows[T](file)
	if err != nil {
		return table, fmt.Errorf("it is damaged: %w", err)
	}
	return table, nil
}

// readRows reads in batches, so that a damaged row count cannot make it allocate without limit.
func readRows[T any](file *parquet.File) ([]T, error) {
	const batchSize = 1 << 12
	reader := parquet.NewGenericReader[T](file)
	defer func() { _ = reader.Close() }()

	var rows []T
	for left := file.NumRows(); left > 0; {
		batch := make([]T, min(left, batchSize))
		n, err := reader.Read(batch)
		rows = append(rows, batch[:n]...)
		left -= int64(n)

		// The last batch may come with io.EOF.
		if err != nil && left > 0 {
			return rows, err
		}
		if n == 0 {
			return rows, io.ErrNoProgress
		}
	}
	return rows, nil
}
