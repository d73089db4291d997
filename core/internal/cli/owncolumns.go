package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/dataset"
)

// ownColumns keeps the columns of a user's file, when a command adds some of its own.
type ownColumns struct {
	// renameNotes tell the user of each input column that got another name.
	renameNotes []string
}

// before returns a row's own fields, and then the added ones.
func (o *ownColumns) before(added []field, row dataset.Row) []field {
	var own []field
	for i, name := range row.Names {
		if hasField(added, name) {
			name = o.renameColumn(name, row.Names)
		}
		own = append(own, field{name, row.Cells[i]})
	}
	return append(own, added...)
}

// hasField reports whether a column's name matches a field's, apart from case and surrounding space.
func hasField(fields []field, column string) bool {
	column = strings.TrimSpace(column)
	return slices.ContainsFunc(fields, func(f field) bool { return strings.EqualFold(f.name, column) })
}

// renameColumn returns a free name for an input column whose own name an added one needs. So label becomes
// input_label or, if that is taken too, input_input_label.
func (o *ownColumns) renameColumn(column string, taken []string) string {
	name := "input_" + strings.TrimSpace(column)
	for slices.Contains(taken, name) {
		name = "input_" + name
	}
	note := fmt.Sprintf("the column %s is kept as %s", column, name)
	if !slices.Contains(o.renameNotes, note) {
		o.renameNotes = append(o.renameNotes, note)
	}
	return name
}
