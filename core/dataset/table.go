package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// row is the wanted cells of one record, and where in the file it is.
type row struct {
	place string
	cells []string
}

func atLine(n int) string { return fmt.Sprint("line ", n) }

// readTable returns the given columns of every record that is not blank.
func readTable(name string, content []byte, l layout) ([]row, error) {
	columns := l.columns
	extension := strings.ToLower(filepath.Ext(name))
	if extension == ".parquet" {
		return readParquet(content, columns)
	}
	if !slices.Contains([]string{".csv", ".tsv", ".txt", ".jsonl", ".ndjson"}, extension) {
		return nil, errors.New("the name must end in .csv, .tsv, .jsonl or .parquet")
	}
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("%s is not UTF-8; save the file as UTF-8", atLine(number))
		}
	}
	if extension == ".txt" && slices.Equal(columns, []string{"text"}) {
		return readLines(text), nil
	}
	if extension == ".jsonl" || extension == ".ndjson" {
		return readJSONLines(text, columns)
	}
	return readDelimited(text, l)
}

// readLines reads unlabelled texts, one to a line, with no header.
func readLines(text string) (rows []row) {
	number := 0
	for line := range strings.Lines(text) {
		if number++; strings.TrimSpace(line) != "" {
			rows = append(rows, row{atLine(number), []string{line}})
		}
	}
	return rows
}

// positions finds the columns in a header.
func positions(header, columns []string) ([]int, error) {
	out := make([]int, len(columns))
	for i, column := range columns {
		same := func(name string) bool { return fold(name) == fold(column) }
		if out[i] = slices.IndexFunc(header, same); out[i] < 0 {
			return nil, fmt.Errorf("there is no column %q; the columns are %.300s", column, strings.Join(header, ", "))
		}
		if slices.ContainsFunc(header[out[i]+1:], same) {
			return nil, fmt.Errorf("two columns are named %q", column)
		}
	}
	return out, nil
}

func readJSONLines(text string, columns []string) (rows []row, _ error) {
	number := 0
	for line := range strings.Lines(text) {
		if number++; strings.TrimSpace(line) == "" {
			continue
		}
		var object map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &object); err != nil {
			return nil, fmt.Errorf("%s is not one JSON object: %w", atLine(number), err)
		}
		keys := slices.Sorted(maps.Keys(object))
		at, err := positions(keys, columns)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", atLine(number), err)
		}
		r := row{place: atLine(number), cells: make([]string, len(columns))}
		for i, j := range at {
			value := object[keys[j]]
			if value[0] == '[' || value[0] == '{' {
				return nil, fmt.Errorf("%s: %s must be text or a number", r.place, keys[j])
			}
			if json.Unmarshal(value, &r.cells[i]) != nil {
				r.cells[i] = string(value)
			}
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func readParquet(content []byte, columns []string) (rows []row, err error) {
	defer func() {
		// The library panics on some damaged files.
		if r := recover(); r != nil {
			err = fmt.Errorf("the file is damaged: %v", r)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	var header []string
	for _, path := range file.Schema().Columns() {
		header = append(header, strings.Join(path, "."))
	}
	at, err := positions(header, columns)
	if err != nil {
		return nil, err
	}
	reader := parquet.NewReader(file)
	defer func() { _ = reader.Close() }()
	for buffer := make([]parquet.Row, 256); ; {
		n, err := reader.ReadRows(buffer)
		for _, record := range buffer[:n] {
			r := row{place: fmt.Sprint("row ", len(rows)+1), cells: make([]string, len(columns))}
			for _, value := range record {
				if i := slices.Index(at, value.Column()); i >= 0 && !value.IsNull() {
					r.cells[i] = value.String()
				}
			}
			rows = append(rows, r)
		}
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
	}
}
