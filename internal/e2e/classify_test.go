package e2e

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
)

func opening() classify.Options {
	return classify.Options{Executable: filepath.Join(bin, "langkern"), Getenv: func(name string) string {
		return map[string]string{"LANGKERN_PLUGIN_PATH": outside, "HF_HUB_OFFLINE": "1"}[name]
	}}
}

// answers returns a model's, each explained by two sentences.
func answers(t *testing.T, m *classify.Model, rows []trace.Prediction) (out []classify.Prediction) {
	t.Helper()
	c := check.Must(m.Open(t.Context(), opening()))(t)
	defer c.Close()
	for _, row := range rows {
		in := classify.Input{Text: row.Text, Explain: 2}
		if row.Text2 != nil {
			in.Text2 = *row.Text2
		}
		out = append(out, check.Must(c.Predict(t.Context(), []classify.Input{in}))(t)...)
	}
	return out
}

// asRecorded expects a run's own predictions, with explanations that add up.
func asRecorded(t *testing.T, info classify.Info, got []classify.Prediction, rows []trace.Prediction, tolerance float64) {
	t.Helper()
	if len(got) != len(rows) || len(rows) == 0 {
		t.Fatalf("%d answers for %d rows", len(got), len(rows))
	}
	for i, row := range rows {
		p, e := got[i], got[i].Explanation
		if p.Label != row.Label {
			t.Errorf("%q now has the label %s", row.Text, p.Label)
		}
		for label, want := range row.Probabilities {
			check.Near(t, "the probability", p.Probabilities[info.Labels[label]], want, tolerance)
		}
		if row.Variance != nil {
			check.Near(t, "the variance", *p.Variance, *row.Variance, tolerance)
		}
		if len(info.Labels) == 2 || info.Type != plugin.Classification {
			check.Near(t, "the decision value", e.Decision, row.Decision, tolerance)
		}
		sum, size := e.Bias+e.Rest, 1+math.Abs(e.Bias)+math.Abs(e.Rest)
		for _, s := range e.Support {
			sum, size = sum+s.Share, size+math.Abs(s.Share)
		}
		// Feature maps are rounded to float32.
		check.Near(t, "the sum of the shares and the bias", sum, e.Decision, 1e-5*size)
	}
}

// predictsAsRecorded opens a run's saved model, and expects the run's own predictions of it.
func predictsAsRecorded(t *testing.T, f finished, tolerance float64) {
	t.Helper()
	m, rows := check.Must(classify.Read(f.dir))(t), table[trace.Prediction](t, f, result.PredictionsFile)
	if listed := len(table[trace.Support](t, f, result.SupportFile)); m.Info().Support != f.SupportVectors || listed != f.SupportVectors {
		t.Fatalf("the model has %d support texts, and the table %d, of %d", m.Info().Support, listed, f.SupportVectors)
	}
	asRecorded(t, m.Info(), answers(t, m, rows), rows, tolerance)
}

func TestPredictOnTheEvaluationFileGivesTheRunsPredictions(t *testing.T) {
	t.Parallel()
	for spec, file := range map[string]string{offline: "testdata/messages.csv", tiny: "testdata/messages.csv", pairs: "testdata/pairs.csv"} {
		f := run(t, spec)
		var got []classify.Prediction
		for line := range strings.Lines(string(check.Must(langkern(t, "predict", f.dir, file, "--format=jsonl", "--explain=1000").Output())(t))) {
			var p classify.Prediction
			if check.OK(t, json.Unmarshal([]byte(line), &p)); p.Explanation.Rest != 0 {
				t.Errorf("not every share was listed: %s", line)
			}
			got = append(got, p)
		}
		asRecorded(t, check.Must(classify.Read(f.dir))(t).Info(), got, table[trace.Prediction](t, f, result.PredictionsFile), 0)
	}
}

func TestARefitWithNoChangeGivesTheSameModel(t *testing.T) {
	for _, c := range [][2]string{
		{offline, "search.c=100"}, {offline, "solver.plugin=gp"}, {offline, "solver.class_weight={billing: 3};kernel.plugin=nystrom"},
		{offline, "kernel.plugin=tfidf"}, {tiny, "features.0.standardize=true"}, {pairs, "solver.multiclass=ovo"}, {pairs, regression + ";solver.plugin=ridge"},
	} {
		t.Run(c[1], func(t *testing.T) {
			t.Parallel()
			f := run(t, c[0], split(c[1])...)
			m, rows := check.Must(classify.Read(f.dir))(t), table[trace.Prediction](t, f, result.PredictionsFile)
			again, changes, err := m.Refit(t.Context(), m.Support(), opening())
			if check.OK(t, err); changes != (classify.Changes{Kept: f.SupportVectors}) {
				t.Errorf("got %+v", changes)
			}
			asRecorded(t, m.Info(), answers(t, again, rows), rows, 5e-3)
		})
	}
}

func TestACopiedModelNeedsOnlyItsEmbedder(t *testing.T) {
	t.Parallel()
	here, there := t.TempDir(), t.TempDir()
	for _, name := range []string{"tiny-smol", "tiny-bert"} {
		check.OK(t, os.CopyFS(filepath.Join(here, name), os.DirFS("../../plugins/local/testdata/"+name)))
	}
	f := run(t, tiny, "models.writer.model="+filepath.Join(here, "tiny-smol"), "features.0.embedder.model="+filepath.Join(here, "tiny-bert"))
	rows := table[trace.Prediction](t, f, result.PredictionsFile)
	check.OK(t, os.Rename(filepath.Join(here, "tiny-bert"), filepath.Join(there, "tiny-bert")))
	check.OK(t, os.Rename(filepath.Join(f.dir, result.ModelFile), filepath.Join(there, result.ModelFile)))
	check.OK(t, os.RemoveAll(here))
	m := check.Must(classify.Read(there))(t)
	asRecorded(t, m.Info(), answers(t, m, rows), rows, 0)
}

func TestAModelFromElsewhereStartsNoCommandUnlessTrusted(t *testing.T) {
	t.Parallel()
	maker, stranger, dir := newAccount(t), newAccount(t), t.TempDir()
	mark := filepath.Join(dir, "started")
	script := check.File(t, dir, "script", ": > "+mark+"\nexec "+filepath.Join(outside, "langkern-plugin-probe"))
	out := maker.succeed("run", offline, "--set=kernel={plugin: sum, kernels: [{plugin: probe, command: [/bin/sh, "+script+"]}]}")
	check.Must(maker.do("My parcel\n", "predict", out))(t)

	check.OK(t, os.Remove(mark))
	_, err := stranger.do("My parcel\n", "predict", out)
	if check.Fails(t, err, "exit status 2", script, "--trust"); slices.ContainsFunc(check.Must(os.ReadDir(dir))(t), func(e os.DirEntry) bool { return e.Name() == "started" }) {
		t.Error("the command was started")
	}
	check.Must(stranger.do("My parcel\n", "predict", out, "--trust"))(t)
}
