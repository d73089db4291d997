package result

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/internal/check"
)

func TestWorkersShareALedger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, one := Folder{Dir: t.TempDir()}, host.Usage{Calls: 1, Tokens: 10}
		command := check.Must(OpenLedger(f))(t)
		check.OK(t, command.Charge("0", one))
		check.OK(t, command.Close())
		a, b := check.Must(ShareLedger(f))(t), check.Must(ShareLedger(f))(t)
		// These are enough lines for several files.
		const rounds, runs = 6, 500
		for round := 1; round <= rounds; round++ {
			for run := range runs {
				check.OK(t, a.Charge(fmt.Sprint(run), one))
			}
			check.OK(t, b.Charge("0", one))
			time.Sleep(SyncEvery)
			check.OK(t, a.Sync())
			check.OK(t, b.Sync())
			if total, own := b.Spent("0"); total.Tokens != 10*(1+round*(runs+1)) || own.Calls != 1+2*round {
				t.Fatalf("after round %d: %+v in all, and %+v", round, total, own)
			}
		}
		total, _ := check.Must(OpenLedger(f))(t).Spent("")
		if files := check.Must(f.In(LedgerDir).List())(t); total.Calls != 1+rounds*(runs+1) || len(files) < 3 {
			t.Errorf("a later command finds %+v in %v", total, files)
		}
	})
}

func TestALedgerKeepsTheMarkOfAnEstimateAndReadsLinesWithoutOne(t *testing.T) {
	f := Folder{Dir: t.TempDir()}
	check.File(t, f.Dir, LedgerFile, `{"format":1,"run":"a","calls":2,"tokens":30,"dollars":1}
{"format":1,"run":"a","calls":1,"tokens":-30,"dollars":-1}
`)
	estimate := host.Usage{Calls: 1, Tokens: 100, Dollars: 2, EstimatedCalls: 1}
	command := check.Must(OpenLedger(f))(t)
	check.OK(t, command.Charge("a", estimate))
	check.OK(t, command.Close())
	worker := check.Must(ShareLedger(f))(t)
	check.OK(t, worker.Charge("a", estimate))
	check.OK(t, worker.Flush())

	_, got := check.Must(OpenLedger(f))(t).Spent("a")
	if want := (host.Usage{Calls: 5, Tokens: 230, Dollars: 5, EstimatedCalls: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
