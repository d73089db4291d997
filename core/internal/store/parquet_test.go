package store

import (
	"math"
	"testing"
	"time"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
)

func TestATableIsReadBackWithItsLabels(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, f Folder) {
		want := Table[PredictionRow]{
			Labels: []string{"no", "yes, \"quite\""},
			Rows: []PredictionRow{
				{Text: "première\nligne", Text2: new("second"), Probabilities: []float64{0.25, 0.75}, Decision: -1.5},
				{Text: "a zero is not null", Probabilities: []float64{1, 0}, GoldValue: new(0.0)},
			},
		}
		check.OK(t, WriteTable(f, PredictionsFile, want.Rows, LabelsMetadata(want.Labels)))
		check.DeepEqual(t, "the table", check.Must(ReadTable[PredictionRow](f, PredictionsFile))(t), want)
	})
}

func TestATableOfAnyLengthIsReadBackWhole(t *testing.T) {
	// The reader takes 4,096 rows at a time.
	for _, length := range []int{0, 1, 4096, 4097} {
		rows := make([]SupportRow, length)
		for i := range rows {
			rows[i].Alpha = float64(i)
		}
		f := inBucket()
		check.OK(t, WriteTable(f, SupportFile, rows))
		got := check.Must(ReadTable[SupportRow](f, SupportFile))(t).Rows
		check.DeepEqual(t, "the number of rows", len(got), length)
		for i, row := range got {
			if row != rows[i] {
				t.Fatalf("row %d of %d is %+v, want %+v", i, length, row, rows[i])
			}
		}
	}
}

func TestTheTraceKeepsInfinities(t *testing.T) {
	f := inBucket()
	rows := []TraceRow{{LogAccept: new(math.Inf(-1))}, {LogAccept: new(math.Inf(1))}, {}}
	check.OK(t, WriteTable(f, TraceFile, rows))
	check.DeepEqual(t, "the rows", check.Must(ReadTable[TraceRow](f, TraceFile))(t).Rows, rows)
}

func TestATableWithBadMetadataIsRefused(t *testing.T) {
	for message, metadata := range map[string][2]string{
		`it has format "2", and this langkern reads up to 1`: {formatKey, "2"},
		`it has format "mine"`:                               {formatKey, "mine"},
		"its labels are damaged":                             {labelsKey, "[1"},
	} {
		f := inBucket()
		check.OK(t, WriteTable(f, SupportFile, []SupportRow{{}}, metadata))
		_, err := ReadTable[SupportRow](f, SupportFile)
		check.Fails(t, err, f.Path(SupportFile), message)
	}
}

func TestATableThatLacksAColumnIsRefused(t *testing.T) {
	f := inBucket()
	check.OK(t, WriteTable(f, TraceFile, []SupportRow{{}}))
	_, err := ReadTable[TraceRow](f, TraceFile)
	check.Fails(t, err, "it has no column chain")
}

func TestATableThatWasCutShortIsRefused(t *testing.T) {
	f := inBucket()
	check.OK(t, WriteTable(f, SupportFile, []SupportRow{{Text: "a"}, {Text: "b"}}))
	whole := get(t, f, SupportFile)
	for length := 0; length < len(whole); length += 37 {
		if _, err := decodeTable[SupportRow]([]byte(whole[:length])); err == nil {
			t.Errorf("the first %d of %d bytes gave no error", length, len(whole))
		}
	}
}

func TestATraceRowHasLabelsByNameAndTimesInMilliseconds(t *testing.T) {
	labels := []string{"no", "yes"}
	var r chain.Row
	r.Parent = machine.Example{Point: &machine.Point{}, Label: 1}
	r.Label = 0
	r.Solve = 1500 * time.Microsecond

	row := NewTraceRow(r, labels)
	check.DeepEqual(t, "the parent's label", row.ParentLabel, "yes")
	check.DeepEqual(t, "the label", row.Label, new("no"))
	check.DeepEqual(t, "the second text", row.Text2, nil)
	check.DeepEqual(t, "the time to solve", row.SolveMS, 1.5)

	r.Label = -1
	check.DeepEqual(t, "the label of a text that was screened out", NewTraceRow(r, labels).Label, nil)
}
