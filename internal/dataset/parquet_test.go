package dataset

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/langkern/langkern/internal/check"
)

func TestParquetsCommonTypesComeOutAsTheirValues(t *testing.T) {
	type row struct {
		Text  string    `parquet:"text"`
		At    time.Time `parquet:"at,timestamp(millisecond)"`
		Day   int32     `parquet:"day,date"`
		Price int64     `parquet:"price,decimal(2:10)"`
		Third float64   `parquet:"third"`
		Tags  []string  `parquet:"tags,list"`
		None  *int      `parquet:"none"`
	}
	file := parquetFile(t, []row{{
		Text:  "a",
		At:    time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC),
		Day:   1,
		Price: -1250,
		Third: 1.0 / 3,
		Tags:  []string{"x", "y"},
	}})
	got := check.Must(readCells("input", strings.NewReader(file)))(t)
	want := []string{"a", "2026-05-04T03:02:01Z", "1970-01-02", "-12.50", "0.3333333333333333", `["x","y"]`, ""}
	check.DeepEqual(t, "the cells", got, [][]string{want})
}

// arrowSchema is what pyarrow stores for a column of text and one named wait, of durations in microseconds.
const arrowSchema = "/////6gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAIAAABIAAAABAAAAND/" +
	"//8AAAESEAAAABwAAAAEAAAAAAAAAAQAAAB3YWl0AAAGAAgABgAGAAAAAAACABAAFAAIAAYABwAMAAAAEAAQAAAA" +
	"AAABBRAAAAAcAAAABAAAAAAAAAAEAAAAdGV4dAAAAAAEAAQABAAAAAAAAAA="

func TestParquetsRarerTypesComeOutAsTheirValues(t *testing.T) {
	type row struct {
		Text   string           `parquet:"text"`
		At     int32            `parquet:"at,time(millisecond)"`
		Wait   int64            `parquet:"wait"`
		ID     [16]byte         `parquet:"id,uuid"`
		Grid   [][]int32        `parquet:"grid,list"`
		Counts map[string]int32 `parquet:"counts"`
		Blob   []byte           `parquet:"blob"`
	}
	rows := []row{{
		Text:   "a",
		At:     34_200_000,
		Wait:   1_500_000,
		ID:     [16]byte{15: 1},
		Grid:   [][]int32{{1, 2}, {}, {3}},
		Counts: map[string]int32{"k": 4},
		Blob:   []byte{0, 1},
	}}
	var file bytes.Buffer
	check.OK(t, parquet.Write(&file, rows, parquet.KeyValueMetadata("ARROW:schema", arrowSchema)))
	got := check.Must(readCells("a.parquet", &file))(t)
	want := []string{
		"a", "09:30:00", "1.5s", "00000000-0000-0000-0000-000000000001", "[[1,2],[],[3]]", `["k"]`, "[4]", "AAE=",
	}
	check.DeepEqual(t, "the cells", got[0], want)
}

func TestHalfPrecisionIsDecoded(t *testing.T) {
	for bits, want := range map[uint16]float64{0x3800: 0.5, 0xbe00: -1.5, 0x0001: 1.0 / (1 << 24), 0x7bff: 65504} {
		check.Near(t, "a float16", float16(bits), want, 0)
	}
}

func TestAParquetFilesOwnLabelNamesComeBeforeTheSpecsValues(t *testing.T) {
	const metadata = `{"info": {"features": {"label": {"names": ["positive", "negative"], "_type": "ClassLabel"}}}}`
	rows := []labelledRow{{"good", 0}, {"bad", 1}}
	var file bytes.Buffer
	check.OK(t, parquet.Write(&file, rows, parquet.KeyValueMetadata("huggingface", metadata)))
	source := Source{File: check.File(t, t.TempDir(), "a.parquet", file.String())}
	got := check.Must(readLabelled(t, source))(t)
	check.DeepEqual(t, "the labels", got.Labels, []int{1, 0})
}

func TestAClassLabelColumnIsReadAsTheSpecSpellsIt(t *testing.T) {
	const words, digits = `["bad", "good"]`, `["1", "2"]`
	for title, c := range map[string]struct {
		classes       string
		stored        []int64
		names, values []string
		want          []int
	}{
		"names alone":     {words, []int64{0, -1, 1}, []string{"good", "bad"}, []string{"", ""}, []int{1, 0}},
		"numbers":         {words, []int64{0, -1, 1}, []string{"0", "1"}, []string{"", ""}, []int{0, 1}},
		"mapped numbers":  {words, []int64{0, -1, 1}, []string{"yes", "no"}, []string{"1", "0"}, []int{1, 0}},
		"one class":       {words, []int64{0, -1, 1}, []string{"good"}, []string{""}, []int{-1, 0}},
		"one label left":  {words, []int64{1, -1, 1}, []string{"bad", "good"}, []string{"", ""}, []int{1, 1}},
		"ratings by name": {digits, []int64{0, 1}, []string{"low", "high"}, []string{"1", "2"}, []int{0, 1}},
		"ratings, stored": {digits, []int64{0, 1}, []string{"low", "high"}, []string{"0", "1"}, []int{0, 1}},
	} {
		t.Run(title, func(t *testing.T) {
			type row struct {
				Text  string `parquet:"text"`
				Label int64  `parquet:"label"`
			}
			var rows []row
			for _, label := range c.stored {
				rows = append(rows, row{"a text", label})
			}
			metadata := `{"info": {"features": {"label": {"names": ` + c.classes + `, "_type": "ClassLabel"}}}}`
			var file bytes.Buffer
			check.OK(t, parquet.Write(&file, rows, parquet.KeyValueMetadata("huggingface", metadata)))

			source := Source{File: check.File(t, t.TempDir(), "a.parquet", file.String())}
			labels := check.Must(NewLabels(c.names, c.values))(t)
			got := check.Must(fromDisk.Read(t.Context(), source, labels))(t)
			check.DeepEqual(t, "the labels", got.Labels, c.want)
		})
	}
}
