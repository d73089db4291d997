package cluster

import (
	"bytes"
	"compress/gzip"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// storedManifest is the checksum of the manifest in testdata, which is for two repeats of quickstart-offline.
const storedManifest = "058849d78f4b9a5f32badbb817d99654531945db8541e0341e9886be338f8e27"

func TestStoredHistoriesStillReplay(t *testing.T) {
	paths := check.Must(filepath.Glob("testdata/*/*.json.gz"))(t)
	if len(paths) < 6 {
		t.Fatalf("got the histories %v, want at least 6", paths)
	}
	replayer := worker.NewWorkflowReplayer()
	registerWorkflows(replayer)
	silent := log.NewStructuredLogger(slog.New(slog.DiscardHandler))

	for _, path := range paths {
		compressed := check.Must(os.ReadFile(path))(t)
		content := check.Must(gzip.NewReader(bytes.NewReader(compressed)))(t)
		history := check.Must(client.HistoryFromJSON(content, client.HistoryJSONOptions{}))(t)

		// A sweep derives its batches' IDs from its own, so the replay must have the original ID.
		start := history.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
		original := workflow.Execution{ID: start.GetWorkflowId(), RunID: start.GetOriginalExecutionRunId()}
		options := worker.ReplayWorkflowHistoryOptions{OriginalExecution: original}
		if err := replayer.ReplayWorkflowHistoryWithOptions(silent, history, options); err != nil {
			t.Errorf("%s does not replay: %v", path, err)
		}
	}
}

// loadStoredSweep loads the sweep in testdata, as a worker would, from a result folder of its own.
func loadStoredSweep(t *testing.T) *loadedSweep {
	folder := store.Folder{Dir: t.TempDir()}
	check.OK(t, os.CopyFS(folder.Path(inputsDir), os.DirFS("testdata/format-1/"+inputsDir)))
	sweeps := newSweepCache(t.TempDir(), func(string) string { return "" })
	return check.Must(sweeps.acquire(sweepRef{Out: folder.Dir, Manifest: storedManifest, Stamp: "02"}))(t)
}

func TestAStoredManifestStillOpens(t *testing.T) {
	sweep := loadStoredSweep(t)
	document := check.Must(new(spec.ResolvedReader).Read("spec", t.TempDir(), []byte(sweep.Variants[0].Spec)))(t)

	if got := document.Spec.Repeats; got != 2 {
		t.Errorf("got %d repeats, want 2", got)
	}
	if got := sweep.Jobs[1].Repeat; got != 1 {
		t.Errorf("got the repeat %d for the second job, want 1", got)
	}
	if got := sweep.Budget.Time; got != "1h" {
		t.Errorf("got the time budget %q, want 1h", got)
	}
}

func TestAStoredDataSetStillOpens(t *testing.T) {
	sweep := loadStoredSweep(t)
	data := check.Must(sweep.fetchInputs(sweep.Variants[0]))(t).Data[spec.EvalKey]

	if got := len(data.Items); got != 40 {
		t.Fatalf("got %d items, want 40", got)
	}
	if got := len(data.Labels); got != 40 {
		t.Errorf("got %d labels, want 40", got)
	}
	if data.Items[39].Text == "" {
		t.Error("the last item has no text")
	}
}

func TestANewerOrDamagedManifestIsRefused(t *testing.T) {
	folder := store.Folder{Dir: t.TempDir()}
	sum := check.Must(writeInput(folder, []byte(`{"format": 2, "jobs": "otherwise"}`)))(t)
	_, err := readManifest(folder, sum)
	check.Fails(t, err, "has format 2")

	wrongSum := strings.Repeat("0", len(sum))
	check.OK(t, folder.Rename(inputName(sum), inputName(wrongSum)))
	_, err = readManifest(folder, wrongSum)
	check.Fails(t, err, "is damaged")
}
