package e2e

// This file starts a real Temporal server, a real S3 store and workers, all on loopback.

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"

	"github.com/langkern/langkern/core/internal/bucket"
	"github.com/langkern/langkern/core/internal/cluster"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// plantedS3Secret is the S3 store's secret key. It must never reach Temporal.
const plantedS3Secret = "planted-store-secret"

// testCluster is an account that has its own Temporal server.
type testCluster struct {
	*account
	programsDir string // holds the programs temporal and weed
	address     string // of the Temporal server
	temporal    *backgroundProcess
}

// newTestCluster starts a Temporal server, or skips the test if there is none to start.
func newTestCluster(t *testing.T) *testCluster {
	t.Helper()
	programsDir := os.Getenv("LANGKERN_TEST_SERVERS")
	if programsDir == "" {
		t.Skip("set LANGKERN_TEST_SERVERS to a folder that has the programs temporal and weed")
	}
	c := &testCluster{
		account:     newAccount(t),
		programsDir: programsDir,
		address:     "127.0.0.1:" + freePorts(t, 1)[0],
	}
	c.startTemporal()
	return c
}

func (c *testCluster) startProgram(name string, args ...string) *backgroundProcess {
	cmd := exec.Command(filepath.Join(c.programsDir, name), args...)
	cmd.Dir = c.home
	cmd.Env = append([]string{"HOME=" + c.home}, c.env...)
	return startInBackground(c.t, cmd)
}

// startTemporal returns once the server answers. A server that is started again has the earlier one's database.
func (c *testCluster) startTemporal() {
	_, port, _ := net.SplitHostPort(c.address)
	c.temporal = c.startProgram("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
		"--db-filename", "temporal.db", "--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF")
	c.temporal.waitForOutput(port)

	server := cluster.Server{Settings: map[string]string{"TEMPORAL_ADDRESS": c.address}}
	waitUntil(c.t, "Temporal answers", func() bool {
		connection, err := server.Dial(c.t.Context(), io.Discard)
		if err != nil {
			return false
		}
		connection.Close()
		return true
	})
}

// startBucket starts an S3 store (SeaweedFS), gives the account its keys, and returns a folder in it.
func (c *testCluster) startBucket() store.Folder {
	args := []string{
		"server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64",
	}
	ports := freePorts(c.t, 8)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+part+".port="+ports[2*i], "-"+part+".port.grpc="+ports[2*i+1])
	}
	s3Address := "127.0.0.1:" + ports[0]
	env := map[string]string{
		"AWS_ENDPOINT_URL":      "http://" + s3Address,
		"AWS_ACCESS_KEY_ID":     "tester",
		"AWS_SECRET_ACCESS_KEY": plantedS3Secret,
	}
	for name, value := range env {
		c.env = append(c.env, name+"="+value)
	}
	c.startProgram("weed", args...)

	ctx := c.t.Context()
	keys := credentials.NewStaticV4("tester", plantedS3Secret, "")
	admin := check.Must(minio.New(s3Address, &minio.Options{Creds: keys}))(c.t)
	getenv := func(name string) string { return env[name] }
	folder := check.Must(bucket.Folder(ctx, "s3://results/a sweep", getenv))(c.t)
	waitUntil(c.t, "the store takes a file", func() bool {
		_ = admin.MakeBucket(ctx, "results", minio.MakeBucketOptions{})
		if err := folder.WriteBytes("probe", []byte("probe")); err != nil {
			return false
		}
		return folder.Remove("probe") == nil
	})
	return folder
}

// temporalCommand returns a command that uses the Temporal server. It has a cache of its own, as if it were on
// another machine.
func (c *testCluster) temporalCommand(args ...string) *exec.Cmd {
	cmd := c.command(slices.Concat(args, []string{"--temporal", c.address})...)
	cmd.Env = append(cmd.Env, "LANGKERN_CACHE="+c.t.TempDir())
	return cmd
}

// startClient starts a command such as run or cancel.
func (c *testCluster) startClient(args ...string) *backgroundProcess {
	return startInBackground(c.t, c.temporalCommand(args...))
}

// worker is a process of langkern worker.
type worker struct{ *backgroundProcess }

// startWorker starts a worker in a folder of its own, and returns once it takes runs.
func (c *testCluster) startWorker(flags ...string) worker {
	cmd := c.temporalCommand(append([]string{"worker"}, flags...)...)
	cmd.Dir = c.t.TempDir()
	cmd.Env = append(cmd.Env, "TMPDIR="+c.t.TempDir())
	w := worker{startInBackground(c.t, cmd)}
	w.waitForOutput("Taking runs")
	return w
}

var attemptLine = regexp.MustCompile(`runs/(\w+), attempt \d+: (.*)`)

// currentRun returns the ID of the run that the worker has begun and not ended, or "".
func (w worker) currentRun() string {
	lines := attemptLine.FindAllStringSubmatch(w.output(), -1)
	if len(lines) == 0 {
		return ""
	}
	last := lines[len(lines)-1]
	if last[2] != "begun" {
		return ""
	}
	return last[1]
}

var workflowID = regexp.MustCompile(`langkern-[0-9a-f]{16}`)

// histories returns the events of the workflow that a client has named, and then those of each child workflow.
func (c *testCluster) histories(submitter *backgroundProcess) [][]*history.HistoryEvent {
	temporal := check.Must(client.Dial(client.Options{HostPort: c.address, Logger: silentLogger{}}))(c.t)
	defer temporal.Close()

	const allEvents = enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT
	var histories [][]*history.HistoryEvent
	queue := []string{workflowID.FindString(submitter.output())}
	for ; len(queue) > 0; queue = queue[1:] {
		var events []*history.HistoryEvent
		iterator := temporal.GetWorkflowHistory(context.Background(), queue[0], "", false, allEvents)
		for iterator.HasNext() {
			event := check.Must(iterator.Next())(c.t)
			events = append(events, event)
			if child := event.GetChildWorkflowExecutionStartedEventAttributes(); child != nil {
				queue = append(queue, child.GetWorkflowExecution().GetWorkflowId())
			}
		}
		histories = append(histories, events)
	}
	return histories
}

type silentLogger struct{}

func (silentLogger) Debug(string, ...any) {}
func (silentLogger) Info(string, ...any)  {}
func (silentLogger) Warn(string, ...any)  {}
func (silentLogger) Error(string, ...any) {}

// filesOf returns the content of every file under a folder, by its name.
func filesOf(t *testing.T, folder store.Folder) map[string]string {
	t.Helper()
	files := map[string]string{}
	for name := range check.Must(folder.List())(t) {
		files[name] = string(check.Must(folder.ReadFile(name))(t))
	}
	return files
}

// download copies a folder, which may be in a bucket, to this machine.
func download(t *testing.T, from store.Folder) string {
	t.Helper()
	to := store.Folder{Dir: t.TempDir()}
	for name, content := range filesOf(t, from) {
		check.OK(t, to.WriteBytes(name, []byte(content)))
	}
	return to.Dir
}

// pausableSweep is a sweep of six runs of 30 steps. Each step calls a fake service, through which a test can slow
// the runs down or pause them.
type pausableSweep struct {
	args []string
	// allowKey is the flag that lets a worker call the service.
	allowKey string
	slow     atomic.Bool
	// paused is locked for writing while the service holds all calls.
	paused sync.RWMutex
}

func newPausableSweep(t *testing.T) *pausableSweep {
	service := newFakeService(t)
	sweep := &pausableSweep{
		args: withSets([]string{"run", remoteSpec, "--checkpoint-every=0s"},
			service.asWriter("openai", "vllm", "api: completions"),
			"proposer={plugin: completion}",
			"chain={accept: all, steps: 30, label: inherited}",
			"repeats=3",
			"sweep={grid: {kernel.plugin: [rbf, linear]}}",
			"thresholds=[accuracy >= 0.1]",
		),
		allowKey: "--allow-key=MY_KEY=" + service.URL + "/vllm",
	}
	service.intercept = func(http.ResponseWriter, *http.Request, []byte) bool {
		sweep.paused.RLock()
		defer sweep.paused.RUnlock()
		if sweep.slow.Load() {
			time.Sleep(50 * time.Millisecond)
		}
		return false
	}
	return sweep
}

// argsWith returns the arguments of the command that runs the sweep, followed by more.
func (s *pausableSweep) argsWith(more ...string) []string {
	return slices.Concat(s.args, more)
}

// pauseMidRun pauses all runs at a moment when each of the given workers is in the middle of one.
// It returns the IDs of those workers' runs.
func (s *pausableSweep) pauseMidRun(t *testing.T, out store.Folder, workers ...worker) []string {
	t.Helper()
	var runs []string
	waitUntil(t, "each worker is in the middle of a run", func() bool {
		if len(runsInProgress(t, out, workers)) < len(workers) {
			return false
		}
		// A run may have moved on before the pause took hold, so look again.
		s.paused.Lock()
		runs = runsInProgress(t, out, workers)
		if len(runs) < len(workers) {
			s.resume()
			return false
		}
		return true
	})
	return runs
}

func (s *pausableSweep) resume() {
	s.paused.Unlock()
}

// runsInProgress returns the IDs of the workers' current runs that have a checkpoint of 1 to 24 steps.
func runsInProgress(t *testing.T, out store.Folder, workers []worker) []string {
	t.Helper()
	var runs []string
	for _, w := range workers {
		drafts := out.In("work/" + w.currentRun())
		for name := range check.Must(drafts.List())(t) {
			data, _ := drafts.ReadFile(name)
			checkpoint, err := store.DecodeCheckpoint(data)
			if err != nil || checkpoint.ID != w.currentRun() {
				continue
			}
			if checkpoint.Steps > 0 && checkpoint.Steps < 25 {
				runs = append(runs, checkpoint.ID)
				break
			}
		}
	}
	return runs
}
