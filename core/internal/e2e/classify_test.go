package e2e

// These tests use a run's saved model: they predict with it, refit it and move it.

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

func TestPredictOnTheEvaluationFileGivesTheRunsPredictions(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ name, spec, evalFile string }{
		{"offline", offlineSpec, "testdata/messages.csv"},
		{"tiny", tinySpec, "testdata/messages.csv"},
		{"pairs", pairsSpec, "testdata/pairs.csv"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			run := sharedRun(t, tc.spec)
			predict := langkern(t, "predict", run.dir, tc.evalFile, "--format=jsonl", "--explain=1000")
			output := string(check.Must(predict.Output())(t))

			var got []classify.Prediction
			for line := range strings.Lines(output) {
				var prediction classify.Prediction
				check.OK(t, json.Unmarshal([]byte(line), &prediction))
				check.Equal(t, "the share of the sentences that are not listed", prediction.Explanation.Rest, 0)
				got = append(got, prediction)
			}
			wantRecordedPredictions(t, run.model(t).Info(), got, run.predictions(t), 0)
		})
	}
}

// nudged changes one weight too little to matter. The machine is then fitted again, as it would not be with no change.
func nudged(sentences []classify.Sentence) []classify.Sentence {
	sentences[0].Weight = cmp.Or(sentences[0].Weight, 1) * (1 + 1e-9)
	return sentences
}

func TestARefitWithNoChangeGivesTheSameModel(t *testing.T) {
	t.Parallel()
	for _, tc := range []specCase{
		{"a fixed C", offlineSpec, []string{"search.c=100"}},
		{"gp", offlineSpec, []string{"solver.plugin=gp"}},
		{"weighted classes", offlineSpec, []string{"solver.class_weight={billing: 3}", "kernel.plugin=nystrom"}},
		{"tfidf", offlineSpec, []string{"kernel.plugin=tfidf"}},
		{"standardized features", tinySpec, []string{"features.0.standardize=true"}},
		{"one against one", pairsSpec, []string{"solver.multiclass=ovo"}},
		{"regression", pairsSpec, asRegression("solver.plugin=ridge")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			run := runSpec(t, tc.spec, tc.sets...)
			model := run.model(t)
			refitted, changes, err := model.Refit(t.Context(), nudged(model.Support()), classifyOptions())
			check.OK(t, err)
			check.Equal(t, "the changes", changes, classify.Changes{Kept: run.SupportVectors})

			recorded := run.predictions(t)
			wantRecordedPredictions(t, model.Info(), predictEach(t, refitted, recorded), recorded, refitTolerance)
		})
	}
}

func TestACopiedModelNeedsOnlyItsEmbedder(t *testing.T) {
	t.Parallel()
	oldDir := t.TempDir()
	writer := filepath.Join(oldDir, "tiny-smol")
	embedder := filepath.Join(oldDir, "tiny-bert")
	check.OK(t, os.CopyFS(writer, os.DirFS(tinyWriter)))
	check.OK(t, os.CopyFS(embedder, os.DirFS(tinyEmbedder)))
	run := runSpec(t, tinySpec, "models.writer.model="+writer, "features.0.embedder.model="+embedder)

	newDir := t.TempDir()
	check.OK(t, os.Rename(embedder, filepath.Join(newDir, "tiny-bert")))
	check.OK(t, os.Rename(filepath.Join(run.dir, store.ModelFile), filepath.Join(newDir, store.ModelFile)))
	check.OK(t, os.RemoveAll(oldDir))

	model := check.Must(classify.Read(newDir))(t)
	recorded := run.predictions(t)
	wantRecordedPredictions(t, model.Info(), predictEach(t, model, recorded), recorded, 0)
}
