package dataset

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/contract"
)

// Cell is a value in a row.
type Cell struct {
	Text string
	// JSON has the value if the file says that it is not text: a number, a boolean, null, a list or an object.
	JSON json.RawMessage
}

func (c Cell) isNested() bool { return isList(c.JSON) || isObject(c.JSON) }

// Row is a record that is not blank.
type Row struct {
	// Place says where it is, such as "line 7".
	Place string
	// Names has the column's name for each cell. Rows may share it, and in JSON it may differ from row to row.
	Names []string
	Cells []Cell
	// Wanted has the values of the wanted columns (see [Table.Columns]), without the space around them.
	Wanted []string
}

// Get returns the text in any column, or "" if the row has no such column.
func (r Row) Get(column string) string {
	cell, _ := lookUp(r, column)
	return strings.TrimSpace(cell.Text)
}

// addWanted appends a cell to Wanted. A list of one value stands for that value.
func (r *Row) addWanted(column string, cell Cell) error {
	if isList(cell.JSON) {
		switch items := members(cell.JSON); len(items) {
		case 0:
			cell = Cell{}
		case 1:
			cell = jsonCell(items[0].value)
		}
	}
	if cell.isNested() {
		return fmt.Errorf("%s: %s must be one text or number, and is %.60s", r.Place, column, cell.Text)
	}
	r.Wanted = append(r.Wanted, strings.TrimSpace(cell.Text))
	return nil
}

// labelText returns the label as the row spells it. The label is the last of the wanted columns.
func (r Row) labelText() string { return r.Wanted[len(r.Wanted)-1] }

// size returns the bytes of text in the row's cells.
func (r Row) size() int {
	total := 0
	for _, cell := range r.Cells {
		total += len(cell.Text)
	}
	return total
}

// Item returns a row's text or texts. ok is false if any of them is empty.
func (t *Table) Item(r Row) (item contract.Item, ok bool) {
	texts := r.Wanted
	if t.labelled {
		texts = texts[:len(texts)-1]
	}
	switch {
	case slices.Contains(texts, ""):
		return contract.Item{}, false
	case len(texts) == 1 || t.layout.joined:
		return contract.Item{Text: strings.Join(texts, " ")}, true
	}
	return contract.Item{Text: texts[0], Text2: texts[1]}, true
}

// atLine and atRow return a [Row.Place]. Both count from 1.
func atLine(n int) string { return fmt.Sprint("line ", n) }
func atRow(n int) string  { return fmt.Sprint("row ", n) }

func hasText(cell string) bool { return strings.TrimSpace(cell) != "" }
