package dataset

import (
	"bufio"
	"bytes"
	"cmp"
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

var (
	errLongRow = fmt.Errorf("is longer than the limit of %d MB", maxRowBytes>>20)
	errEmpty   = errors.New("the file is empty")
)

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
	// fastText is known only by its content.
	fastText Format = "fasttext"
)

// Formats lists them all.
func Formats() []Format { return []Format{CSV, TSV, JSON, JSONLines, Parquet, XLSX, Lines} }

// Cell is a value in a row.
type Cell struct {
	Text string
	// JSON is the value, if the file says that it is not text.
	JSON json.RawMessage
}

func (c Cell) nested() bool { return isList(c.JSON) || isObject(c.JSON) }

// Row is a record that is not blank.
type Row struct {
	// Place says where it is, such as "line 7".
	Place string
	// Names has one for each cell. It is shared, and in JSON it may differ from row to row.
	Names []string
	Cells []Cell
	// Wanted has the values of the columns that were asked for, without the space around them.
	Wanted []string
}

// want adds the value of a column that was asked for. A list of one value stands for that value.
func (r *Row) want(column string, cell Cell) error {
	if isList(cell.JSON) {
		switch items := members(cell.JSON); len(items) {
		case 0:
			cell = Cell{}
		case 1:
			cell = jsonCell(items[0].value)
		}
	}
	if cell.nested() {
		return fmt.Errorf("%s: %s must be one text or number, and is %.60s", r.Place, column, cell.Text)
	}
	r.Wanted = append(r.Wanted, strings.TrimSpace(cell.Text))
	return nil
}

func (r Row) size() (bytes int) {
	for _, c := range r.Cells {
		bytes += len(c.Text)
	}
	return bytes
}

// Get returns the cell of any column, or "".
func (r Row) Get(column string) string {
	cell, _ := lookUp(r, column)
	return strings.TrimSpace(cell.Text)
}

// Options settle how a file is read, where it could be read in two ways.
type Options struct {
	// Encoding is that of text with no byte order mark. By default it is UTF-8.
	Encoding string `json:"encoding,omitempty"`
	// Delimiter is one character, or tab.
	Delimiter string `json:"delimiter,omitempty"`
	// HeaderRow counts from 1. With 0 there is no header, and columns are named by their positions from 1.
	HeaderRow *int `json:"header_row,omitempty" jsonschema:"minimum=0,maximum=100000"`
}

// Check reports an option that no file could be read with, and its key.
func (o Options) Check() (key string, _ error) {
	if _, err := encodingNamed(o.Encoding); err != nil {
		return "encoding", err
	}
	if _, err := o.separator(); err != nil {
		return "delimiter", err
	}
	if o.HeaderRow != nil && (*o.HeaderRow < 0 || *o.HeaderRow > 100_000) {
		return "header_row", errors.New("must be from 1 to 100000, or 0 for a table with no header")
	}
	return "", nil
}

// separator returns 0 if none is named.
func (o Options) separator() (rune, error) {
	if o.Delimiter == "tab" || o.Delimiter == `\t` {
		return '\t', nil
	}
	characters := append([]rune(o.Delimiter), 0)
	if len(characters) > 2 || strings.ContainsAny(o.Delimiter, "\"\r\n\x00\uFFFD") {
		return 0, fmt.Errorf("must be one character such as ; or the word tab, not %q", o.Delimiter)
	}
	return characters[0], nil
}

func (o Options) headless() bool { return o.HeaderRow != nil && *o.HeaderRow == 0 }

// Table is a user's file, which is read a row at a time.
type Table struct {
	// Name is for messages. Its extension gives the format, unless Format does; failing both, the content does.
	Name   string
	Format Format
	Options
	// Sheet chooses among a workbook's sheets, or among the lists in a JSON object.
	Sheet string
	// Columns lists sets of columns, of which the file must have one. The header is found by them.
	Columns [][]string
	// SameColumns gives all rows of JSON the same names, as a CSV of them needs. The file is then read to
	// its end before the first row is passed on.
	SameColumns bool

	// Header and Blank are set by reading: the columns' names, and how many rows had nothing in them.
	Header []string
	Blank  int

	layout layout
	// labelNames says what each number in the column of labels means, if the file tells.
	labelNames map[string]string
	pass       func(Row) error
	notes      []note
	limits     limits
	// rowsRead and bytesRead count the rows so far, and the text in their cells.
	rowsRead, bytesRead int64
}

// note is something that was assumed or left out. If it concerns rows, it has their count and the first one's place.
type note struct {
	text, first string
	count       int
}

func (t *Table) note(format string, args ...any) {
	t.notes = append(t.notes, note{text: fmt.Sprintf(format, args...)})
}

// count notes one more of some kind of row.
func (t *Table) count(kind, place string) {
	i := slices.IndexFunc(t.notes, func(n note) bool { return n.text == kind })
	if i < 0 {
		i = len(t.notes)
		t.notes = append(t.notes, note{text: kind, first: place})
	}
	t.notes[i].count++
}

// Notes says what was assumed about the file, and what was left out of it but for blank rows.
func (t *Table) Notes() (out []string) {
	for _, n := range t.notes {
		if n.count == 0 {
			out = append(out, fmt.Sprintf("%s: %s", t.Name, n.text))
		} else {
			out = append(out, fmt.Sprintf("%s: %s: %d, the first at %s", t.Name, n.text, n.count, n.first))
		}
	}
	return out
}

// errStopped unwinds a reader whose rows are no longer wanted.
var errStopped = errors.New("stopped")

// Rows reads the file, which may be compressed. An error, which names the file, is the last value.
func (t *Table) Rows(r io.Reader) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		t.pass = func(row Row) error {
			if !yield(row, nil) {
				return errStopped
			}
			return nil
		}
		if err := t.read(r); err != nil && !errors.Is(err, errStopped) {
			yield(Row{}, fmt.Errorf("%s: %w", t.Name, err))
		}
	}
}

var extensions = map[string]Format{
	".csv": CSV, ".tsv": TSV, ".tab": TSV, ".json": JSON, ".jsonl": JSONLines, ".ndjson": JSONLines,
	".parquet": Parquet, ".xlsx": XLSX, ".xlsm": XLSX,
}

func (t *Table) read(source io.Reader) error {
	r := bufio.NewReader(source)
	content, err := unpack(r)
	if err != nil {
		return err
	}
	if content != nil {
		source = content
		if t.limits.bytes > 0 {
			source = &bounded{source, t.limits.bytes, errLargeFile}
		}
		r = bufio.NewReader(source)
	}
	if t.Format == "" {
		name := strings.ToLower(t.Name)
		name = strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".bz2")
		t.Format = extensions[filepath.Ext(name)]
	}
	switch first := head(r); {
	case bytes.HasPrefix(first, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("this is an old or encrypted Office file; save it as .xlsx with no password, or as CSV")
	case t.Format == XLSX || bytes.HasPrefix(first, []byte("PK\x03\x04")):
		t.Format = XLSX
		return t.readWorkbook(r)
	case t.Format == Parquet || bytes.HasPrefix(first, []byte("PAR1\x15")):
		t.Format = Parquet
		if err := t.checkNoSheet(); err != nil {
			return err
		}
		return t.readParquet(source, r)
	}
	return t.readText(r)
}

func (t *Table) checkNoSheet() error {
	if t.Sheet != "" && t.Format != JSON {
		return errors.New("a sheet was named, and this is no workbook")
	}
	return nil
}

func (t *Table) readText(r io.Reader) error {
	source, err := newText(r, t.Encoding)
	guessed := t.Format == ""
	if err == nil && guessed {
		t.Format, err = t.guess(source)
	}
	if err = cmp.Or(err, t.checkNoSheet()); err != nil {
		return err
	}
	switch t.Format {
	case Lines:
		return t.readLines(source, guessed)
	case fastText:
		return t.readFastText(source)
	case CSV, TSV:
		return t.readDelimited(source)
	}
	rows := &jsonRows{Table: t}
	read := func() error {
		readAll := rows.readDocument
		if t.Format == JSONLines {
			readAll = rows.readLines
		}
		if err := readAll(source); err != nil {
			return err
		}
		return rows.flush()
	}
	if t.SameColumns {
		return t.withSameColumns(read)
	}
	return read()
}

func atLine(n int) string { return fmt.Sprint("line ", n) }

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

// emit hands over a row, unless it is blank.
func (t *Table) emit(r Row) error {
	// A workbook or a Parquet file can store one long text once, and give it to every row.
	t.rowsRead++
	t.bytesRead += int64(r.size())
	if err := cmp.Or(t.limits.checkRows(t.rowsRead), t.limits.checkBytes(t.bytesRead)); err != nil {
		return err
	}
	if r.size() > maxRowBytes {
		return fmt.Errorf("%s %w", r.Place, errLongRow)
	}
	if !slices.ContainsFunc(r.Cells, func(c Cell) bool { return filled(c.Text) }) {
		t.Blank++
		return nil
	}
	return t.pass(r)
}

// emitUnderHeader hands over a row that has the header's columns. at has the positions of those asked for.
func (t *Table) emitUnderHeader(place string, cells []Cell, at []int) error {
	row := Row{Place: place, Names: t.Header, Cells: cells}
	for _, i := range at {
		if err := row.want(t.Header[i], cells[i]); err != nil {
			return err
		}
	}
	return t.emit(row)
}

// emitCells is emitUnderHeader for a row of text, which may be short.
func (t *Table) emitCells(place string, texts []string, at []int) error {
	cells := make([]Cell, len(t.Header))
	for i, text := range texts[:min(len(texts), len(cells))] {
		cells[i].Text = text
	}
	return t.emitUnderHeader(place, cells, at)
}
