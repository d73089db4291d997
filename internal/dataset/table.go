package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

var errEmpty = errors.New("the file is empty")

// errStopped ends a loop over lines or rows early. It is never returned to another package.
var errStopped = errors.New("stopped")

// Table is a user's file, which is read a row at a time.
type Table struct {
	// Name is the file's name in messages.
	Name string
	// Format may be empty. Reading then sets it by the name's extension, or else by the content.
	Format Format
	Options
	// Sheet chooses among a workbook's sheets, or among the lists in a JSON object.
	Sheet string
	// Columns lists sets of column names. The file must have all of one set, and those become the wanted columns.
	Columns [][]string
	// SameColumns gives all rows of JSON the same columns, as a CSV of them needs. The file is then read to
	// its end before the first row is passed on.
	SameColumns bool

	// Header is set by reading, to the names of the columns.
	Header []string
	// Blank is set by reading, to the number of rows that had nothing in them.
	Blank int

	layout layout
	limits limits
	// labelled says that the last wanted column is the label.
	labelled bool
	// labelAliases says what each value of the label column means in a known data set.
	labelAliases map[string]string
	// labelNames says the same, if the file itself tells.
	labelNames map[string]string

	// yield passes a row to the caller of Rows.
	yield func(Row) error
	notes []note
	// rowsRead and bytesRead count the rows so far, and the text in their cells.
	rowsRead, bytesRead int64
}

// Rows reads the file, which may be compressed. An error names the file, and ends the sequence.
func (t *Table) Rows(r io.Reader) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		t.yield = func(row Row) error {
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

// read decompresses the file, and passes it to the reader of its format.
func (t *Table) read(source io.Reader) error {
	buffered := bufio.NewReader(source)
	content, compressed, err := decompress(buffered)
	if err != nil {
		return err
	}
	if compressed {
		source = content
		if t.limits.bytes > 0 {
			source = &limitedReader{Reader: content, left: t.limits.bytes, err: errLargeFile}
		}
		buffered = bufio.NewReader(source)
	}

	if t.Format == "" {
		t.Format = formatOfName(t.Name)
	}
	// A binary format is known by its first bytes, whatever the file is called.
	first := peekBuffered(buffered)
	switch {
	case bytes.HasPrefix(first, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("this is an old or encrypted Office file; save it as .xlsx with no password, or as CSV")
	case t.Format == XLSX || bytes.HasPrefix(first, []byte("PK\x03\x04")):
		t.Format = XLSX
		return t.readWorkbook(buffered)
	case t.Format == Parquet || bytes.HasPrefix(first, []byte("PAR1\x15")):
		t.Format = Parquet
		if err := t.checkNoSheet(); err != nil {
			return err
		}
		return t.readParquet(source, buffered)
	}
	return t.readText(buffered)
}

// readText decodes a file of text, and passes it to the reader of its format.
func (t *Table) readText(r io.Reader) error {
	source, err := newLineReader(r, t.Encoding)
	if err != nil {
		return err
	}
	guessed := t.Format == ""
	if guessed {
		t.Format, err = t.guessFormat(source)
		if err != nil {
			return err
		}
	}
	if err := t.checkNoSheet(); err != nil {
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
	if t.SameColumns {
		return t.readJSONWithSameColumns(source)
	}
	return t.readJSON(source)
}

func (t *Table) checkNoSheet() error {
	if t.Sheet != "" && t.Format != JSON {
		return errors.New("a sheet was named, and this is no workbook")
	}
	return nil
}

// emit checks a row against the limits, and passes it on unless it is blank. Every format's reader ends here.
func (t *Table) emit(row Row) error {
	// The cells are measured, because a small workbook or Parquet file can give one long text to every row.
	size := row.size()
	t.rowsRead++
	t.bytesRead += int64(size)
	if err := t.limits.check(t.rowsRead, t.bytesRead); err != nil {
		return err
	}
	if size > maxRowBytes {
		return longRowError(row.Place)
	}
	if !slices.ContainsFunc(row.Cells, func(c Cell) bool { return hasText(c.Text) }) {
		t.Blank++
		return nil
	}
	return t.yield(row)
}

// emitCells emits a row that has a cell for each column of the header. wanted has the wanted columns' positions.
func (t *Table) emitCells(place string, cells []Cell, wanted []int) error {
	row := Row{Place: place, Names: t.Header, Cells: cells}
	for _, i := range wanted {
		if err := row.addWanted(t.Header[i], cells[i]); err != nil {
			return err
		}
	}
	return t.emit(row)
}

// emitTexts is like emitCells for a row of text, which it pads or cuts to the width of the header.
func (t *Table) emitTexts(place string, texts []string, wanted []int) error {
	cells := make([]Cell, len(t.Header))
	for i := range min(len(texts), len(cells)) {
		cells[i].Text = texts[i]
	}
	return t.emitCells(place, cells, wanted)
}

// note tells the user of something that was assumed or left out.
type note struct {
	text string
	// count is the number of rows that it applies to, and firstPlace is where the first is.
	// A note about the whole file has neither.
	count      int
	firstPlace string
}

func (t *Table) addNote(format string, args ...any) {
	t.notes = append(t.notes, note{text: fmt.Sprintf(format, args...)})
}

// noteRow counts one more row, or sheet or list, under the note with this text.
func (t *Table) noteRow(text, place string) {
	for i := range t.notes {
		if t.notes[i].text == text {
			t.notes[i].count++
			return
		}
	}
	t.notes = append(t.notes, note{text: text, count: 1, firstPlace: place})
}

// Notes says what was assumed about the file, and what was left out of it. Blank rows are counted in Blank instead.
func (t *Table) Notes() (out []string) {
	for _, n := range t.notes {
		if n.count == 0 {
			out = append(out, fmt.Sprintf("%s: %s", t.Name, n.text))
		} else {
			out = append(out, fmt.Sprintf("%s: %s: %d, the first at %s", t.Name, n.text, n.count, n.firstPlace))
		}
	}
	return out
}
