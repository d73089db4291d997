package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// savedForms returns the same two rows in many forms, by the name of the file.
func savedForms(t *testing.T) map[string]string {
	const (
		dull    = `Dull, "très" dull`
		inCSV   = `"Dull, ""très"" dull"`
		inJSON  = `"Dull, \"très\" dull"`
		rows    = inCSV + ",negative\nFine,positive\n"
		clean   = "text,label\n" + rows
		dullRow = `{"text": ` + inJSON + `, "label": 0}`
		fineRow = `{"text": "Fine", "label": 1}`
	)
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	inParquet := parquetFile(t, []labelledRow{{dull, 0}, {"Fine", 1}})
	sheet := [][]any{{"Reviews"}, {}, {nil, " Text", "LABEL"}, {nil, dull, 0}, {}, {nil, "Fine", 1.0}}
	return map[string]string{
		"clean.csv":      clean,
		"excel.csv":      "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"utf16.csv":      check.Must(utf16.String(clean))(t),
		"semicolons.csv": "Reviews of May\n\nid; Label ;TEXT\n1;0;" + inCSV + "\n;;\n2;1.0; Fine \n",
		"unquoted.tsv":   "text\tlabel\n" + dull + "\tNegative\nFine\t1",
		"mac.csv":        strings.ReplaceAll(clean, "\n", "\r"),
		"clean.csv.gz":   gzipText(clean),
		"partly.csv":     "text,label\nlater,\nhidden,-1\n,1\n" + rows,
		"title.csv":      "Reviews, as of May\n" + clean,
		"noted.csv":      "Exported,2026-05-01\n\n" + clean,
		"spaced.csv":     "text, label\n" + inCSV + ", negative\nFine, \"positive\"\n",
		"tall.csv":       "\"the\nid\",text,label\n1," + inCSV + ",0\n2,Fine,1\n",
		"r.tsv":          "\"text\"\t\"label\"\n\"1\"\t" + inCSV + "\t0\n\"2\"\t\"Fine\"\t1\n",

		"list.json":    `[{"text": ` + inJSON + `, "label": 0.0}, {}, {"Label": "positive", "text": "Fine"}]`,
		"held.json":    `{"about": {"v": 1}, "tags": ["a"], "rows": [ ` + dullRow + `, ` + fineRow + `], "n": 2}`,
		"keyed.json":   `{"a": ` + dullRow + `, "b": ` + fineRow + `}`,
		"lines.json":   `{"parts": [{"a": 1}], "text": ` + inJSON + `, "label": 0}` + "\n" + fineRow,
		"pandas.json":  `{"text": {"0": ` + inJSON + `, "1": "Fine"}, "label": {"0": 0, "1": 1}}`,
		"columns.json": `{"text": [` + inJSON + `, "Fine"], "label": [["negative"], ["positive"]]}`,
		"split.json":   `{"columns": ["text", "label"], "data": [[` + inJSON + `, 0], ["Fine", 1]]}`,
		"python.json": `[{"text": "later", "label": NaN}, ` +
			`{"text": ` + inJSON + `, "label": 0, "x": -Infinity}, ` + fineRow + `]`,
		"partly.jsonl": `{"text": "later"}` + "\n" + dullRow + "\n" + fineRow,
		"lines.jsonl":  dullRow + "\n\n" + `{"label": "positive", "text": "Fine", "more": [1]}`,

		"fasttext.txt": "__label__negative " + dull + "\n__label__positive Fine\n",
		"rows.parquet": inParquet,
		"a.parquet.gz": gzipText(inParquet),
		"book.xlsx":    workbookFile(t, [][]any{{"Notes"}}, sheet),
	}
}

func TestFilesAsPeopleSaveThemReadLikeACleanOne(t *testing.T) {
	for name, content := range savedForms(t) {
		t.Run(name, func(t *testing.T) {
			source := Source{File: check.File(t, t.TempDir(), name, content)}
			got := check.Must(readLabelled(t, source))(t)
			check.DeepEqual(t, "the texts", got.Items, []contract.Item{{Text: `Dull, "très" dull`}, {Text: "Fine"}})
			check.DeepEqual(t, "the labels", got.Labels, []int{0, 1})
		})
	}
}

func TestErrorsNameTheFileTheLineAndTheCause(t *testing.T) {
	header := []any{"text", "label"}
	for _, c := range []struct{ name, content, want string }{
		{
			"a.csv", "text,label\nok,1\n\"two\nlines\",0\nhm,neutral\n",
			`line 5: unknown label "neutral"; the task has negative (0), positive (1)`,
		},
		{"a.csv", "review,label\nok,1\n", `no column "text"; the columns are review, label`},
		{"a.csv", "text,label\nwell, well,1\n", "line 2 has 3 cells"},
		{"a.csv", "text,label\n,1\n", "no text, left out: 1, the first at line 2"},
		{"a.csv", "text,label\nok,\n", "no label, left out: 1, the first at line 2"},
		{"a.csv", "text,label\n\"open,1\nok,1\n", "line 2"},
		{
			"a.csv", "text,label\ncaf\xe9,1\ncafé,1\n",
			"line 2 is not UTF-8; save the file as UTF-8, or name its encoding",
		},
		{
			"a.csv", "id,via,message,label\n1,text,ok,label\n2,mail,hm,1\n",
			"the columns are id, via, message, label. If row 2 is the header",
		},
		{"a.xlsx", workbookFile(t, [][]any{{nil, "via", "message"}, {1, "text", "label"}}), "give --header-row 2"},
		{"a.tsv", "1\tok\n0\thm\n", "If it has no header, give --header-row 0"},
		{"a.csv", "text,label\nok,1\nhm,-1\n", "line 3: -1 could mean no label or a class"},
		{
			"a.json", `{"train": [{"text": "a", "label": 1}], "test": [{"text": "b", "label": 1}]}`,
			"are train, test; name one with --sheet",
		},
		{"a.json", `[{"data": {"text": "ok"}, "label": 1}]`, "with dots"},
		{"a.jsonl", `{"text": "ok", "label": [0, 1]}`, "line 1: label must be one text or number"},
		{"a.csv", "text,label\nok\x00,1\n", "line 2 holds a zero byte"},
		{"a.csv", "text,Text,label\n", `two columns are named "text"`},
		{"a.csv.gz", gzipText("text,label\nok,1\n")[:25], "cut short"},
		{"a.json", `[{"text": "ok"}, {"text": "ok"}]`, `there is no column "label"`},
		{"a.json", `[{"text": "ok", "label": 1}`, "cut short"},
		{"a.xlsx", workbookFile(t, [][]any{header, {"ok", 1}, {"hm", 7}}), `sheet Sheet1, row 3: unknown label "7"`},
		{"a.xlsx", workbookFile(t, [][]any{header}, [][]any{header}), "the sheets Sheet1, Sheet2 all have the columns"},
		{"a.xlsx", "text,label", "not an xlsx workbook"},
		{"a.csv", "text,label\n", "has no rows"},
		{"a.csv", "", "empty"},
		{"a.jsonl", `{"text": "ok", "label": 1}` + "\n{", "line 2 is not one JSON object"},
		{"a.jsonl", "[\n" + `{"text": "ok", "label": 1}]`, "needs the extension .json"},
		{"a.parquet", "not parquet", "a.parquet"},
		{"a.xls", "\xd0\xcf\x11\xe0", "save it as .xlsx"},
	} {
		_, err := readLabelled(t, Source{File: check.File(t, t.TempDir(), c.name, c.content)})
		check.Fails(t, err, c.name, c.want)
	}
}

func TestASampleIsFixedKeepsItsOrderAndGrowsByAdding(t *testing.T) {
	content := "text,label\n"
	for i := range 100 {
		content += fmt.Sprintf("row %02d,%d\n", i, i%2)
	}
	file := check.File(t, t.TempDir(), "rows.csv", content)
	sampleOf := func(n int) (texts []string) {
		data := check.Must(readLabelled(t, Source{File: file, Skip: 50, Sample: n}))(t)
		for _, item := range data.Items {
			texts = append(texts, item.Text)
		}
		return texts
	}

	// Published scores are on such samples, so these rows must never change.
	check.DeepEqual(t, "a sample of 3", sampleOf(3), []string{"row 73", "row 78", "row 99"})

	larger := sampleOf(20)
	check.DeepEqual(t, "the size of a sample of 20", len(larger), 20)
	if !slices.IsSorted(larger) {
		t.Errorf("got %q, want the file's order", larger)
	}
	for _, text := range sampleOf(3) {
		if !slices.Contains(larger, text) {
			t.Errorf("got %q, want it to hold the smaller sample's %q", larger, text)
		}
	}
	check.DeepEqual(t, "the size of a sample of more than all", len(sampleOf(500)), 50)
}

func TestReadingStopsOnceItsContextIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := fromDisk.Read(ctx, Source{File: check.File(t, t.TempDir(), "a.txt", "one\ntwo\n")}, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}
}
