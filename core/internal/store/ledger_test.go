package store

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/check"
)

var oneCall = component.Usage{Calls: 1, Tokens: 10}

// totalIn returns what a later command finds in a folder's ledger.
func totalIn(t *testing.T, f Folder) component.Usage {
	t.Helper()
	total, _ := check.Must(OpenLedger(f))(t).Spent("")
	return total
}

func TestWorkersShareALedger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onDisk(t)
		command := check.Must(OpenLedger(f))(t)
		check.OK(t, command.Charge("0", oneCall))
		check.OK(t, command.Close())
		a := check.Must(OpenWorkerLedger(f))(t)
		b := check.Must(OpenWorkerLedger(f))(t)

		// These are enough lines for several files.
		const rounds, runs = 6, 500
		for round := 1; round <= rounds; round++ {
			for run := range runs {
				check.OK(t, a.Charge(fmt.Sprint(run), oneCall))
			}
			check.OK(t, b.Charge("0", oneCall))
			time.Sleep(SyncEvery)
			check.OK(t, a.Sync())
			check.OK(t, b.Sync())

			total, ofRun := b.Spent("0")
			check.DeepEqual(t, fmt.Sprint("all tokens after round ", round), total.Tokens, 10*(1+round*(runs+1)))
			check.DeepEqual(t, fmt.Sprint("one run's calls after round ", round), ofRun.Calls, 1+2*round)
		}

		check.DeepEqual(t, "the calls that a later command finds", totalIn(t, f).Calls, 1+rounds*(runs+1))
		if files := fileNames(t, f.In(LedgerDir)); len(files) < 3 {
			t.Errorf("the workers wrote %v, want at least 3 files", files)
		}
	})
}

func TestALedgerKeepsTheMarkOfAnEstimateAndReadsLinesWithoutOne(t *testing.T) {
	f := onDisk(t)
	put(t, f, LedgerFile, `{"format":1,"run":"a","calls":2,"tokens":30,"dollars":1}
{"format":1,"run":"a","calls":1,"tokens":-30,"dollars":-1}
`)
	estimate := component.Usage{Calls: 1, Tokens: 100, Dollars: 2, EstimatedCalls: 1}
	command := check.Must(OpenLedger(f))(t)
	check.OK(t, command.Charge("a", estimate))
	check.OK(t, command.Close())
	worker := check.Must(OpenWorkerLedger(f))(t)
	check.OK(t, worker.Charge("a", estimate))
	check.OK(t, worker.Flush())

	_, got := check.Must(OpenLedger(f))(t).Spent("a")
	check.DeepEqual(t, "the run's usage", got, component.Usage{Calls: 5, Tokens: 230, Dollars: 5, EstimatedCalls: 2})
}

func TestALineThatWasCutShortCostsNoOtherLine(t *testing.T) {
	f := onDisk(t)
	put(t, f, LedgerFile, `{"format":1,"run":"a","calls":2}`+"\n"+`{"format":1,"run":"a","calls":4`)
	command := check.Must(OpenLedger(f))(t)
	check.OK(t, command.Charge("a", oneCall))
	check.OK(t, command.Close())
	check.DeepEqual(t, "the calls", totalIn(t, f).Calls, 3)
}

func TestAFlushThatFailedIsMadeUpByTheNext(t *testing.T) {
	var fault error
	f := onDisk(t)
	f.Fault = func(string, string) error { return fault }
	worker := check.Must(OpenWorkerLedger(f))(t)
	check.OK(t, worker.Charge("a", oneCall))

	fault = errInjected
	wantErrorIs(t, worker.Flush(), errInjected)
	fault = nil
	check.OK(t, worker.Flush())
	check.DeepEqual(t, "the total", totalIn(t, f), oneCall)
}

func TestALedgerOfALaterFormatIsRefused(t *testing.T) {
	for _, name := range []string{LedgerFile, LedgerDir + "/worker-0.jsonl"} {
		f := inBucket()
		put(t, f, name, `{"format":2,"calls":"many"}`+"\n")
		_, err := OpenLedger(f)
		wantErrorType[*NewerError](t, err)
	}
}
