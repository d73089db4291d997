package e2e

import (
	"path/filepath"
	"testing"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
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
			stored := check.Must(result.Read[result.Summary](path))(t).Runs[0]
			f := finished{stored, filepath.Join(dir, stored.Dir)}
			row := check.Must(trace.Read[result.Row](filepath.Join(dir, result.TableFile)))(t)[0]
			own := check.Must(result.Read[result.Finished](filepath.Join(f.dir, result.RunFile)))(t)
			provenance := check.Must(result.Read[result.Provenance](filepath.Join(f.dir, result.ProvenanceFile)))(t)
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
