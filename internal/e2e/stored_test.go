package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/check"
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
			if again := run(t, filepath.Join(f.dir, result.SpecFile)); again.NEval != f.NEval || again.Seeds != f.Seeds {
				t.Errorf("its spec now gives %+v", again.Run)
			}
		})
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
