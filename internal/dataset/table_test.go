package dataset

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/langkern/langkern/internal/check"
)

func TestEveryCellIsKept(t *testing.T) {
	for _, c := range []struct {
		name, content string
		want          [][]string
	}{
		{
			"a.csv", "id,text,more\n1,\"two\r\n\r\nlines\"\n2,a 5\" disk,x\n",
			[][]string{{"1", "two\n\nlines", ""}, {"2", `a 5" disk`, "x"}},
		},
		{"a.csv", "text\nWell, yes\n\"No, \"\"no\"\"\"\n", [][]string{{"Well, yes"}, {`No, "no"`}}},
		{
			"a.tsv", "id\ttext\n1\t\"open\n2\tshut\"\n3\t\"Hm\" she said\n",
			[][]string{{"1", `"open`}, {"2", `shut"`}, {"3", `"Hm" she said`}},
		},
		{"a.tsv", "id\ttext\n1\t\"two\nlines\"\n", [][]string{{"1", "two\nlines"}}},
		{"input", "One, two\n\n[3] \"four\n", [][]string{{"One, two"}, {`[3] "four`}}},
		{"input", "id;text\n1;One, two\n", [][]string{{"1", "One, two"}}},
		{
			"input", `{"text": "a", "n": 1.50, "o": {"k": [1, null]}, "z": null}` + "\n",
			[][]string{{"a", "1.50", `{"k":[1,null]}`, ""}},
		},
		{"input", "[\n \"a\", \"b\"]", [][]string{{"a"}, {"b"}}},
		{"input", workbookFile(t, [][]any{{"text"}, {"a"}, {"b", nil, 2}}), [][]string{{"a", "", ""}, {"b", "", "2"}}},
	} {
		got := check.Must(readCells(c.name, strings.NewReader(c.content)))(t)
		check.DeepEqual(t, fmt.Sprintf("%.60q", c.content), got, c.want)
	}
}

func TestOptionsDecideHowAFileIsRead(t *testing.T) {
	csvWith := func(o Options) Table { return Table{Name: "a.csv", Options: o} }
	secondColumn := Table{Name: "a", Options: Options{HeaderRow: new(0)}, Columns: [][]string{{"2"}}}
	cyrillic := check.Must(charmap.Windows1251.NewEncoder().String("text\nПётр\n"))(t)
	for _, c := range []struct {
		table   Table
		content string
		want    []string
	}{
		{csvWith(Options{Encoding: "windows-1251"}), cyrillic, []string{"Пётр"}},
		{csvWith(Options{Encoding: "utf-16le"}), "t\x00e\x00x\x00t\x00\n\x00a\x00", []string{"a"}},
		{csvWith(Options{Encoding: "gbk"}), "\uFEFFtext\né\n", []string{"é"}},
		{csvWith(Options{Delimiter: "~"}), "id~text\n1~a,b\n", []string{"a,b"}},
		{csvWith(Options{HeaderRow: new(2)}), "a,b,c\nid,text,x\n1,one,2\n", []string{"one"}},
		{csvWith(Options{HeaderRow: new(0)}), "text\ntwo\n", []string{"text", "two"}},
		{secondColumn, "x\tone,1\ny\ttwo\n", []string{"one,1", "two"}},
		{secondColumn, workbookFile(t, [][]any{{1, "a"}, {2, "b"}}), []string{"a", "b"}},
		{Table{Name: "a.json", Sheet: "test"}, `{"train": [{"text": "a"}], "test": [{"text": "b"}]}`, []string{"b"}},
		{
			Table{Name: "a.json", Columns: [][]string{{"data.parts.1"}}},
			`[{"data": {"parts": ["a", "b"]}}, {"id": 2}]`,
			[]string{"b", ""},
		},
	} {
		got, _, err := readWanted(&c.table, strings.NewReader(c.content))
		check.OK(t, err)
		check.DeepEqual(t, fmt.Sprintf("%.50q", c.content), got, c.want)
	}

	ambiguous := csvWith(Options{HeaderRow: new(0)})
	_, _, err := readWanted(&ambiguous, strings.NewReader("1;a,b\n"))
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
		got, _, err := readWanted(&Table{Name: "input"}, strings.NewReader(content))
		check.OK(t, err)
		check.DeepEqual(t, content, got, want)
	}
	const table = "id,message\n1,one\n2,two\n"
	// A slow pipe has given too little to go by when the first line is read.
	for _, r := range []io.Reader{strings.NewReader(table), iotest.OneByteReader(strings.NewReader(table))} {
		_, _, err := readWanted(&Table{Name: "input"}, r)
		check.Fails(t, err, "--text", "--input lines")
	}
}

func TestNoRowIsMergedOrDroppedWithoutANote(t *testing.T) {
	for _, c := range []struct {
		name, content string
		rows          int
		note          string
	}{
		{"a.tsv", "text\tn\n\"open\t1\n\nmiddle\t2\nshut\"\t3\n", 3, "read as a character: 1, the first at line 2"},
		{
			"a.tsv", "id\ttext\tn\n1\t\"open\tx\n2\tshort\n3\tshut\"\ty\n",
			3, "fewer cells than the header: 1, the first at line 3",
		},
		{"a.tsv", "text\n\"open\nshut\"\nnext\n", 2, "span several lines, each of which could be a row: 1"},
		{"a.csv", "id,text\n1,\"open\n2,shut\"\n", 1, "span several lines"},
		{"a.csv", "Title\n\nid,text\n1,a\n", 1, "above the header, left out: 2"},
		{"a.json", `{"rows": [{"text": "a"}], "users": [{"id": 1}]}`, 1, "left out: 1, the first at users"},
		{"a.csv", "id,text\n1,\"two\nlines\"\n", 1, ""},
		{"a.csv", "id,text\n1,\"open\n2,one, more\n3,shut\"\n", 1, "span several lines"},
		{
			"a.json", `{"T1": {"text": "a"}, "T2": {"text": "b", "replies": [{"text": "c"}]}, "T3": {"text": "d"}}`,
			3, "",
		},
		{"a.xlsx", workbookFile(t, [][]any{{"text"}, {"a"}}, [][]any{{"body"}, {"b"}}), 1, "the first at Sheet2"},
	} {
		what := fmt.Sprintf("%.60q", c.content)
		got, notes, err := readWanted(&Table{Name: c.name}, strings.NewReader(c.content))
		check.OK(t, err)
		check.DeepEqual(t, what+": the number of rows", len(got), c.rows)
		if c.note == "" {
			check.DeepEqual(t, what+": the notes", notes, "")
		} else if !strings.Contains(notes, c.note) {
			t.Errorf("%s: got the notes %q, want one with %q", what, notes, c.note)
		}
	}
}

func TestARowOfDataIsNotTakenForTheHeader(t *testing.T) {
	for _, content := range []string{
		"#,kind,body\n1,text,a\n", "id, kind, body\n1,text,a\n", "id,kind,body,\n1,text,a,a remark\n",
		",kind,body\n1,text,a\n", "id,kind\n1,mail\n\n2,text\n", "kind\nmail\ntext\nphone\n",
	} {
		_, _, err := readWanted(&Table{Name: "a.csv"}, strings.NewReader(content))
		check.Fails(t, err, `there is no column "text"`, "is the header, give --header-row")
	}
	_, _, err := readWanted(&Table{Name: "a.json"}, strings.NewReader(`{"text": "A title", "rows": [{"text": "a"}]}`))
	check.Fails(t, err, "--sheet")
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

// Whatever the bytes, reading ends, and rows are whole and valid text.
func FuzzTable(f *testing.F) {
	seeds := []struct{ name, content string }{
		{"a.csv", "Title\nid;text\r\n1;\"a\"\"\nb\"\n2;caf\xe9"},
		{"a.tsv", "\xff\xfet\x00e\x00x\x00t\x00\n\x00\"\x00a\x00"},
		{"a.json", `{"a": [1], "b": [{"text": "a"}], "c": {"text": 1}}`},
		{"a.jsonl", `{"text": null}`},
		{"a.parquet", parquetFile(f, []labelledRow{{"a", 1}})},
		{"a.xlsx", workbookFile(f, [][]any{{"text"}, {"a"}})},
		{"input", gzipText("text\ta\nb\tc")},
	}
	for i, seed := range seeds {
		f.Add(uint8(i), []byte(seed.content))
	}
	f.Fuzz(func(t *testing.T, kind uint8, content []byte) {
		table := &Table{Name: seeds[int(kind)%len(seeds)].name, Columns: [][]string{{"text"}}}
		for row, err := range table.Rows(bytes.NewReader(content)) {
			if err != nil {
				continue
			}
			check.DeepEqual(t, "the number of names", len(row.Names), len(row.Cells))
			if !utf8.ValidString(row.Wanted[0]) {
				t.Errorf("got %q, want valid UTF-8", row.Wanted[0])
			}
		}
	})
}

// What a CSV writer wrote is read back, however the bytes arrive.
func FuzzDelimitedRoundTrip(f *testing.F) {
	f.Add("a, \"b\"\n\nc", "é;", uint8(0))
	f.Add("\"", "a\tb\nc", uint8(1))
	f.Fuzz(func(t *testing.T, a, b string, separator uint8) {
		want := [][]string{{"1", a, b}, {"2", b, a}}
		if !utf8.ValidString(a) || !utf8.ValidString(b) || strings.ContainsAny(a+b, "\r\x00") {
			return
		}
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma = rune(",;|"[separator%3])
		check.OK(t, w.WriteAll(append([][]string{{"id", "text", "more"}}, want...)))
		got := check.Must(readCells("a.csv", iotest.OneByteReader(&file)))(t)
		check.DeepEqual(t, "the cells", got, want)
	})
}
