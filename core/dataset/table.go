package dataset

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxRowBytes bounds a row, a header and a line.
	maxRowBytes = 1 << 20
	// maxColumns is a spreadsheet's limit.
	maxColumns = 1 << 14
)

var errLongRow = fmt.Errorf("is longer than the limit of %d MB", maxRowBytes>>20)

// Format is a kind of file.
type Format string

// The formats. CSV has any usual separator, and Lines is a text on each line, with no header.
const (
	CSV       Format = "csv"
	TSV       Format = "tsv"
	JSON      Format = "json"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
	XLSX      Format = "xlsx"
	Lines     Format = "lines"
)

// Formats lists them all.
func Formats() []Format { return []Format{CSV, TSV, JSON, JSONLines, Parquet, XLSX, Lines} }

// Cell is a value in a row.
type Cell struct {
	Text string
	// JSON is the value, if the file says that it is not text.
	JSON json.RawMessage
}

// Row is a record that is not blank.
type Row struct {
	// Place says where it is, such as "line 7".
	Place string
	// Names has one for each cell. It is shared, and only in JSON may it differ from row to row.
	Names []string
	Cells []Cell
	// Wanted has the positions of the columns that were asked for.
	Wanted []int
}

// Text returns the cell of the column that was asked for in position i, without the space around it.
func (r Row) Text(i int) string { return strings.TrimSpace(r.Cells[r.Wanted[i]].Text) }

// Get returns the cell of any column, or "".
func (r Row) Get(column string) string {
	if at, err := positions(r.Names, []string{column}); err == nil {
		return strings.TrimSpace(r.Cells[at[0]].Text)
	}
	return ""
}

// Table is a user's file, which is read a row at a time.
type Table struct {
	// Name is for messages. Its extension gives the format, unless Format does; failing both, the content does.
	Name   string
	Format Format
	// Sheet chooses among a workbook's.
	Sheet string
	// Columns lists sets of columns, of which the file must have one. The header is found by them.
	Columns [][]string

	// Header, Blank and Notes are set by reading: the columns' names, how many rows had nothing in them,
	// and what was assumed.
	Header []string
	Blank  int
	Notes  []string

	layout layout
	yield  func(Row, error) bool
	limits limits
	// rowsRead and bytesRead count the rows so far, and the text in their cells.
	rowsRead, bytesRead int64
	// lastNames are the keys of the last row of JSON, and lastWanted the columns' positions among them.
	lastNames  []string
	lastWanted []int
}

// errStopped unwinds a reader whose rows are no longer wanted.
var errStopped = errors.New("stopped")

// Rows reads the file, which may be gzipped. An error, which names the file, is the last value.
func (t *Table) Rows(r io.Reader) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		t.yield = yield
		if err := t.read(r); err != nil && !errors.Is(err, errStopped) {
			yield(Row{}, fmt.Errorf("%s: %w", t.Name, err))
		}
	}
}

// head returns the first bytes, without waiting for more than a person has typed.
func head(r *bufio.Reader) []byte {
	_, _ = r.Peek(2) // the next read meets the same error
	first, _ := r.Peek(r.Buffered())
	return first
}

func (t *Table) read(source io.Reader) error {
	r := bufio.NewReader(source)
	if bytes.HasPrefix(head(r), []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return fmt.Errorf("the gzip file is damaged: %w", err)
		}
		source = gzipped{unzipped}
		if t.limits.bytes > 0 {
			source = &bounded{source, t.limits.bytes, errLargeFile}
		}
		r = bufio.NewReader(source)
	}
	if t.Format == "" {
		extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(t.Name), ".gz"))
		t.Format = map[string]Format{
			".csv": CSV, ".tsv": TSV, ".tab": TSV, ".json": JSON, ".jsonl": JSONLines, ".ndjson": JSONLines, ".parquet": Parquet, ".xlsx": XLSX, ".xlsm": XLSX,
		}[extension]
	}
	switch first := head(r); {
	case bytes.HasPrefix(first, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("this is an old or encrypted Office file; save it as .xlsx with no password, or as CSV")
	case t.Format == XLSX || bytes.HasPrefix(first, []byte("PK\x03\x04")):
		t.Format = XLSX
		return t.readWorkbook(r)
	case t.Sheet != "":
		return errors.New("a sheet was named, and this is no workbook")
	case t.Format == Parquet || bytes.HasPrefix(first, []byte("PAR1\x15")):
		t.Format = Parquet
		return t.readParquet(source, r)
	}
	text := newText(r)
	err := t.readText(text)
	if text.decoder.legacyLine > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s is not UTF-8 (see line %d), so it was read as Windows-1252", t.Name, text.decoder.legacyLine))
	}
	return err
}

func isLines(columns []string) bool { return slices.Equal(columns, []string{"text"}) }

func (t *Table) readText(text *text) error {
	if t.Format == "" {
		t.Format = t.guess(text)
	}
	switch t.Format {
	case JSON:
		return t.readJSON(text)
	case JSONLines:
		return t.readJSONLines(text)
	case Lines:
		return t.readLines(text)
	}
	return t.readDelimited(text)
}

// guess takes text for lines unless it begins as JSON does, or with a header.
func (t *Table) guess(text *text) Format {
	first := string(bytes.TrimLeft(head(text.Reader), " \t\n"))
	line, _, _ := strings.Cut(first, "\n")
	switch compact := strings.Join(strings.Fields(first), ""); {
	case strings.HasPrefix(first, "{") && json.Valid([]byte(line)) && len(line) < len(strings.TrimSpace(first)):
		return JSONLines
	case strings.HasPrefix(compact, `{"`), strings.HasPrefix(compact, "[{"), strings.HasPrefix(compact, `["`):
		return JSON
	}
	if _, _, _, err := t.headerIn(line); err == nil || t.layout.header != nil || !slices.ContainsFunc(t.Columns, isLines) {
		return CSV
	}
	return Lines
}

func (t *Table) readLines(text *text) error {
	if !slices.ContainsFunc(t.Columns, isLines) {
		return fmt.Errorf("plain lines have no column %q", t.Columns[0][len(t.Columns[0])-1])
	}
	t.Header = []string{"text"}
	for line, err := range text.lines() {
		if err == nil {
			err = t.emit(Row{atLine(text.number), t.Header, []Cell{{Text: line}}, []int{0}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func atLine(n int) string { return fmt.Sprint("line ", n) }

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

// emit hands over a row, unless it is blank.
func (t *Table) emit(r Row) error {
	size := 0
	for _, c := range r.Cells {
		size += len(c.Text)
	}
	// A workbook or a Parquet file can store one long text once, and give it to every row.
	t.rowsRead++
	t.bytesRead += int64(size)
	if err := cmp.Or(t.limits.checkRows(t.rowsRead), t.limits.checkBytes(t.bytesRead)); err != nil {
		return err
	}
	switch {
	case size > maxRowBytes:
		return fmt.Errorf("%s %w", r.Place, errLongRow)
	case !slices.ContainsFunc(r.Cells, func(c Cell) bool { return filled(c.Text) }):
		t.Blank++
	case !t.yield(r, nil):
		return errStopped
	}
	return nil
}

// emitCells hands over a row of text under the header.
func (t *Table) emitCells(place string, texts []string, at []int) error {
	cells := make([]Cell, len(t.Header))
	for i, text := range texts[:min(len(texts), len(cells))] {
		cells[i].Text = text
	}
	return t.emit(Row{place, t.Header, cells, at})
}

// find returns the positions of the first set of columns that a header has.
func (t *Table) find(header []string) (at []int, first error) {
	if len(header) > maxColumns {
		return nil, fmt.Errorf("the header has %d columns, and the limit is %d", len(header), maxColumns)
	}
	for _, columns := range t.Columns {
		at, err := positions(header, columns)
		if err == nil {
			return at, nil
		} else if first == nil {
			first = err
		}
	}
	return nil, first
}

// MissingColumnError says that a file lacks a column.
type MissingColumnError struct {
	Column string
	Header []string
}

func (e *MissingColumnError) Error() string {
	return fmt.Sprintf("there is no column %q; the columns are %.300s", e.Column, strings.Join(e.Header, ", "))
}

// positions finds the columns in a header.
func positions(header, columns []string) ([]int, error) {
	out := make([]int, len(columns))
	for i, column := range columns {
		folded := Fold(column)
		same := func(name string) bool { return name == column || Fold(name) == folded }
		if out[i] = slices.IndexFunc(header, same); out[i] < 0 {
			return nil, &MissingColumnError{column, header}
		}
		if slices.ContainsFunc(header[out[i]+1:], same) {
			return nil, fmt.Errorf("two columns are named %q", column)
		}
	}
	return out, nil
}

// bounded fails once more than left bytes are asked of it.
type bounded struct {
	io.Reader
	left int64
	err  error
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p[:min(int64(len(p)), max(0, b.left+1))])
	if b.left -= int64(n); b.left < 0 {
		return n, b.err
	}
	return n, err
}

// gzipped says whose fault an error is.
type gzipped struct{ *gzip.Reader }

func (g gzipped) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("the gzip file is damaged or cut short: %s", err.Error())
	}
	return n, err
}
