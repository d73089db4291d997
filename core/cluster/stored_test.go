package cluster

import (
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

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/check"
)

// storedManifest is that of two repeats of quickstart-offline.
const storedManifest = "058849d78f4b9a5f32badbb817d99654531945db8541e0341e9886be338f8e27"

func TestStoredHistoriesStillReplay(t *testing.T) {
	paths := check.Must(filepath.Glob("testdata/*/*.json.gz"))(t)
	if len(paths) < 6 {
		t.Fatalf("only %v are stored", paths)
	}
	replayer := worker.NewWorkflowReplayer()
	registerWorkflows(replayer)
	for _, path := range paths {
		file := check.Must(os.Open(path))(t)
		history := check.Must(client.HistoryFromJSON(check.Must(gzip.NewReader(file))(t), client.HistoryJSONOptions{}))(t)
		check.OK(t, file.Close())
		first := history.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
		options := worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: first.GetWorkflowId(), RunID: first.GetOriginalExecutionRunId()}}
		if err := replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history, options); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// openStored returns the stored sweep, in a folder of its own.
func openStored(t *testing.T) *opened {
	out := result.Folder{Dir: t.TempDir()}
	check.OK(t, os.CopyFS(out.Path(inputsDir), os.DirFS("testdata/format-1/"+inputsDir)))
	w := newWorker(t)
	return check.Must(w.open(address{Out: out.Dir, Manifest: storedManifest, Stamp: "02"}))(t)
}

func TestAStoredManifestStillOpens(t *testing.T) {
	s := openStored(t)
	d := check.Must(new(spec.Resolved).Read("spec", t.TempDir(), []byte(s.Variants[0].Spec)))(t)
	data := check.Must(s.supplies(s.Variants[0]))(t).Data[spec.EvalKey]
	if d.Spec.Repeats != 2 || s.Jobs[1].Repeat != 1 || s.Budget.Time != "1h" || len(data.Items) != 40 || len(data.Labels) != 40 || data.Items[39].Text == "" {
		t.Errorf("got %+v, with %+v", s.manifest, data)
	}
}

func TestANewerOrDamagedManifestIsRefused(t *testing.T) {
	out := result.Folder{Dir: t.TempDir()}
	sum := check.Must(put(out, []byte(`{"format": 2, "jobs": "otherwise"}`)))(t)
	_, err := readManifest(out, sum)
	check.Fails(t, err, "has format 2")

	other := strings.Repeat("0", len(sum))
	check.OK(t, out.Rename(inputName(sum), inputName(other)))
	_, err = readManifest(out, other)
	check.Fails(t, err, "is damaged")
}
