package dataset

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// labelsOf returns the labels of a known set, in alphabetical order.
func labelsOf(t *testing.T, set knownSet) *Labels {
	if set.names == nil {
		return NewLevels([]float64{0, 5})
	}
	names := slices.Sorted(maps.Values(set.names))
	return check.Must(NewLabels(names, make([]string, len(names))))(t)
}

func TestGLUEReadsAlikeFromParquetAndTheOriginalTSV(t *testing.T) {
	for _, c := range []struct {
		task, split string
		rows        int
		// tsv has the same rows in their original form or, if tsvRows is set, so many others.
		tsv     string
		tsvRows int
	}{
		{"cola", "validation", 1043, "dev.tsv", 0},
		{"sst2", "validation", 872, "dev.tsv", 0},
		{"mrpc", "validation", 408, "dev.tsv", 0},
		{"stsb", "validation", 1500, "dev.tsv", 0},
		{"qnli", "validation", 5463, "dev.tsv", 0},
		{"rte", "train", 2490, "train.tsv", 0},
		{"wnli", "validation", 71, "dev.tsv", 0},
		{"qqp", "validation", 40430, "k-shot/16-13/train.tsv", 32},
		{"mnli", "validation_matched", 9815, "k-shot/16-13/train.tsv", 48},
		{"mnli", "validation_mismatched", 9832, "k-shot/16-21/train.tsv", 48},
	} {
		name := "glue/" + c.task
		set := knownSets[name]
		labels := labelsOf(t, set)
		original := Source{File: check.Data(t, set.folder+"/"+c.tsv), Format: name}
		tsv := check.Must(fromDisk.Read(t.Context(), original, labels))(t)
		got := check.Must(fromDisk.Read(t.Context(), Source{Dataset: name, Split: c.split}, labels))(t)

		check.DeepEqual(t, name+": rows in Parquet", len(got.Items), c.rows)
		check.DeepEqual(t, name+": rows in TSV", len(tsv.Items), cmp.Or(c.tsvRows, c.rows))
		check.DeepEqual(t, name+": it has pairs", got.Items[0].Text2 != "", len(set.parquet) == 2)
		if published := set.splits[c.split]; published != "" {
			check.DeepEqual(t, name+": the checksum", got.SHA256, published)
		}
		if c.tsvRows != 0 {
			continue
		}
		if !slices.Equal(got.Items, tsv.Items) {
			t.Errorf("%s: the texts differ between Parquet and TSV", name)
		}
		if !floats.EqualApprox(got.Values, tsv.Values, 1e-6) {
			t.Errorf("%s: the labels differ between Parquet and TSV", name)
		}
	}
}

// downloadRTE reads RTE's validation split from a fake hub, which serves content as that file.
func downloadRTE(t *testing.T, content []byte) (*Data, error) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inRepo := strings.HasPrefix(r.URL.Path, "/datasets/nyu-mll/glue/resolve/")
		if !inRepo || !strings.HasSuffix(r.URL.Path, "/rte/validation-00000-of-00001.parquet") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Repo-Commit", strings.Repeat("a", 40))
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}))
	defer hub.Close()
	env := map[string]string{"HF_ENDPOINT": hub.URL, "HF_HOME": t.TempDir()}
	r := Reader{Open: openFile, Getenv: func(name string) string { return env[name] }}
	return r.Read(t.Context(), Source{Dataset: "glue/rte", Split: "validation"}, labelsOf(t, knownSets["glue/rte"]))
}

func TestADownloadedSplitMustBeThePublishedFile(t *testing.T) {
	_, err := downloadRTE(t, []byte("another file"))
	check.Fails(t, err, "is not the published file")
	t.Run("the real one", func(t *testing.T) {
		published := check.Must(os.ReadFile(check.Data(t, "glue/RTE/validation-00000-of-00001.parquet")))(t)
		got := check.Must(downloadRTE(t, published))(t)
		check.DeepEqual(t, "the number of rows", len(got.Items), 277)
	})
}

func TestOriginalLayouts(t *testing.T) {
	root := t.TempDir()
	r := Reader{Open: openFile, Getenv: func(string) string { return root }}
	for _, c := range []struct {
		source        Source
		file, content string
		want          contract.Item
		label         int
	}{
		{
			source:  Source{Dataset: "glue/cola", Split: "validation"},
			file:    "glue/CoLA/dev.tsv",
			content: "x\t0\t*\t\"Him\" ran",
			want:    contract.Item{Text: `"Him" ran`},
			label:   1,
		},
		{
			source:  Source{Dataset: "glue/mnli", Split: "validation_mismatched"},
			file:    "glue/MNLI/dev_mismatched.tsv",
			content: "sentence1\tsentence2\tlabel1\tgold_label\n\"A\"\t\"B\tentailment\tneutral\n",
			want:    contract.Item{Text: `"A"`, Text2: `"B`},
			label:   2,
		},
		{
			source:  Source{Dataset: "glue/mnli", Split: "train"},
			file:    "glue/MNLI/train_sample.json",
			content: `{"0": {"text_a": "A", "text_b": "B", "label": "neutral"}}`,
			want:    contract.Item{Text: "A", Text2: "B"},
			label:   2,
		},
		{
			source:  Source{Dataset: "ag_news", Split: "test", Skip: 1},
			file:    "ag_news/test.csv",
			content: "1,a,b\n\"2\",\"Won\",\"A, B\"\n",
			want:    contract.Item{Text: "Won A, B"},
			label:   2,
		},
	} {
		check.File(t, root, c.file, c.content)
		got := check.Must(r.Read(t.Context(), c.source, labelsOf(t, knownSets[c.source.Dataset])))(t)
		check.DeepEqual(t, c.file+": the first texts", got.Items[0], c.want)
		check.DeepEqual(t, c.file+": the first label", got.Labels[0], c.label)
	}
}
