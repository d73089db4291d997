package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/checksum"
)

// Each folder in testdata/stored was written by a release, and is never rewritten.
func TestStoredResultsStillOpen(t *testing.T) {
	summaries := check.Must(filepath.Glob("testdata/stored/*/summary.json"))(t)
	if len(summaries) == 0 {
		t.Fatal("there are no stored results")
	}
	for _, path := range summaries {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			stored := check.Must(result.Open(result.Folder{Dir: dir}))(t).Runs[0]
			f := finished{stored, filepath.Join(dir, stored.Dir)}
			row := check.Must(result.ReadTable[result.Row](result.Folder{Dir: dir}, result.TableFile))(t).Rows[0]
			own := check.Must(result.Read[result.Finished](result.Folder{Dir: f.dir}, result.RunFile))(t)
			provenance := check.Must(result.Read[result.Provenance](result.Folder{Dir: f.dir}, result.ProvenanceFile))(t)
			if *row.Score != *f.Score || own.ID != f.ID || provenance.Data[0].Rows != f.NEval || len(f.proposals(t)) != f.Proposals {
				t.Errorf("the files disagree: %+v, %+v, %+v", f.Run, row, provenance)
			}
			predictsAsRecorded(t, f, 1e-6)
			copied := t.TempDir()
			check.OK(t, os.CopyFS(copied, os.DirFS(dir)))
			check.Must(newAccount(t).do("", "report", copied, "--run", f.ID))(t)
			check.Must(newAccount(t).do("", "compare", dir, copied))(t)
			if page := string(check.Must(os.ReadFile(filepath.Join(copied, "report.html")))(t)); strings.Contains(page, "could not be read") {
				t.Error("the report could not read a run")
			}
			if again := run(t, filepath.Join(f.dir, result.SpecFile)); again.NEval != f.NEval || again.Seeds != f.Seeds {
				t.Errorf("its spec now gives %+v", again.Run)
			}
		})
	}
}

// The stored sweep was interrupted in the middle of its second run. Its ledger is of another spec's calls.
func TestAStoredSweepGoesOnFromItsCheckpoint(t *testing.T) {
	const dir = "testdata/stored/sweep-1"
	out := t.TempDir()
	check.OK(t, os.CopyFS(out, os.DirFS(dir)))
	s := check.Must(result.Open(result.Folder{Dir: out}))(t)
	first, second := result.Folder{Dir: out}.In(s.Runs[0].Dir), result.Folder{Dir: out}.In(s.Runs[1].Dir)
	figures := check.Must(result.Read[result.Figures](first, result.FiguresFile))(t)
	spent, _ := check.Must(result.OpenLedger(result.Folder{Dir: out}))(t).Spent("")
	saved := check.Must(trace.DecodeCheckpoint(check.Must(second.ReadFile(result.CheckpointFile))(t)))(t)
	if len(figures.Plane.Points) != s.Runs[0].Examples || spent.Calls != 28 || spent.Tokens != 892 || saved.Steps == 0 || len(s.Gates) != 2 {
		t.Errorf("the files disagree: %+v, %+v", s, spent)
	}
	check.Must(newAccount(t).do("", "run", "testdata/stored/sweep-1.yaml", "--out", out))(t)
	rows := finished{dir: second.Dir}.proposals(t)
	if !strings.Contains(logs(t, out), `"resumed"`) || len(rows) <= len(saved.Trace) || rows[0].Text != saved.Trace[0].Text {
		t.Errorf("it did not go on from the checkpoint: %s", logs(t, out))
	}
}

// storedCacheRun is the run whose replies each stored cache holds.
var storedCacheRun = []string{
	`models.writer={plugin: openai, model: m, base_url: "http://service.invalid/vllm", api: completions, api_key_env: MY_KEY}`,
	`features=[{embedder: {plugin: openai, model: m, base_url: "http://service.invalid/openai", api_key_env: MY_KEY}}]`,
	"seeds.per_class=3", "chain.steps=2", "chain.prior=false",
}

func TestStoredCachesStillAnswerTheSameRequests(t *testing.T) {
	for _, dir := range []string{"testdata/stored/cache-1"} {
		copied, imported := newAccount(t), newAccount(t)
		check.OK(t, os.CopyFS(filepath.Join(copied.home, "cache"), os.DirFS(dir)))
		check.Must(imported.do("", "cache", "import", filepath.Join(dir, "export.jsonl")))(t)
		for _, a := range []*account{copied, imported} {
			if f := a.run(append(storedCacheRun, "--cache=replay")...); f.Usage.CachedCalls == 0 || *f.Score < 0.7 {
				t.Errorf("%s: got %+v", dir, f.Run)
			}
		}
	}
}

func TestAStoredRunIsKeptUnderItsNewIDAndTiedToIt(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	out := result.Folder{Dir: t.TempDir()}
	check.OK(t, os.CopyFS(out.Dir, os.DirFS("testdata/stored/sweep-1")))
	before := check.Must(result.Open(out))(t).Runs[0]
	check.File(t, out.Dir, "summary.md", "my own notes")
	output := check.Must(a.do("", "run", "testdata/stored/sweep-1.yaml", "--out", out.Dir))(t)

	after := check.Must(result.Open(out))(t).Runs[0]
	kept := check.Must(result.Whole(out.In(before.Dir)))(t)
	if !strings.Contains(output, "already done") || after.Dir != before.Dir || after.ID == before.ID || kept.ID != after.ID {
		t.Errorf("the run %s in %s is now %s in %s, and its result says %s", before.ID, before.Dir, after.ID, after.Dir, kept.ID)
	}
	// That folder has no list of what langkern wrote, so a file that may be the user's is copied first.
	if !out.Has("summary.md.kept-" + checksum.Of([]byte("my own notes"))[:8]) {
		t.Error("no copy of summary.md was kept")
	}
	merged := check.Must(result.Open(result.Folder{Dir: a.succeed("merge", out.Dir)}))(t)
	if got := merged.Runs[0]; got.Status != result.Done || *got.Score != *before.Score {
		t.Errorf("merge gave %+v, want the stored run", got)
	}
}

// A failure here means one of two things. If the ID has changed, users' finished runs would be done again.
// If only the trace has, raise identity.Method, or those runs would be kept though they are out of date.
func TestARunsIDAndItsResultChangeOnlyTogether(t *testing.T) {
	t.Parallel()
	f := run(t, offline)
	var steps strings.Builder
	for _, row := range f.proposals(t) {
		fmt.Fprintf(&steps, "%q %s\n", row.Text, row.Reason)
	}
	got := fmt.Sprintf("%s: trace %.12s, %d support vectors", f.ID, checksum.Of([]byte(steps.String())), f.SupportVectors)
	if want := "5f3a77f25bfa: trace d40527dda3aa, 26 support vectors"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	same := run(t, offline, "name=other", "kernel.gamma=scale", "solver.tolerance=0.0001", "features.0.weight=1", "share_rows=false")
	if same.ID != f.ID {
		t.Errorf("with another name and some defaults written out, the ID is %s, want %s", same.ID, f.ID)
	}
}

func TestAStoredRunThatWasScoredOnMisreadRowsIsDoneAgain(t *testing.T) {
	t.Parallel()
	out := result.Folder{Dir: t.TempDir()}
	check.OK(t, os.CopyFS(out.Dir, os.DirFS("testdata/stored/sweep-1")))
	stored := out.In(check.Must(result.Open(out))(t).Runs[0].Dir)
	table := check.Must(result.ReadTable[trace.Prediction](stored, result.PredictionsFile))(t)
	table.Rows[0].Text += "\nand the row after it"
	check.OK(t, result.WriteTable(stored, result.PredictionsFile, table.Rows, trace.LabelsMetadata(table.Labels)))
	output := check.Must(newAccount(t).do("", "run", "testdata/stored/sweep-1.yaml", "--out", out.Dir))(t)
	if strings.Contains(output, "already done") {
		t.Errorf("the run was kept:\n%s", output)
	}
}

func TestAStoredCheckpointOfFormat2Resumes(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	check.OK(t, os.CopyFS(out, os.DirFS("testdata/stored/checkpoint-2")))
	s := planned(t, "quickstart-offline", "features.0.embedder.dimensions=32", "chain.count=2", "chain.steps=6")
	resumed := finished{dir: filepath.Join(complete(t, s, out), s.Summary.Runs[0].Dir)}
	if log := logs(t, out); !strings.Contains(log, `"steps":3,`) || len(resumed.proposals(t)) < 12 {
		t.Errorf("it did not resume after 3 steps, or did not finish: %s", log)
	}
}

func TestAStoredModelStillFindsItsPrivateTexts(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	const dir = "testdata/stored/private-1"
	output := check.Must(a.do("a fine film\n", "predict", dir, "--explain", "100"))(t)
	if !strings.Contains(output, "Pemberton") || strings.Contains(output, "(private row") {
		t.Errorf("got %s, want the private rows' own texts", output)
	}
}
