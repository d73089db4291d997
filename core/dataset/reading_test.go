package dataset

import (
	"bytes"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"

	"github.com/langkern/langkern/internal/check"
)

// wanted returns the first wanted value of each row, and the table's notes.
func wanted(table *Table, r io.Reader) (texts []string, notes string, _ error) {
	if table.Columns == nil {
		table.Columns = [][]string{{"text"}}
	}
	for row, err := range table.Rows(r) {
		if err != nil {
			return nil, "", err
		}
		texts = append(texts, row.Wanted[0])
	}
	return texts, strings.Join(table.Notes(), "\n"), nil
}

func TestOptionsSettleWhatAFileLeavesOpen(t *testing.T) {
	cyrillic := check.Must(charmap.Windows1251.NewEncoder().String("text\nПётр\n"))(t)
	for _, c := range []struct {
		table   Table
		content string
		want    []string
	}{
		{Table{Name: "a.csv", Options: Options{Encoding: "windows-1251"}}, cyrillic, []string{"Пётр"}},
		{Table{Name: "a.csv", Options: Options{Encoding: "utf-16le"}}, "t\x00e\x00x\x00t\x00\n\x00a\x00", []string{"a"}},
		{Table{Name: "a.csv", Options: Options{Encoding: "gbk"}}, "\uFEFFtext\né\n", []string{"é"}},
		{Table{Name: "a.csv", Options: Options{Delimiter: "~"}}, "id~text\n1~a,b\n", []string{"a,b"}},
		{Table{Name: "a.csv", Options: Options{HeaderRow: new(2)}}, "a,b,c\nid,text,x\n1,one,2\n", []string{"one"}},
		{Table{Name: "a.csv", Options: Options{HeaderRow: new(0)}}, "text\ntwo\n", []string{"text", "two"}},
		{Table{Name: "a", Options: Options{HeaderRow: new(0)}, Columns: [][]string{{"2"}}}, "x\tone,1\ny\ttwo\n", []string{"one,1", "two"}},
		{Table{Name: "a", Options: Options{HeaderRow: new(0)}, Columns: [][]string{{"2"}}}, workbookFile(t, [][]any{{1, "a"}, {2, "b"}}), []string{"a", "b"}},
		{Table{Name: "a.json", Sheet: "test"}, `{"train": [{"text": "a"}], "test": [{"text": "b"}]}`, []string{"b"}},
		{Table{Name: "a.json", Columns: [][]string{{"data.parts.1"}}}, `[{"data": {"parts": ["a", "b"]}}, {"id": 2}]`, []string{"b", ""}},
	} {
		got, _, err := wanted(&c.table, strings.NewReader(c.content))
		if err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%.50q: got %q, %v, want %q", c.content, got, err, c.want)
		}
	}
	_, _, err := wanted(&Table{Name: "a.csv", Options: Options{HeaderRow: new(0)}}, strings.NewReader("1;a,b\n"))
	check.Fails(t, err, "--delimiter")
}

func TestLinesAndTablesAreNotTakenForEachOther(t *testing.T) {
	for content, want := range map[string][]string{
		"Hello, world\nYes, it is\n":             {"Hello, world", "Yes, it is"},
		"Call, text, or write\nThank you\n":      {"Call, text, or write", "Thank you"},
		"one\ncall,text\nthree\n":                {"one", "call,text", "three"},
		"id,text,n\n1, \"a, b\"\n":               {"a, b"},
		"one\ntext\nthree\n":                     {"one", "text", "three"},
		"It cost 1,000 euros\nWhy\nWho knows\n":  {"It cost 1,000 euros", "Why", "Who knows"},
		"Ticket export\nid,text\n1,one\n2,two\n": {"one", "two"},
	} {
		got, _, err := wanted(&Table{Name: "input"}, strings.NewReader(content))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q, %v, want %q", content, got, err, want)
		}
	}
	const table = "id,message\n1,one\n2,two\n"
	// A slow pipe has given too little to go by when the first line is read.
	for _, r := range []io.Reader{strings.NewReader(table), iotest.OneByteReader(strings.NewReader(table))} {
		_, _, err := wanted(&Table{Name: "input"}, r)
		check.Fails(t, err, "--text", "--input lines")
	}
}

func TestNoRowIsMergedOrDroppedWithoutAWord(t *testing.T) {
	for _, c := range []struct {
		name, content string
		rows          int
		note          string
	}{
		{"a.tsv", "text\tn\n\"open\t1\n\nmiddle\t2\nshut\"\t3\n", 3, "read as a character: 1, the first at line 2"},
		{"a.tsv", "id\ttext\tn\n1\t\"open\tx\n2\tshort\n3\tshut\"\ty\n", 3, "fewer cells than the header: 1, the first at line 3"},
		{"a.tsv", "text\n\"open\nshut\"\nnext\n", 2, "span several lines, each of which could be a row: 1"},
		{"a.csv", "id,text\n1,\"open\n2,shut\"\n", 1, "span several lines"},
		{"a.csv", "Title\n\nid,text\n1,a\n", 1, "above the header, left out: 2"},
		{"a.json", `{"rows": [{"text": "a"}], "users": [{"id": 1}]}`, 1, "left out: 1, the first at users"},
		{"a.csv", "id,text\n1,\"two\nlines\"\n", 1, ""},
		{"a.csv", "id,text\n1,\"open\n2,one, more\n3,shut\"\n", 1, "span several lines"},
		{"a.json", `{"T1": {"text": "a"}, "T2": {"text": "b", "replies": [{"text": "c"}]}, "T3": {"text": "d"}}`, 3, ""},
		{"a.xlsx", workbookFile(t, [][]any{{"text"}, {"a"}}, [][]any{{"body"}, {"b"}}), 1, "the first at Sheet2"},
	} {
		got, notes, err := wanted(&Table{Name: c.name}, strings.NewReader(c.content))
		if err != nil || len(got) != c.rows || !strings.Contains(notes, c.note) || (c.note == "") != (notes == "") {
			t.Errorf("%q: got %q with the notes %q and %v, want %d rows and %q", c.content, got, notes, err, c.rows, c.note)
		}
	}
}

func TestRowsOfJSONKeepTheirKeysAndCanShareOneHeader(t *testing.T) {
	table := &Table{Name: "a.json", Columns: [][]string{{"text"}}, SameColumns: true}
	var got [][]string
	for row, err := range table.Rows(strings.NewReader(`{"T-1": {"text": "a"}, "T-2": {"who": "b", "text": "c"}}`)) {
		check.OK(t, err)
		got = append(got, row.Names, []string{row.Cells[0].Text, row.Cells[1].Text, row.Cells[2].Text})
	}
	header := []string{"key", "text", "who"}
	if want := [][]string{header, {"T-1", "a", ""}, header, {"T-2", "c", "b"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWorkbookGivesStoredValuesAndISODates(t *testing.T) {
	book := excelize.NewFile()
	header := []any{"text"}
	want := []string{"a"}
	check.OK(t, book.SetCellValue("Sheet1", "A2", "a"))
	for i, c := range []struct {
		value any
		id    int
		code  string
		want  string
	}{
		{1234.5678, 4, "", "1234.5678"},
		{0.256, 9, "", "0.256"},
		{-2.5, 0, `0 "days";[Red]0`, "-2.5"},
		{46085, 14, "", "2026-03-04"},
		{46085.75, 0, "dd/mm/yyyy", "2026-03-04T18:00:00"},
		{0.395833333333333, 20, "", "09:30:00"},
		{1.5, 0, "[h]:mm", "36:00:00"},
		{-0.125, 46, "", "-03:00:00"},
		{12.5, 0, "#,##0.00 USD", "12.5"},
		{0.5, 0, "hh:mm:ss.000", "12:00:00"},
		{"007", 14, "", "007"},
		{"1.10", 2, "", "1.10"},
		{int64(1234567890123456789), 11, "", "1234567890123456789"},
		{true, 0, "", "TRUE"},
	} {
		style := &excelize.Style{NumFmt: c.id}
		if c.code != "" {
			style.CustomNumFmt = &c.code
		}
		cell := check.Must(excelize.CoordinatesToCellName(i+2, 2))(t)
		check.OK(t, book.SetCellValue("Sheet1", cell, c.value))
		check.OK(t, book.SetCellStyle("Sheet1", cell, cell, check.Must(book.NewStyle(style))(t)))
		header = append(header, cell)
		want = append(want, c.want)
	}
	check.OK(t, book.SetSheetRow("Sheet1", "A1", &header))
	got, err := cells("a.xlsx", check.Must(book.WriteToBuffer())(t))
	if err != nil || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

// arrowSchema is what pyarrow stores for a column of text and one named wait, of durations in microseconds.
const arrowSchema = "/////6gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAIAAABIAAAABAAAAND/" +
	"//8AAAESEAAAABwAAAAEAAAAAAAAAAQAAAB3YWl0AAAGAAgABgAGAAAAAAACABAAFAAIAAYABwAMAAAAEAAQAAAA" +
	"AAABBRAAAAAcAAAABAAAAAAAAAAEAAAAdGV4dAAAAAAEAAQABAAAAAAAAAA="

func TestParquetsLogicalTypesComeOutAsTheirValues(t *testing.T) {
	type row struct {
		Text   string           `parquet:"text"`
		At     int32            `parquet:"at,time(millisecond)"`
		Wait   int64            `parquet:"wait"`
		ID     [16]byte         `parquet:"id,uuid"`
		Grid   [][]int32        `parquet:"grid,list"`
		Counts map[string]int32 `parquet:"counts"`
		Blob   []byte           `parquet:"blob"`
	}
	var file bytes.Buffer
	one := row{"a", 34_200_000, 1_500_000, [16]byte{15: 1}, [][]int32{{1, 2}, {}, {3}}, map[string]int32{"k": 4}, []byte{0, 1}}
	check.OK(t, parquet.Write(&file, []row{one}, parquet.KeyValueMetadata("ARROW:schema", arrowSchema)))
	got, err := cells("a.parquet", &file)
	want := []string{"a", "09:30:00", "1.5s", "00000000-0000-0000-0000-000000000001", "[[1,2],[],[3]]", `["k"]`, "[4]", "AAE="}
	if err != nil || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
	for bits, want := range map[uint16]float64{0x3800: 0.5, 0xbe00: -1.5, 0x0001: 1.0 / (1 << 24), 0x7bff: 65504} {
		check.Near(t, "a float16", float16(bits), want, 0)
	}
}

func TestAParquetFilesOwnLabelNamesComeBeforeTheSpecsValues(t *testing.T) {
	const metadata = `{"info": {"features": {"label": {"names": ["positive", "negative"], "_type": "ClassLabel"}}}}`
	var file bytes.Buffer
	check.OK(t, parquet.Write(&file, []labelled{{"good", 0}, {"bad", 1}}, parquet.KeyValueMetadata("huggingface", metadata)))
	got := check.Must(read(t, Source{File: check.File(t, t.TempDir(), "a.parquet", file.String())}))(t)
	if want := []int{1, 0}; !reflect.DeepEqual(got.Labels, want) {
		t.Errorf("got the labels %v, want %v", got.Labels, want)
	}
}

func TestARowOfDataIsNotTakenForTheHeader(t *testing.T) {
	for _, content := range []string{
		"#,kind,body\n1,text,a\n", "id, kind, body\n1,text,a\n", "id,kind,body,\n1,text,a,a remark\n",
		",kind,body\n1,text,a\n", "id,kind\n1,mail\n\n2,text\n", "kind\nmail\ntext\nphone\n",
	} {
		_, _, err := wanted(&Table{Name: "a.csv"}, strings.NewReader(content))
		check.Fails(t, err, `there is no column "text"`, "is the header, give --header-row")
	}
	_, _, err := wanted(&Table{Name: "a.json"}, strings.NewReader(`{"text": "A title", "rows": [{"text": "a"}]}`))
	check.Fails(t, err, "--sheet")
}
