package e2e

// These tests are of what langkern does when something that it saved, or relied on, has changed.

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/checksum"
)

// changeWeights gives a copy of the tiny embedder other weights, by flipping signs in the second half of its file.
func changeWeights(t *testing.T, modelDir string) {
	t.Helper()
	path := filepath.Join(modelDir, "model.safetensors")
	weights := check.Must(os.ReadFile(path))(t)
	rng := rand.New(rand.NewPCG(1, 2))
	// The last byte of each little-endian float32 has its sign.
	for i := len(weights) - 1; i > len(weights)/2; i -= 4 {
		weights[i] ^= byte(rng.IntN(2)) << 7
	}
	check.OK(t, os.WriteFile(path, weights, 0o666))
}

// localEmbedder returns an override that makes the model in a folder the only embedder.
func localEmbedder(modelDir string) string {
	return "features=[{embedder: {plugin: local, model: " + modelDir + "}}]"
}

func TestAModelRefusesAnEmbedderOrKernelThatHasChanged(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	embedder := copyDir(t, tinyEmbedder)
	run := runSpec(t, offlineSpec,
		"features=[{embedder: {plugin: lexical}}, {weight: 0.01, embedder: {plugin: local, model: "+embedder+"}}]")

	olderFormat := run.editedModel(t, func(model object) {
		delete(model, "checks")
		delete(model["features"].([]any)[1].(object), "fingerprint")
	})
	user.mustWithInput("hello\n", "predict", olderFormat)

	otherKernel := run.editedModel(t, func(model object) {
		model["kernel"] = object{"plugin": "linear", "options": object{}}
	})
	_, err := user.tryWithInput("hello\n", "predict", otherKernel)
	check.Fails(t, err, "exit status 2", "the kernel linear has changed")

	changeWeights(t, embedder)
	for _, model := range []string{run.dir, olderFormat} {
		_, err := user.tryWithInput("hello\n", "predict", model)
		check.Fails(t, err, "exit status 2", "the embedder local has changed since the model was saved")
	}
}

func TestARunWithNewWeightsKeepsTheOldModelUntilItIsDone(t *testing.T) {
	t.Parallel()
	embedder := copyDir(t, tinyEmbedder)
	sweep := planSweep(t, offlineSpec, localEmbedder(embedder))
	out := finishSweep(t, sweep, t.TempDir())
	runDir := filepath.Join(out, sweep.Summary.Runs[0].Dir)
	oldModel := readFile(t, runDir, store.ModelFile)

	changeWeights(t, embedder)
	sweep = planSweep(t, offlineSpec, localEmbedder(embedder))
	failSweep(t, sweep, out, store.PredictionsFile)
	if check.Must(store.ReadFinished(store.Folder{Dir: runDir}))(t) == nil {
		t.Fatal("after the failed run: got no finished result, want the earlier one")
	}
	wantSameFile(t, "the model after the failed run", readFile(t, runDir, store.ModelFile), oldModel)

	finishSweep(t, sweep, out)
	if readFile(t, runDir, store.ModelFile) == oldModel {
		t.Error("after the finished run: got the old model, want a new one")
	}
	check.Equal(t, "whether the folder redo is left", exists(filepath.Join(runDir, "redo")), false)
}

func TestADamagedRunIsDoneAgainAndAnEditedOneIsNot(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	out := user.results("run", offlineSpec)
	runDir := runsIn(t, out)[0].dir
	for _, name := range []string{store.ModelFile, store.PredictionsFile, store.TraceFile, store.SupportFile} {
		check.OK(t, os.Truncate(filepath.Join(runDir, name), 300))
		wantLacks(t, "the output with a damaged "+name, user.must("run", offlineSpec, "--out", out), "already done")
	}

	original := readFile(t, runDir, store.ModelFile)
	edited := strings.ReplaceAll(original, `"billing"`, `"money"`)
	check.File(t, runDir, store.ModelFile, edited)
	_, err := user.try("run", offlineSpec, "--out", out)
	check.Fails(t, err, "exit status 2", "model.json has changed since its run finished", "--force")

	user.must("run", offlineSpec, "--out", out, "--force")
	wantSameFile(t, "the model after --force", readFile(t, runDir, store.ModelFile), original)
	wantAmong(t, "the run's files", fileNamesIn(t, runDir), "model.json.kept-"+checksum.Of([]byte(edited))[:8])
}

func TestAPoolThatIsEditedDuringASweepGivesEveryRunTheSameRows(t *testing.T) {
	t.Parallel()
	pool := check.File(t, t.TempDir(), "pool.txt", "OLD card\nOLD van\n")
	sweep := planSweep(t, offlineSpec, "proposer={plugin: pool, file: "+pool+"}", "repeats=2")
	check.OK(t, os.WriteFile(pool, []byte("NEW fee\nNEW box\n"), 0o666))
	out := finishSweep(t, sweep, t.TempDir())

	for _, run := range runsIn(t, out) {
		for _, row := range run.trace(t) {
			if !strings.HasPrefix(row.Text, "OLD") {
				t.Fatalf("the run proposed %q, want a row that the file had when the sweep began", row.Text)
			}
		}
		wantContains(t, "the run's spec", readFile(t, run.dir, store.SpecFile), pool)
	}
}

func TestMergeRefusesShardsThatLoadedDifferentWeights(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	embedder := copyDir(t, tinyEmbedder)
	shardArgs := func(shard string, flags ...string) []string {
		args := append([]string{"run", offlineSpec, "--shard", shard}, flags...)
		return withSets(args, "sweep.grid.chain.steps=[1, 2]", localEmbedder(embedder))
	}
	first := user.results(shardArgs("1/2")...)
	second := user.results(shardArgs("2/2")...)
	user.results("merge", first, second)

	changeWeights(t, embedder)
	second = user.results(shardArgs("2/2")...)
	_, err := user.try("merge", first, second, "--out", user.newFolder())
	check.Fails(t, err, "exit status 2", "different weights: features.0.embedder")

	// The first shard still holds its run with the old weights, but has been asked for a new one.
	_, err = user.try(shardArgs("1/2", "--out", first, "--set=budget.tokens=0", "--cache=off")...)
	check.Fails(t, err, "exit status 4")
	_, err = user.try("merge", first, "--out", user.newFolder())
	check.Fails(t, err, "exit status 1", "last command stopped")
}
