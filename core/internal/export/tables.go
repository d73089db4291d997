package export

// This file writes the tidy tables. Each has the rows of all the runs, with the run's ID and swept values beside them.
// It holds only one run's rows in memory.

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/langkern/langkern/core/internal/store"
)

// Table is one of the tidy tables.
type Table struct {
	// File is its name in the folder that it goes to.
	File  string
	Write func(ctx context.Context, out io.Writer) error
}

// Tables returns the tidy tables of a result folder, given its summary as it was read from there.
func Tables(f store.Folder, s *store.Summary) []Table {
	runs := finishedRuns(s)
	leading := leadingColumns(s)
	return []Table{
		newTable("runs.parquet", runs, slices.Concat(leading, measureColumns(runs)), readRunRow),
		newTable("traces.parquet", runs, leading, rowsIn[store.TraceRow](f, store.TraceFile)),
		newTable("predictions.parquet", runs, leading, numberedPredictionsIn(f)),
		newTable("support.parquet", runs, leading, rowsIn[store.SupportRow](f, store.SupportFile)),
	}
}

// runRow has what the table of runs has beside its numbers.
type runRow struct {
	Metric string `parquet:"metric"`
}

func readRunRow(r store.Run) ([]runRow, error) { return []runRow{{Metric: r.Metric}}, nil }

func rowsIn[Row any](f store.Folder, file string) func(store.Run) ([]Row, error) {
	return func(r store.Run) ([]Row, error) {
		table, err := store.ReadTable[Row](f.In(r.Dir), file)
		return table.Rows, err
	}
}

// numberedPrediction has the evaluation row's number, from 1, by which two runs' predictions can be joined.
type numberedPrediction struct {
	Row int64 `parquet:"row"`
	store.PredictionRow
}

func numberedPredictionsIn(f store.Folder) func(store.Run) ([]numberedPrediction, error) {
	return func(r store.Run) ([]numberedPrediction, error) {
		rows, err := rowsIn[store.PredictionRow](f, store.PredictionsFile)(r)
		numbered := make([]numberedPrediction, len(rows))
		for i, row := range rows {
			numbered[i] = numberedPrediction{Row: int64(i + 1), PredictionRow: row}
		}
		return numbered, err
	}
}

// newTable returns a table that has some columns, and then the fields of Row.
func newTable[Row any](file string, runs []variantRun, columns []column, read func(store.Run) ([]Row, error)) Table {
	write := func(ctx context.Context, out io.Writer) error {
		isEmbedded := func(field reflect.StructField) bool { return field.Anonymous }
		fields := slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[Row]()), isEmbedded)
		joined := reflect.New(joinedType(columns, fields))
		w := parquet.NewWriter(out, append(store.ParquetOptions(), parquet.SchemaOf(joined.Interface()))...)

		for _, r := range runs {
			rows, err := read(r.Run)
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return err
			}
			for i, c := range columns {
				joined.Elem().Field(i).Set(reflect.ValueOf(c.value(r)))
			}
			for _, row := range rows {
				for i, field := range fields {
					joined.Elem().Field(len(columns) + i).Set(reflect.ValueOf(row).FieldByIndex(field.Index))
				}
				if err := w.Write(joined.Interface()); err != nil {
					return err
				}
			}
		}
		return w.Close()
	}
	return Table{File: file, Write: write}
}

// joinedType returns a struct type with a field for each column, and then the given fields. The swept keys are known
// only now, and the Parquet library keeps columns in order only if it is given a struct.
//
// A swept key always has a column of its own name. Any other column of that name gets the prefix "run_".
func joinedType(columns []column, fields []reflect.StructField) reflect.Type {
	var joined []reflect.StructField
	add := func(tag string, fieldType reflect.Type) {
		joined = append(joined, reflect.StructField{
			Name: fmt.Sprint("Column", len(joined)),
			Type: fieldType,
			Tag:  reflect.StructTag(fmt.Sprintf("parquet:%q", tag)),
		})
	}
	giveWay := func(tag string) string {
		name, _, _ := strings.Cut(tag, ",")
		if slices.ContainsFunc(columns, func(c column) bool { return c.isSwept && c.name == name }) {
			return "run_" + tag
		}
		return tag
	}

	for _, c := range columns {
		name := strings.ReplaceAll(c.name, ",", "_") // In a tag, a comma ends the name.
		if !c.isSwept {
			name = giveWay(name)
		}
		add(name, reflect.TypeOf(c.value(variantRun{})))
	}
	for _, field := range fields {
		add(giveWay(field.Tag.Get("parquet")), field.Type)
	}
	return reflect.StructOf(joined)
}
