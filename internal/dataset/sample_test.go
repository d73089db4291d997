package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func numberedRows(count int) []string {
	var rows []string
	for i := range count {
		rows = append(rows, fmt.Sprintf("row %d,not a label", i))
	}
	return rows
}

func sampleOf(t *testing.T, rows []string, s Source) (*Data, error) {
	t.Helper()
	s.File = check.File(t, t.TempDir(), "rows.csv", "text,label\n"+strings.Join(rows, "\n"))
	return Reader{Open: openFile}.ReadSample(t.Context(), s, 50)
}

func TestASampleDoesNotDependOnTheOrderOrTheRepeatsOfRows(t *testing.T) {
	rows := numberedRows(1000)
	first := check.Must(sampleOf(t, rows, Source{}))(t)
	check.Equal(t, "the size of the sample", len(first.Items), 50)
	check.Equal(t, "the labels read", len(first.Labels), 0)
	if notes := strings.Join(first.Notes, "\n"); !strings.Contains(notes, "50 of its 1000 rows") {
		t.Errorf("got the notes %q, want the size of the sample in them", notes)
	}

	slices.Reverse(rows)
	second := check.Must(sampleOf(t, slices.Concat(rows, rows), Source{}))(t)
	check.DeepEqual(t, "the sample of the rows reversed and doubled", second.Items, first.Items)
}

func TestASampleIsTakenAfterSkipAndLimit(t *testing.T) {
	data := check.Must(sampleOf(t, numberedRows(10), Source{Skip: 3, Limit: 1}))(t)
	check.DeepEqual(t, "the sample", data.Items, []contract.Item{{Text: "row 3"}})
}

func TestAFileWithNoTextsGivesNoSample(t *testing.T) {
	_, err := sampleOf(t, []string{",a", ",b"}, Source{})
	check.Fails(t, err, "rows.csv")
}

func TestAReservoirHoldsLittleMoreThanTwiceItsSample(t *testing.T) {
	r := reservoir{size: 10, items: map[uint64]contract.Item{}}
	for _, row := range numberedRows(1000) {
		r.add(contract.Item{Text: row})
		if len(r.items) > 21 {
			t.Fatalf("got %d items held, want at most 21", len(r.items))
		}
	}
}
