package sheet

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// rowsPerGroup bounds the rows that the Parquet writer holds in memory.
const rowsPerGroup = 20_000

// kind is the type of a column. It is the narrowest that holds all of the column's cells.
type kind int

const (
	kindUnknown kind = iota
	kindBool
	kindInteger
	kindNumber
	kindText
)

func kindOf(cell any) kind {
	switch cell.(type) {
	case nil:
		return kindUnknown
	case bool:
		return kindBool
	case int64:
		return kindInteger
	case float64:
		return kindNumber
	}
	return kindText
}

func (k kind) with(other kind) kind {
	if min(k, other) == kindBool && k != other {
		return kindText
	}
	return max(k, other)
}

func (k kind) node() parquet.Node {
	switch k {
	case kindBool:
		return parquet.Leaf(parquet.BooleanType)
	case kindInteger:
		return parquet.Int(64)
	case kindNumber:
		return parquet.Leaf(parquet.DoubleType)
	}
	return parquet.String()
}

// value converts a cell that is not nil.
func (k kind) value(cell any) parquet.Value {
	if integer, isInteger := cell.(int64); isInteger && k == kindNumber {
		return parquet.ValueOf(float64(integer))
	}
	if k == kindText {
		return parquet.ValueOf(fmt.Sprint(cell))
	}
	return parquet.ValueOf(cell)
}

// parquetTable keeps its rows in a temporary file, because a column's type is known only after the last one.
type parquetTable struct {
	header []string
	kinds  []kind
	rows   int

	spill    *os.File
	buffered *bufio.Writer
	encoder  *gob.Encoder
}

// NewParquet returns a writer of a Parquet file. The names in the header must all differ.
func NewParquet(header []string) (Writer, error) {
	spill, err := os.CreateTemp("", "langkern-rows-")
	if err != nil {
		return nil, err
	}
	t := &parquetTable{header: header, kinds: make([]kind, len(header)), spill: spill, buffered: bufio.NewWriter(spill)}
	t.encoder = gob.NewEncoder(t.buffered)
	return t, nil
}

func (t *parquetTable) Add(cells []any) error {
	for i, cell := range cells {
		t.kinds[i] = t.kinds[i].with(kindOf(cell))
	}
	t.rows++
	return t.encoder.Encode(cells)
}

func (t *parquetTable) Finish(w io.Writer) error {
	if err := t.buffered.Flush(); err != nil {
		return err
	}
	if _, err := t.spill.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoder := gob.NewDecoder(t.spill)
	writer := parquet.NewWriter(w, t.schema(), parquet.Compression(&parquet.Zstd),
		parquet.MaxRowsPerRowGroup(rowsPerGroup))
	for range t.rows {
		var cells []any
		if err := decoder.Decode(&cells); err != nil {
			return err
		}
		if _, err := writer.WriteRows([]parquet.Row{t.row(cells)}); err != nil {
			return err
		}
	}
	return writer.Close()
}

func (t *parquetTable) row(cells []any) parquet.Row {
	row := make(parquet.Row, len(cells))
	for column, cell := range cells {
		row[column] = parquet.NullValue().Level(0, 0, column)
		if cell != nil {
			row[column] = t.kinds[column].value(cell).Level(0, 1, column)
		}
	}
	return row
}

func (t *parquetTable) schema() *parquet.Schema {
	columns := orderedGroup{Group: parquet.Group{}, names: t.header}
	for i, name := range t.header {
		columns.Group[name] = parquet.Optional(t.kinds[i].node())
	}
	return parquet.NewSchema("rows", columns)
}

func (t *parquetTable) Close() {
	_ = t.spill.Close()
	_ = os.Remove(t.spill.Name())
}

// orderedGroup keeps its columns in the order of names. A plain group would sort them.
type orderedGroup struct {
	parquet.Group
	names []string
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int {
		return slices.Index(g.names, a.Name()) - slices.Index(g.names, b.Name())
	})
	return fields
}
