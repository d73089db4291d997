package dataset

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/langkern/langkern/internal/check"
)

func gzipText(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

type labelled struct {
	Text  string  `parquet:"text"`
	Label float64 `parquet:"label"`
}

func parquetFile[Row any](t testing.TB, rows []Row) string {
	var out bytes.Buffer
	check.OK(t, parquet.Write(&out, rows))
	return out.String()
}

func workbookFile(t testing.TB, sheets ...[][]any) string {
	book := excelize.NewFile()
	for i, rows := range sheets {
		name := fmt.Sprint("Sheet", i+1)
		check.Must(book.NewSheet(name))(t)
		for j, row := range rows {
			check.OK(t, book.SetSheetRow(name, fmt.Sprint("A", j+1), &row))
		}
	}
	return check.Must(book.WriteToBuffer())(t).String()
}

// cells reads a table that has the column text.
func cells(name string, r io.Reader) (out [][]string, _ error) {
	for row, err := range (&Table{Name: name, Columns: [][]string{{"text"}}}).Rows(r) {
		if err != nil {
			return out, err
		}
		var texts []string
		for _, c := range row.Cells {
			texts = append(texts, c.Text)
		}
		out = append(out, texts)
	}
	return out, nil
}

func TestEveryCellIsKept(t *testing.T) {
	type typed struct {
		Text  string    `parquet:"text"`
		At    time.Time `parquet:"at,timestamp(millisecond)"`
		Day   int32     `parquet:"day,date"`
		Price int64     `parquet:"price,decimal(2:10)"`
		Third float64   `parquet:"third"`
		Tags  []string  `parquet:"tags,list"`
		None  *int      `parquet:"none"`
	}
	for _, c := range []struct {
		name, content string
		want          [][]string
	}{
		{"a.csv", "id,text,more\n1,\"two\r\n\r\nlines\"\n2,a 5\" disk,x\n", [][]string{{"1", "two\n\nlines", ""}, {"2", `a 5" disk`, "x"}}},
		{"a.csv", "text\nWell, yes\n\"No, \"\"no\"\"\"\n", [][]string{{"Well, yes"}, {`No, "no"`}}},
		{"a.tsv", "id\ttext\n1\t\"open\n2\tshut\"\n3\t\"Hm\" she said\n", [][]string{{"1", `"open`}, {"2", `shut"`}, {"3", `"Hm" she said`}}},
		{"a.tsv", "id\ttext\n1\t\"two\nlines\"\n", [][]string{{"1", "two\nlines"}}},
		{"input", "One, two\n\n[3] \"four\n", [][]string{{"One, two"}, {`[3] "four`}}},
		{"input", "id;text\n1;One, two\n", [][]string{{"1", "One, two"}}},
		{"input", `{"text": "a", "n": 1.50, "o": {"k": [1, null]}, "z": null}` + "\n", [][]string{{"a", "1.50", `{"k":[1,null]}`, ""}}},
		{"input", "[\n \"a\", \"b\"]", [][]string{{"a"}, {"b"}}},
		{"input", workbookFile(t, [][]any{{"text"}, {"a"}, {"b", nil, 2}}), [][]string{{"a", "", ""}, {"b", "", "2"}}},
		{
			"input", parquetFile(t, []typed{{"a", time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC), 1, -1250, 1.0 / 3, []string{"x", "y"}, nil}}),
			[][]string{{"a", "2026-05-04T03:02:01Z", "1970-01-02", "-12.50", "0.3333333333333333", `["x","y"]`, ""}},
		},
	} {
		if got, err := cells(c.name, strings.NewReader(c.content)); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%.60q: got %q, %v", c.content, got, err)
		}
	}
}

// endless repeats a text, and counts what was read.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestARowPastTheLimitIsRefusedWithoutReadingOn(t *testing.T) {
	for _, c := range [][3]string{
		{"a.txt", "", "a"}, {"a.csv", "", "a,"}, {"a.csv", "text,id\n\"", "a\n"}, {"a.jsonl", `{"text": "`, "a"},
		{"a.json", `[{"text": "`, "a"}, {"a.json", `[{`, `"a": 1, `},
	} {
		rest := &endless{text: c[2]}
		_, err := cells(c[0], io.MultiReader(strings.NewReader(c[1]), rest))
		if check.Fails(t, err, c[0], "limit of 1 MB"); rest.read > 4*maxRowBytes {
			t.Errorf("%q: %d bytes were read", c, rest.read)
		}
	}
	_, err := cells("a.csv", strings.NewReader("text"+strings.Repeat(",", maxColumns)))
	check.Fails(t, err, "the limit is 16384")
}

// Whatever the bytes, reading ends, and rows are whole and valid text.
func FuzzTable(f *testing.F) {
	names := []string{"a.csv", "a.tsv", "a.json", "a.jsonl", "a.parquet", "a.xlsx", "input"}
	for i, content := range []string{
		"Title\nid;text\r\n1;\"a\"\"\nb\"\n2;caf\xe9", "\xff\xfet\x00e\x00x\x00t\x00\n\x00\"\x00a\x00", `{"a": [1], "b": [{"text": "a"}], "c": {"text": 1}}`, `{"text": null}`,
		parquetFile(f, []labelled{{"a", 1}}), workbookFile(f, [][]any{{"text"}, {"a"}}), gzipText("text\ta\nb\tc"),
	} {
		f.Add(uint8(i), []byte(content))
	}
	f.Fuzz(func(t *testing.T, kind uint8, content []byte) {
		table := &Table{Name: names[int(kind)%len(names)], Columns: [][]string{{"text"}}}
		for row, err := range table.Rows(bytes.NewReader(content)) {
			if err == nil && (len(row.Names) != len(row.Cells) || !utf8.ValidString(row.Wanted[0])) {
				t.Errorf("got %v", row)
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
		if got, err := cells("a.csv", iotest.OneByteReader(&file)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func FuzzVectors(f *testing.F) {
	f.Add("+1 1:0.5 3:-2 # a remark\n-1 qid:4 0:1\n")
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := ReadVectors(strings.NewReader(text), 0); err == nil && len(v.Rows) != len(v.Targets) {
			t.Errorf("%d rows have %d targets", len(v.Rows), len(v.Targets))
		}
	})
}
