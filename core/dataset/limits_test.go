package dataset

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

var fromDisk = Reader{Open: func(name string) (fs.File, error) { return os.Open(name) }}

// filesOf returns a file of each format, by its name, that has the text in so many rows.
func filesOf(t *testing.T, text string, rows int) map[string]string {
	object := `{"text": "` + text + `"}`
	return map[string]string{
		"a.csv":      "text\n" + strings.Repeat(text+"\n", rows),
		"a.txt.gz":   gzipText(strings.Repeat(text+"\n", rows)),
		"a.jsonl.gz": gzipText(strings.Repeat(object+"\n", rows)),
		"a.json":     "[" + strings.Repeat(object+",", rows-1) + object + "]",
		"a.parquet":  parquetFile(t, slices.Repeat([]labelled{{text, 0}}, rows)),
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

func TestReadingStopsOnceItsContextIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := fromDisk.Read(ctx, Source{File: check.File(t, t.TempDir(), "a.txt", "one\ntwo\n")}, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}
}

func TestVectorsPastALimitAreRefusedBeforeAnyIsParsed(t *testing.T) {
	_, err := ReadVectors(strings.NewReader("bad\n"+strings.Repeat("1\n", maxVectorRows)), 0)
	check.Fails(t, err, "line 5000001", "limit of 5000000 rows")
	_, err = ReadVectors(strings.NewReader("bad\n1 1:1 300000000:1 # a comment\n"), 0)
	check.Fails(t, err, "line 2", "rows × features")
}

func TestVectorsFromAPipeAreHeldToTheLimit(t *testing.T) {
	pipe := struct{ io.Reader }{strings.NewReader("1 1:1\n1 1:1\n")}
	_, err := ReadVectors(pipe, maxVectorValues)
	check.Fails(t, err, "line 2", "rows × features")
}
