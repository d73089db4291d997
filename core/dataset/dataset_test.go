package dataset

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/floats"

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
		"mac.csv":        strings.ReplaceAll(clean, "\n", "\r"),
		"clean.csv.gz":   gzipText(clean),
		"list.json":      `[{"text": "Dull, \"très\" dull", "label": 0.0}, {}, {"Label": "positive", "text": "Fine"}]`,
		"held.json":      `{"about": {"v": 1}, "tags": ["a"], "rows": [ {"text": "Dull, \"très\" dull", "label": 0}, {"text": "Fine", "label": 1}], "n": 2}`,
		"keyed.json":     `{"a": {"text": "Dull, \"très\" dull", "label": 0}, "b": {"text": "Fine", "label": 1}}`,
		"lines.json":     `{"parts": [{"a": 1}], "text": "Dull, \"très\" dull", "label": 0}` + "\n" + `{"text": "Fine", "label": 1}`,
		"pandas.json":    `{"text": {"0": "Dull, \"très\" dull", "1": "Fine"}, "label": {"0": 0, "1": 1}}`,
		"columns.json":   `{"text": ["Dull, \"très\" dull", "Fine"], "label": [["negative"], ["positive"]]}`,
		"split.json":     `{"columns": ["text", "label"], "data": [["Dull, \"très\" dull", 0], ["Fine", 1]]}`,
		"python.json":    `[{"text": "later", "label": NaN}, {"text": "Dull, \"très\" dull", "label": 0, "x": -Infinity}, {"text": "Fine", "label": 1}]`,
		"partly.csv":     "text,label\nlater,\nhidden,-1\n,1\n" + strings.TrimPrefix(clean, "text,label\n"),
		"partly.jsonl":   `{"text": "later"}` + "\n" + `{"text": "Dull, \"très\" dull", "label": 0}` + "\n" + `{"text": "Fine", "label": 1}`,
		"title.csv":      "Reviews, as of May\n" + clean,
		"noted.csv":      "Exported,2026-05-01\n\n" + clean,
		"spaced.csv":     "text, label\n\"Dull, \"\"très\"\" dull\", negative\nFine, \"positive\"\n",
		"tall.csv":       "\"the\nid\",text,label\n1,\"Dull, \"\"très\"\" dull\",0\n2,Fine,1\n",
		"r.tsv":          "\"text\"\t\"label\"\n\"1\"\t\"Dull, \"\"très\"\" dull\"\t0\n\"2\"\t\"Fine\"\t1\n",
		"fasttext.txt":   "__label__negative Dull, \"très\" dull\n__label__positive Fine\n",
		"rows.parquet":   parquetFile(t, []labelled{{`Dull, "très" dull`, 0}, {"Fine", 1}}),
		"a.parquet.gz":   gzipText(parquetFile(t, []labelled{{`Dull, "très" dull`, 0}, {"Fine", 1}})),
		"book.xlsx":      workbookFile(t, [][]any{{"Notes"}}, [][]any{{"Reviews"}, {}, {nil, " Text", "LABEL"}, {nil, `Dull, "très" dull`, 0}, {}, {nil, "Fine", 1.0}}),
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
		{"a.csv", "text,label\n,1\n", "no text, left out: 1, the first at line 2"},
		{"a.csv", "text,label\nok,\n", "no label, left out: 1, the first at line 2"},
		{"a.csv", "text,label\n\"open,1\nok,1\n", "line 2"},
		{"a.csv", "text,label\ncaf\xe9,1\ncafé,1\n", "line 2 is not UTF-8; save the file as UTF-8, or name its encoding"},
		{"a.csv", "id,via,message,label\n1,text,ok,label\n2,mail,hm,1\n", "the columns are id, via, message, label. If row 2 is the header"},
		{"a.xlsx", workbookFile(t, [][]any{{nil, "via", "message"}, {1, "text", "label"}}), "give --header-row 2"},
		{"a.tsv", "1\tok\n0\thm\n", "If it has no header, give --header-row 0"},
		{"a.csv", "text,label\nok,1\nhm,-1\n", "line 3: -1 could mean no label or a class"},
		{"a.json", `{"train": [{"text": "a", "label": 1}], "test": [{"text": "b", "label": 1}]}`, "are train, test; name one with --sheet"},
		{"a.json", `[{"data": {"text": "ok"}, "label": 1}]`, "with dots"},
		{"a.jsonl", `{"text": "ok", "label": [0, 1]}`, "line 1: label must be one text or number"},
		{"a.csv", "text,label\nok\x00,1\n", "line 2 holds a zero byte"},
		{"a.csv", "text,Text,label\n", `two columns are named "text"`},
		{"a.csv.gz", gzipText("text,label\nok,1\n")[:25], "cut short"},
		{"a.json", `[{"text": "ok"}, {"text": "ok"}]`, `there is no column "label"`},
		{"a.json", `[{"text": "ok", "label": 1}`, "cut short"},
		{"a.xlsx", workbookFile(t, [][]any{{"text", "label"}, {"ok", 1}, {"hm", 7}}), `sheet Sheet1, row 3: unknown label "7"`},
		{"a.xlsx", workbookFile(t, [][]any{{"text", "label"}}, [][]any{{"text", "label"}}), "the sheets Sheet1, Sheet2 all have the columns"},
		{"a.xlsx", "text,label", "not an xlsx workbook"},
		{"a.csv", "text,label\n", "has no rows"},
		{"a.csv", "", "empty"},
		{"a.jsonl", `{"text": "ok", "label": 1}` + "\n{", "line 2 is not one JSON object"},
		{"a.jsonl", "[\n" + `{"text": "ok", "label": 1}]`, "needs the extension .json"},
		{"a.parquet", "not parquet", "a.parquet"},
		{"a.xls", "\xd0\xcf\x11\xe0", "save it as .xlsx"},
	} {
		_, err := read(t, Source{File: check.File(t, t.TempDir(), c[0], c[1])})
		check.Fails(t, err, c[0], c[2])
	}
}

// labelsOf returns labels that a known set's names and spellings both fit.
func labelsOf(t *testing.T, set knownSet) *Labels {
	if set.names == nil {
		return NewLevels([]float64{0, 5})
	}
	names := slices.Sorted(maps.Values(set.names))
	return check.Must(NewLabels(names, make([]string, len(names))))(t)
}

func TestGLUEReadsAlikeFromParquetAndTheOriginalTSV(t *testing.T) {
	r := Reader{Open: func(name string) (fs.File, error) { return os.Open(name) }, Getenv: os.Getenv}
	for _, c := range []struct {
		task, split string
		rows        int
		// tsv is the same rows in their original form or, with tsvRows, some others.
		tsv     string
		tsvRows int
	}{
		{"cola", "validation", 1043, "dev.tsv", 0}, {"sst2", "validation", 872, "dev.tsv", 0}, {"mrpc", "validation", 408, "dev.tsv", 0},
		{"stsb", "validation", 1500, "dev.tsv", 0}, {"qnli", "validation", 5463, "dev.tsv", 0}, {"rte", "train", 2490, "train.tsv", 0},
		{"wnli", "validation", 71, "dev.tsv", 0}, {"qqp", "validation", 40430, "k-shot/16-13/train.tsv", 32},
		{"mnli", "validation_matched", 9815, "k-shot/16-13/train.tsv", 48}, {"mnli", "validation_mismatched", 9832, "k-shot/16-21/train.tsv", 48},
	} {
		name := "glue/" + c.task
		set := known[name]
		tsv := check.Must(r.Read(t.Context(), Source{File: check.Data(t, set.folder+"/"+c.tsv), Format: name}, labelsOf(t, set)))(t)
		got := check.Must(r.Read(t.Context(), Source{Dataset: name, Split: c.split}, labelsOf(t, set)))(t)
		if len(got.Items) != c.rows || len(tsv.Items) != cmp.Or(c.tsvRows, c.rows) || got.SHA256 != cmp.Or(set.splits[c.split], got.SHA256) || (got.Items[0].Text2 != "") != (len(set.parquet) == 2) {
			t.Errorf("%s: %d and %d rows, the first %q", name, len(got.Items), len(tsv.Items), got.Items[0])
		}
		if c.tsvRows == 0 && (!slices.Equal(got.Items, tsv.Items) || !floats.EqualApprox(got.Values, tsv.Values, 1e-6)) {
			t.Errorf("%s: the two forms differ", name)
		}
	}
}

func TestADownloadedSplitMustBeThePublishedFile(t *testing.T) {
	download := func(content []byte) (*Data, error) {
		hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasPrefix(r.URL.Path, "/datasets/nyu-mll/glue/resolve/") || !strings.HasSuffix(r.URL.Path, "/rte/validation-00000-of-00001.parquet") {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("X-Repo-Commit", strings.Repeat("a", 40))
			w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
		}))
		defer hub.Close()
		env := map[string]string{"HF_ENDPOINT": hub.URL, "HF_HOME": t.TempDir()}
		r := Reader{Open: func(name string) (fs.File, error) { return os.Open(name) }, Getenv: func(name string) string { return env[name] }}
		return r.Read(t.Context(), Source{Dataset: "glue/rte", Split: "validation"}, labelsOf(t, known["glue/rte"]))
	}
	_, err := download([]byte("another file"))
	check.Fails(t, err, "is not the published file")
	t.Run("the real one", func(t *testing.T) {
		real := check.Must(os.ReadFile(check.Data(t, "glue/RTE/validation-00000-of-00001.parquet")))(t)
		if got := check.Must(download(real))(t); len(got.Items) != 277 {
			t.Errorf("got %d rows", len(got.Items))
		}
	})
}

func TestOriginalLayouts(t *testing.T) {
	root := t.TempDir()
	r := Reader{Open: func(name string) (fs.File, error) { return os.Open(name) }, Getenv: func(string) string { return root }}
	for _, c := range []struct {
		source        Source
		file, content string
		want          plugin.Item
		label         int
	}{
		{Source{Dataset: "glue/cola", Split: "validation"}, "glue/CoLA/dev.tsv", "x\t0\t*\t\"Him\" ran", plugin.Item{Text: `"Him" ran`}, 1},
		{
			Source{Dataset: "glue/mnli", Split: "validation_mismatched"}, "glue/MNLI/dev_mismatched.tsv",
			"sentence1\tsentence2\tlabel1\tgold_label\n\"A\"\t\"B\tentailment\tneutral\n", plugin.Item{Text: `"A"`, Text2: `"B`}, 2,
		},
		{Source{Dataset: "ag_news", Split: "test", Skip: 1}, "ag_news/test.csv", "1,a,b\n\"2\",\"Won\",\"A, B\"\n", plugin.Item{Text: "Won A, B"}, 2},
	} {
		check.File(t, root, c.file, c.content)
		if got := check.Must(r.Read(t.Context(), c.source, labelsOf(t, known[c.source.Dataset])))(t); got.Items[0] != c.want || got.Labels[0] != c.label {
			t.Errorf("%s: got %+v", c.file, got)
		}
	}
}

func TestVectorsAreReadDense(t *testing.T) {
	got := check.Must(ReadVectors(strings.NewReader("\uFEFF+1 1:0.5 3:-2 # a remark\r\n\n-1.5 qid:4 0:1\n2\n"), 0))(t)
	if !slices.Equal(got.Targets, []float64{1, -1.5, 2}) || !slices.Equal(slices.Concat(got.Rows...), []float32{0, 0.5, 0, -2, 1, 0, 0, 0, 0, 0, 0, 0}) {
		t.Errorf("got %+v", got)
	}
	train, test := check.Must(ReadVectors(strings.NewReader("1 1:1"), 0))(t), check.Must(ReadVectors(strings.NewReader("1 3:2"), 0))(t)
	cut := Align(train, test)
	if cut != 1 || !slices.Equal(slices.Concat(train.Rows[0], test.Rows[0]), []float32{1, 0}) {
		t.Errorf("aligned to %v and %v with %d rows cut, want the training file's one column", train.Rows, test.Rows, cut)
	}
	if packed := check.Must(ReadVectors(strings.NewReader(gzipText("1 1:1\n-1 2:1\n")), 0))(t); len(packed.Rows) != 2 {
		t.Errorf("got %v from a gzipped file, want two rows", packed)
	}
	for line, want := range map[string]string{
		"yes 1:1": "not a number", "1 1:nan": "finite value", "1 1:1e99": "finite value", "1 0.5": "INDEX:VALUE",
		"1 2:1 2:1": "must rise", "1 99999999999:1": "the limit",
	} {
		_, err := ReadVectors(strings.NewReader("1 1:1\n"+line), 0)
		check.Fails(t, err, "line 2", want)
	}
}

func TestASampleIsFixedKeepsItsOrderAndGrowsByAdding(t *testing.T) {
	content := "text,label\n"
	for i := range 100 {
		content += fmt.Sprintf("row %02d,%d\n", i, i%2)
	}
	file := check.File(t, t.TempDir(), "rows.csv", content)
	texts := func(n int) (out []string) {
		for _, item := range check.Must(read(t, Source{File: file, Skip: 50, Sample: n}))(t).Items {
			out = append(out, item.Text)
		}
		return out
	}
	// Published scores are on such samples, so these rows must never change.
	if got, want := texts(3), []string{"row 73", "row 78", "row 99"}; !slices.Equal(got, want) {
		t.Errorf("got %q, not %q", got, want)
	}
	larger := texts(20)
	if len(larger) != 20 || !slices.IsSorted(larger) || slices.ContainsFunc(texts(3), func(text string) bool { return !slices.Contains(larger, text) }) || len(texts(500)) != 50 {
		t.Errorf("got %q", larger)
	}
}
