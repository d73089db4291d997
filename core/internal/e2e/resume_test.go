package e2e

// These tests stop a run by making its file operations fail, and then resume it.

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// failingDisk makes one file operation fail.
type failingDisk struct {
	// failAt is the number of that operation, counting from 0.
	failAt int
	// staysFull makes all later operations fail too.
	staysFull bool

	mu         sync.Mutex
	operations int
	// failedKind and failedFile describe the operation number failAt. They are empty if it was never reached.
	failedKind string
	failedFile string
}

func (d *failingDisk) fault(operation, path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	number := d.operations
	d.operations++

	if number == d.failAt {
		d.failedKind = operation
		d.failedFile = filepath.Base(path)
		return syscall.ENOSPC
	}
	if d.staysFull && number > d.failAt {
		return syscall.ENOSPC
	}
	return nil
}

func TestARunResumesAfterAnyFileOperationFails(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	sweep := planSweep(t, tinySpec, "chain.steps=2", "seeds.per_class=2", "chain.accept=all")
	want := outcomeOf(t, finishSweep(t, sweep, t.TempDir()))

	t.Run("each operation fails once", func(t *testing.T) {
		kinds := map[string]bool{}
		for failAt := 0; ; failAt++ {
			disk := &failingDisk{failAt: failAt}
			wantResumesAfterFailure(t, sweep, disk, want)
			if disk.failedKind == "" {
				break
			}
			kinds[disk.failedKind] = true
		}
		if len(kinds) != 9 {
			t.Errorf("got the kinds of operation %v, want all 9", kinds)
		}
	})
	t.Run("the disk stays full from every fifth", func(t *testing.T) {
		for failAt := 0; ; failAt += 5 {
			disk := &failingDisk{failAt: failAt, staysFull: true}
			wantResumesAfterFailure(t, sweep, disk, want)
			if disk.failedKind == "" {
				break
			}
		}
	})
}

// wantResumesAfterFailure runs a sweep on a failing disk and then on a sound one, and expects the usual outcome.
func wantResumesAfterFailure(t *testing.T, sweep *runner.Sweep, disk *failingDisk, want outcome) {
	t.Helper()
	out := t.TempDir()
	summary, err := sweep.Run(t.Context(), writingTo(out, disk.fault))

	// A run may succeed in spite of a failure only if it lost a line of its log, or if the report's page says what
	// it could not show.
	succeeded := err == nil && summary.Runs[0].Status == store.Done
	lostLogLine := disk.failedKind == "append" && disk.failedFile == store.LogFile
	if succeeded && disk.failedKind != "" && !lostLogLine {
		wantContains(t, "the report of a run that succeeded", readFile(t, out, "report.html"), "no space left")
	}

	wantOutcome(t, finishSweep(t, sweep, out), want)
	if t.Failed() {
		t.Fatalf("that was after operation %d failed: %s %s", disk.failAt, disk.failedKind, disk.failedFile)
	}
}

func TestEveryKindOfRunGoesOnFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	for _, tc := range []specCase{
		{"the defaults", offlineSpec, nil},
		{"gp", offlineSpec, []string{"solver.plugin=gp"}},
		{"falkon", offlineSpec, []string{"solver.plugin=falkon", "solver.landmarks=9", "chain.combine=average"}},
		{"smoother", offlineSpec, []string{"kernel.plugin=nystrom", "solver.plugin=smoother", "chain.max_support=9"}},
		{"a search among kernels", offlineSpec, []string{"search.kernel={plugin: [linear, fourier, tfidf]}"}},
		{"one class", offlineSpec, asOneClass()},
		{"its own reference", offlineSpec, []string{
			"chain.reference=own", "chain.probability=true", "features.0.standardize=coordinates",
		}},
		{"a language model", tinySpec, []string{"chain.steps=40", "chain.accept=all"}},
		{"one against one", pairsSpec, []string{"solver.multiclass=ovo", completionProposer}},
		{"regression", pairsSpec, asRegression("solver.plugin=svr")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			sweep := planSweep(t, tc.spec, tc.sets...)
			uninterrupted := finishSweep(t, sweep, t.TempDir())
			want := outcomeOf(t, uninterrupted)
			usualCalls := summaryOf(t, uninterrupted).Runs[0].Usage.Calls

			// The specs refresh their classifier every 4 steps, so these stops come before, at and after that.
			for _, steps := range []int{0, 3, 4, 5} {
				out, _ := interruptSweep(t, sweep, steps)
				wantOutcome(t, finishSweep(t, sweep, out), want)
				wantContains(t, "the log of the resumed run", logsOf(t, out), fmt.Sprintf(`"steps":%d,`, steps))

				// Only the step that was lost may be paid for twice.
				if steps == 3 && tc.spec == tinySpec {
					wantAtMost(t, "the calls with a stop", summaryOf(t, out).Runs[0].Usage.Calls, usualCalls+8)
				}
			}
		})
	}
}

func TestARunWithADamagedCheckpointStartsAgain(t *testing.T) {
	t.Parallel()
	sweep := planSweep(t, offlineSpec, "features.0.embedder.dimensions=16", "chain.count=1")
	want := outcomeOf(t, finishSweep(t, sweep, t.TempDir()))
	out, path := interruptSweep(t, sweep, 2)
	data := check.Must(os.ReadFile(path))(t)

	// A run with a damaged checkpoint keeps the file, starts again, and says so.
	check.OK(t, os.WriteFile(path, data[:len(data)/2], 0o666))
	got := outcomeOf(t, finishSweep(t, sweep, out))
	wantAmong(t, "the run's files", got.runs[0].fileNames, store.CheckpointFile+".damaged")
	wantSameRows(t, "the trace", got.runs[0].trace, want.runs[0].trace)
	wantContains(t, "the first note", got.summary.Runs[0].Notes[0], "checkpoint was damaged")
}

func TestANewerCheckpointIsLeftAlone(t *testing.T) {
	t.Parallel()
	out, path := interruptSweep(t, planSweep(t, offlineSpec), 1)

	var newer bytes.Buffer
	archive := zip.NewWriter(&newer)
	state := check.Must(archive.Create("state.json"))(t)
	check.Must(io.WriteString(state, `{"format": 99, "chains": "in another shape"}`))(t)
	check.OK(t, archive.Close())
	check.OK(t, os.WriteFile(path, newer.Bytes(), 0o666))

	_, err := newAccount(t).try("run", offlineSpec, "--out", out)
	check.Fails(t, err, "exit status 2", "checkpoint.zip has format 99")
	wantSameFile(t, "the checkpoint", readFile(t, path), newer.String())
}
