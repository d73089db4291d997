package e2e

// These tests check that what a release stored still opens. Each folder in testdata/stored was written by a release,
// and must never be rewritten. A test that writes works on a copy.

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/checksum"
)

// The stored sweep was interrupted in the middle of its second run. Its ledger is of another spec's calls.
const (
	storedSweep     = "testdata/stored/sweep-1"
	storedSweepSpec = "testdata/stored/sweep-1.yaml"
)

func TestStoredResultsStillOpen(t *testing.T) {
	t.Parallel()
	summaries := check.Must(filepath.Glob("testdata/stored/*/summary.json"))(t)
	wantAbove(t, "the stored results", len(summaries), 0)
	for _, path := range summaries {
		out := filepath.Dir(path)
		t.Run(filepath.Base(out), func(t *testing.T) {
			entry := summaryOf(t, out).Runs[0]
			run := finishedRun{Run: entry, dir: filepath.Join(out, entry.Dir)}

			// Each file agrees with the summary.
			results := check.Must(store.ReadTable[store.ResultRow](store.Folder{Dir: out}, store.TableFile))(t)
			check.Equal(t, "the score in "+store.TableFile, *results.Rows[0].Score, *run.Score)
			finished := check.Must(store.Read[store.Finished](run.folder(), store.RunFile))(t)
			check.Equal(t, "the ID in "+store.RunFile, finished.ID, run.ID)
			provenance := check.Must(store.Read[store.Provenance](run.folder(), store.ProvenanceFile))(t)
			check.Equal(t, "the evaluation rows in "+store.ProvenanceFile, provenance.Data[0].Rows, run.NEval)
			check.Equal(t, "the rows of the trace", len(run.trace(t)), run.Proposals)
			wantModelMatchesRun(t, run, 1e-6)

			copied := copyDir(t, out)
			newAccount(t).must("report", copied, "--run", run.ID)
			newAccount(t).must("compare", out, copied)
			newAccount(t).must("mistakes", copied, "--of", run.ID)
			newAccount(t).must("export", copied)
			tables := store.Folder{Dir: filepath.Join(copied, "export")}
			exported := check.Must(store.ReadTable[store.TraceRow](tables, "traces.parquet"))(t)
			wantAtLeast(t, "the rows of the exported traces", len(exported.Rows), run.Proposals)
			wantLacks(t, "the report", readFile(t, copied, "report.html"), "could not be read")

			again := runSpec(t, filepath.Join(run.dir, store.SpecFile))
			check.Equal(t, "the evaluation rows of a new run of its spec", again.NEval, run.NEval)
			check.Equal(t, "the seeds of a new run of its spec", again.Seeds, run.Seeds)
		})
	}
}

func TestAStoredSweepGoesOnFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	out := copyDir(t, storedSweep)
	summary := summaryOf(t, out)
	check.Equal(t, "the thresholds", len(summary.Gates), 2)
	spent := spentIn(t, out)
	check.Equal(t, "the calls in the ledger", spent.Calls, 28)
	check.Equal(t, "the tokens in the ledger", spent.Tokens, 892)

	first := store.Folder{Dir: out}.In(summary.Runs[0].Dir)
	figures := check.Must(store.Read[store.Figures](first, store.FiguresFile))(t)
	check.Equal(t, "the points in the first run's figure", len(figures.Plane.Points), summary.Runs[0].Examples)

	second := finishedRun{dir: filepath.Join(out, summary.Runs[1].Dir)}
	checkpoint := check.Must(store.DecodeCheckpoint([]byte(readFile(t, second.dir, store.CheckpointFile))))(t)
	wantAbove(t, "the steps in the second run's checkpoint", checkpoint.Steps, 0)

	newAccount(t).must("run", storedSweepSpec, "--out", out)
	wantContains(t, "the logs", logsOf(t, out), `"resumed"`)
	trace := second.trace(t)
	wantAbove(t, "the rows of the finished trace", len(trace), len(checkpoint.Trace))
	check.Equal(t, "the first proposal", trace[0].Text, checkpoint.Trace[0].Text)
}

func TestStoredCachesStillAnswerTheSameRequests(t *testing.T) {
	t.Parallel()
	const storedCache = "testdata/stored/cache-1"
	// The cache holds the replies of this run. A replay makes no call, so the address is never used.
	replay := []string{
		`models.writer={plugin: openai, model: m, base_url: "http://service.invalid/vllm", api: completions, ` +
			`api_key_env: MY_KEY}`,
		`features=[{embedder: {plugin: openai, model: m, base_url: "http://service.invalid/openai", ` +
			`api_key_env: MY_KEY}}]`,
		"seeds.per_class=3",
		"chain.steps=2",
		"chain.prior=false",
		"--cache=replay",
	}
	wantReplayWorks := func(t *testing.T, user *account) {
		run := user.runRemote(replay...)
		wantAbove(t, "the cached calls", run.Usage.CachedCalls, 0)
		wantAtLeast(t, "the score", *run.Score, 0.7)
	}

	t.Run("the database", func(t *testing.T) {
		user := newAccount(t)
		check.OK(t, os.CopyFS(user.cacheDir(), os.DirFS(storedCache)))
		wantReplayWorks(t, user)
	})
	t.Run("the export", func(t *testing.T) {
		user := newAccount(t)
		user.must("cache", "import", filepath.Join(storedCache, "export.jsonl"))
		wantReplayWorks(t, user)
	})
}

func TestAStoredRunIsKeptUnderItsNewIDAndTiedToIt(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	out := copyDir(t, storedSweep)
	before := summaryOf(t, out).Runs[0]
	const notes = "my own notes"
	check.File(t, out, "summary.md", notes)

	wantContains(t, "the output", user.must("run", storedSweepSpec, "--out", out), "already done")
	after := summaryOf(t, out).Runs[0]
	check.Equal(t, "the run's folder", after.Dir, before.Dir)
	wantNotEqual(t, "the run's ID", after.ID, before.ID)
	finished := check.Must(store.ReadFinished(store.Folder{Dir: out}.In(before.Dir)))(t)
	check.Equal(t, "the ID in the run's own folder", finished.ID, after.ID)

	// The stored folder has no list of what langkern wrote, so a file that may be the user's is copied first.
	wantAmong(t, "the folder's files", fileNamesIn(t, out), "summary.md.kept-"+checksum.Of([]byte(notes))[:8])

	merged := summaryOf(t, user.results("merge", out)).Runs[0]
	check.Equal(t, "the status after a merge", merged.Status, store.Done)
	check.Equal(t, "the score after a merge", *merged.Score, *before.Score)
}

// A failure here means one of two things. If the ID has changed, users' finished runs would be done again.
// If only the trace has, raise identity.Method, or those runs would be kept though they are out of date.
func TestARunsIDAndItsResultChangeOnlyTogether(t *testing.T) {
	t.Parallel()
	run := sharedRun(t, offlineSpec)
	var steps strings.Builder
	for _, row := range run.trace(t) {
		fmt.Fprintf(&steps, "%q %s\n", row.Text, row.Reason)
	}
	check.Equal(t, "the ID", run.ID, "5f3a77f25bfa")
	check.Equal(t, "the trace's checksum", checksum.Of([]byte(steps.String()))[:12], "d40527dda3aa")
	check.Equal(t, "the support vectors", run.SupportVectors, 26)

	same := runSpec(t, offlineSpec,
		"name=other", "kernel.gamma=scale", "solver.tolerance=0.0001", "features.0.weight=1", "share_rows=false")
	check.Equal(t, "the ID with another name and some defaults written out", same.ID, run.ID)
}

func TestAStoredRunThatWasScoredOnMisreadRowsIsDoneAgain(t *testing.T) {
	t.Parallel()
	out := copyDir(t, storedSweep)
	stored := store.Folder{Dir: out}.In(summaryOf(t, out).Runs[0].Dir)
	table := check.Must(store.ReadTable[store.PredictionRow](stored, store.PredictionsFile))(t)
	table.Rows[0].Text += "\nand the row after it"
	check.OK(t, store.WriteTable(stored, store.PredictionsFile, table.Rows, store.LabelsMetadata(table.Labels)))

	wantLacks(t, "the output", newAccount(t).must("run", storedSweepSpec, "--out", out), "already done")
}

func TestAStoredCheckpointOfFormat2Resumes(t *testing.T) {
	t.Parallel()
	out := copyDir(t, "testdata/stored/checkpoint-2")
	sweep := planSweep(t, "quickstart-offline", "features.0.embedder.dimensions=32", "chain.count=2", "chain.steps=6")
	finishSweep(t, sweep, out)

	wantContains(t, "the log of the resumed run", logsOf(t, out), `"steps":3,`)
	resumed := finishedRun{dir: filepath.Join(out, sweep.Summary.Runs[0].Dir)}
	wantAtLeast(t, "the rows of the trace", len(resumed.trace(t)), 12)
}

func TestAStoredModelStillFindsItsPrivateTexts(t *testing.T) {
	t.Parallel()
	output := newAccount(t).mustWithInput("a fine film\n", "predict", "testdata/stored/private-1", "--explain", "100")
	wantContains(t, "the explanation", output, "Pemberton")
	wantLacks(t, "the explanation", output, "(private row")
}
