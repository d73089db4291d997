package dataset

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

func read(t *testing.T, s Source) (*Data, error) {
	labels := check.Must(NewLabels([]string{"negative", "positive"}, []string{"0", "1"}))(t)
	return Reader{Open: func(name string) (fs.File, error) { return os.Open(name) }, Getenv: os.Getenv}.Read(t.Context(), s, labels)
}

func TestFilesAsPeopleSaveThemReadLikeACleanOne(t *testing.T) {
	const clean = "text,label\n\"Dull, \"\"très\"\" dull\",negative\nFine,positive\n"
	for name, content := range map[string]string{
		"clean.csv":      clean,
		"excel.csv":      "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"utf16.csv":      check.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean))(t),
		"semicolons.csv": "Reviews of May\n\nid; Label ;TEXT\n1;0;\"Dull, \"\"très\"\" dull\"\n;;\n2;1.0; Fine \n",
		"unquoted.tsv":   "text\tlabel\nDull, \"très\" dull\tNegative\nFine\t1",
		"lines.jsonl":    `{"text": "Dull, \"très\" dull", "label": 0}` + "\n\n" + `{"label": "positive", "text": "Fine", "more": [1]}`,
	} {
		got, err := read(t, Source{File: check.File(t, t.TempDir(), name, content)})
		if err != nil || !slices.Equal(got.Items, []plugin.Item{{Text: `Dull, "très" dull`}, {Text: "Fine"}}) || !slices.Equal(got.Labels, []int{0, 1}) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestFaultsNameTheFileTheLineAndTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"a.csv", "text,label\nok,1\n\"two\nlines\",0\nhm,neutral\n", `line 5: unknown label "neutral"; the task has negative (0), positive (1)`},
		{"a.csv", "review,label\nok,1\n", `no column "text"; the columns are review, label`},
		{"a.csv", "text,label\nwell, well,1\n", "line 2 has 3 cells"},
		{"a.csv", "text,label\n,1\n", "line 2: the column text is empty"},
		{"a.csv", "text,label\nok,\n", "line 2: the label is empty"},
		{"a.csv", "text,label\n\"open,1\nok,1\n", "line 2"},
		{"a.csv", "text,label\ncaf\xe9,1\n", "line 2 is not UTF-8"},
		{"a.csv", "text,label\n", "has no rows"},
		{"a.csv", "", "empty"},
		{"a.jsonl", `{"text": "ok", "label": 1}` + "\n{", "line 2 is not one JSON object"},
		{"a.parquet", "not parquet", "a.parquet"},
		{"a.doc", "", "must end in"},
	} {
		_, err := read(t, Source{File: check.File(t, t.TempDir(), c[0], c[1])})
		check.Fails(t, err, c[0], c[2])
	}
}

func TestSST2ReadsAlikeFromParquetAndTSV(t *testing.T) {
	tsv := check.Must(read(t, Source{File: check.Data(t, "glue/SST-2/dev.tsv"), Text: []string{"sentence"}}))(t)
	published := check.Must(read(t, Source{Dataset: "glue/sst2", Split: "validation"}))(t)
	if len(published.Items) != 872 || !slices.Equal(published.Items, tsv.Items) || !slices.Equal(published.Labels, tsv.Labels) {
		t.Errorf("%d and %d rows, which differ", len(published.Items), len(tsv.Items))
	}
	if published.SHA256 != glue["glue/sst2"].splits["validation"] {
		t.Error("the file is not the published one")
	}
}

func TestVectorsAreReadDense(t *testing.T) {
	got := check.Must(ReadVectors(strings.NewReader("\uFEFF+1 1:0.5 3:-2 # a remark\r\n\n-1.5 qid:4 0:1\n2\n"), 0))(t)
	if !slices.Equal(got.Targets, []float64{1, -1.5, 2}) || !slices.Equal(slices.Concat(got.Rows...), []float32{0, 0.5, 0, -2, 1, 0, 0, 0, 0, 0, 0, 0}) {
		t.Errorf("got %+v", got)
	}
	for line, want := range map[string]string{
		"yes 1:1": "not a number", "1 1:nan": "finite value", "1 1:1e99": "finite value", "1 0.5": "INDEX:VALUE",
		"1 2:1 2:1": "must rise", "1 99999999999:1": "the limit",
	} {
		_, err := ReadVectors(strings.NewReader("1 1:1\n"+line), 0)
		check.Fails(t, err, "line 2", want)
	}
}
