package e2e

// These tests are of langkern export --mlflow.

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// startMLflow starts a real server on loopback, and returns its address and a Python that has its client.
func startMLflow(t *testing.T) (address, python string) {
	t.Helper()
	programs := os.Getenv("LANGKERN_TEST_MLFLOW")
	if programs == "" {
		t.Skip("set LANGKERN_TEST_MLFLOW to the bin folder of a Python environment that has mlflow")
	}
	port := freePorts(t, 1)[0]
	cmd := exec.Command(filepath.Join(programs, "mlflow"), "server", "--host", "127.0.0.1", "--port", port,
		"--workers", "1", "--backend-store-uri", "sqlite:///mlflow.db", "--no-serve-artifacts")
	cmd.Dir = t.TempDir()
	cmd.Env = []string{
		"HOME=" + cmd.Dir, "PATH=" + programs + ":/usr/bin:/bin",
		"MLFLOW_DISABLE_TELEMETRY=true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false",
	}
	// The command serves from a child process, which would outlive it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	server := startInBackground(t, cmd)
	t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	server.waitForOutput("Application startup complete")
	return "http://127.0.0.1:" + port, filepath.Join(programs, "python")
}

func TestASweepIsExportedToARealMLflowServerOnce(t *testing.T) {
	address, python := startMLflow(t)
	user := newAccount(t)
	out := exportedSweep(user)
	user.must("export", out, "--mlflow", address)
	wantContains(t, "the second export's output", user.must("export", out, "--mlflow", address), "has the 8 runs")

	var copies []struct {
		ID, Status, Kernel, Steps, Seed string
		Scores                          []float64
	}
	check.OK(t, json.Unmarshal(runPython(t, python, t.TempDir(), fmt.Sprintf(`
import json, os
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
import mlflow
client = mlflow.MlflowClient(%q)
runs = client.search_runs([client.get_experiment_by_name("offline").experiment_id])
print(json.dumps([
    {"id": r.data.tags["langkern.run_id"], "status": r.info.status, "kernel": r.data.params["kernel"],
     "steps": r.data.params["chain.steps"], "seed": r.data.params["seed"],
     "scores": [m.value for m in client.get_metric_history(r.info.run_id, "score")]}
    for r in runs
]))`, address)), &copies))

	check.Equal(t, "the runs on the server", len(copies), 8)
	runs := map[string]finishedRun{}
	for _, run := range runsIn(t, out) {
		runs[run.ID] = run
	}
	for _, copied := range copies {
		run := runs[copied.ID]
		check.DeepEqual(t, "the scores", copied.Scores, []float64{*run.Score})
		check.Equal[any](t, "the swept kernel", copied.Kernel, run.Params["kernel"].(object)["plugin"])
		check.Equal(t, "the steps", copied.Steps, "8")
		check.Equal(t, "the seed", copied.Seed, fmt.Sprint(run.Seed))
		check.Equal(t, "the status", copied.Status, "FINISHED")
	}
}

func TestARefusalByMLflowIsReportedWithoutTheCredentials(t *testing.T) {
	t.Parallel()
	authorization := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorization <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	user := newAccount(t)
	out := user.results("run", offlineSpec)

	output, err := user.try("export", out, "--mlflow", strings.Replace(server.URL, "//", "//me:"+plantedKey+"@", 1))
	check.Fails(t, err, "exit status 1", "401 Unauthorized")
	wantLacks(t, "the output", output, plantedKey)
	wantContains(t, "the header", <-authorization, "Basic ")

	user.env = append(user.env, "MLFLOW_TRACKING_TOKEN="+plantedKey)
	output, _ = user.try("export", out, "--mlflow", server.URL)
	wantLacks(t, "the output", output, plantedKey)
	check.Equal(t, "the header", <-authorization, "Bearer "+plantedKey)

	_, err = user.try("export", out, "--mlflow", "localhost:5000")
	check.Fails(t, err, "exit status 2", "such as http://localhost:5000")
}
