package dataset

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// filesOf returns a file of each format, by its name. Each has the same text in so many rows.
func filesOf(t *testing.T, text string, rows int) map[string]string {
	object := `{"text": "` + text + `"}`
	return map[string]string{
		"a.csv":      "text\n" + strings.Repeat(text+"\n", rows),
		"a.txt.gz":   gzipText(strings.Repeat(text+"\n", rows)),
		"a.jsonl.gz": gzipText(strings.Repeat(object+"\n", rows)),
		"a.json":     "[" + strings.Repeat(object+",", rows-1) + object + "]",
		"a.parquet":  parquetFile(t, slices.Repeat([]labelledRow{{text, 0}}, rows)),
		"a.xlsx":     workbookFile(t, append([][]any{{"text"}}, slices.Repeat([][]any{{text}}, rows)...)),
	}
}

func TestEveryFormatIsHeldToTheLimitOfRows(t *testing.T) {
	for name, content := range filesOf(t, "a", 11) {
		t.Run(name, func(t *testing.T) {
			source := Source{File: check.File(t, t.TempDir(), name, content)}
			check.Must(fromDisk.readWithin(t.Context(), source, nil, limits{bytes: 1 << 20, rows: 11}))(t)
			_, err := fromDisk.readWithin(t.Context(), source, nil, limits{bytes: 1 << 20, rows: 10})
			check.Fails(t, err, name, "limit of 10 rows")

			source.Limit = 2
			first := check.Must(fromDisk.readWithin(t.Context(), source, nil, limits{bytes: 1 << 20, rows: 2}))(t)
			if len(first.Items) != 2 {
				t.Errorf("got %d of the first rows, want 2", len(first.Items))
			}
		})
	}
}

func TestEveryFormatIsHeldToTheLimitOfBytes(t *testing.T) {
	for name, content := range filesOf(t, strings.Repeat("a", 10_000), 20) {
		source := Source{File: check.File(t, t.TempDir(), name, content)}
		_, err := fromDisk.readWithin(t.Context(), source, nil, limits{bytes: 100_000, rows: 100})
		if !errors.Is(err, errLargeFile) {
			t.Errorf("%s: got %v, want it refused as too large", name, err)
		}
	}
}

func TestAGzipPastALimitIsRefusedBeforeAnyRowIsParsed(t *testing.T) {
	source := Source{File: check.File(t, t.TempDir(), "a.jsonl.gz", gzipText(strings.Repeat("no JSON\n", 100)))}
	_, err := fromDisk.readWithin(t.Context(), source, nil, limits{bytes: 1 << 20, rows: 10})
	check.Fails(t, err, "or 50 lines")
	_, err = fromDisk.readWithin(t.Context(), source, nil, limits{bytes: 500, rows: 100})
	check.Fails(t, err, errLargeFile.Error())
}

func TestTheLimitsOfAWholeFileDoNotBoundAStream(t *testing.T) {
	table := Source{}.Table("a.txt", false)
	for _, err := range table.Rows(strings.NewReader(strings.Repeat("\n", maxFileRows+1))) {
		check.OK(t, err)
	}
	if table.Blank != maxFileRows+1 {
		t.Errorf("read %d rows, want %d", table.Blank, maxFileRows+1)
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
	for _, c := range []struct{ name, start, repeated string }{
		{"a.txt", "", "a"},
		{"a.csv", "", "a,"},
		{"a.csv", "text,id\n\"", "a\n"},
		{"a.jsonl", `{"text": "`, "a"},
		{"a.json", `[{"text": "`, "a"},
		{"a.json", `[{`, `"a": 1, `},
	} {
		rest := &endless{text: c.repeated}
		_, err := readCells(c.name, io.MultiReader(strings.NewReader(c.start), rest))
		check.Fails(t, err, c.name, "limit of 1 MB")
		if rest.read > 4*maxRowBytes {
			t.Errorf("%q: read %d bytes, want at most %d", c, rest.read, 4*maxRowBytes)
		}
	}
	_, err := readCells("a.csv", strings.NewReader("text"+strings.Repeat(",", maxColumns)))
	check.Fails(t, err, "the limit is 16384")
}
