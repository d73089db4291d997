package e2e

// This file runs sweeps inside the test's own process, so that a test can make their file operations fail.
// The plugins are still processes of the executable.

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// planSweep returns a sweep that is ready to run. It has no cache, so only its checkpoints can carry work over.
func planSweep(t testing.TB, specName string, sets ...string) *runner.Sweep {
	t.Helper()
	env := map[string]string{"HF_HUB_OFFLINE": "1"}
	getenv := func(name string) string { return env[name] }

	config := check.Must(host.ConfigOf(t.Context(), executable))(t)
	config.Getenv = getenv
	pluginHost := check.Must(host.Start(t.Context(), config))(t)
	t.Cleanup(pluginHost.Close)

	loaded := check.Must(spec.Load(specName, sets))(t)
	planner := &runner.Runner{Host: pluginHost, Getenv: getenv, Progress: func(runner.Progress) {}}
	return check.Must(planner.Sweep(t.Context(), loaded))(t)
}

// writingTo returns the options of a sweep that writes to the result folder out. Unless fault is nil, it is called
// before each file operation, and its error makes that operation fail.
func writingTo(out string, fault func(operation, path string) error) runner.Options {
	return runner.Options{Target: report.NewTarget(store.Folder{Dir: out, Fault: fault}, false)}
}

// finishSweep runs or resumes a sweep in the result folder out, expects every run to finish, and returns out.
func finishSweep(t *testing.T, sweep *runner.Sweep, out string) string {
	t.Helper()
	summary := check.Must(sweep.Run(t.Context(), writingTo(out, nil)))(t)
	for _, run := range summary.Runs {
		if run.Status != store.Done {
			t.Fatalf("got the run %+v, want it done", run)
		}
	}
	return out
}

// interruptSweep runs a sweep on a disk that fills up just after the first run has saved its checkpoint of the given
// number of steps. It returns the result folder and the path of that checkpoint.
func interruptSweep(t *testing.T, sweep *runner.Sweep, steps int) (out, checkpoint string) {
	t.Helper()
	// A run saves one checkpoint before its first step, and one after each step.
	checkpoints := 0
	fillDisk := func(operation, path string) error {
		if operation == "create" && checkpoints > steps {
			return syscall.ENOSPC
		}
		if operation == "rename" && filepath.Base(path) == store.CheckpointFile {
			checkpoints++
		}
		return nil
	}

	out = t.TempDir()
	_, err := sweep.Run(t.Context(), writingTo(out, fillDisk))
	check.Fails(t, err, "no space left")
	return out, filepath.Join(out, sweep.Summary.Runs[0].Dir, store.CheckpointFile)
}

// failSweep runs a sweep that cannot create any file of the given name, and expects its first run to fail.
func failSweep(t *testing.T, sweep *runner.Sweep, out, fileName string) {
	t.Helper()
	refuseFile := func(operation, path string) error {
		if operation == "create" && filepath.Base(path) == fileName {
			return syscall.ENOSPC
		}
		return nil
	}
	summary := check.Must(sweep.Run(t.Context(), writingTo(out, refuseFile)))(t)
	if got := summary.Runs[0].Status; got != store.Failed {
		t.Fatalf("the run is %s, want failed", got)
	}
}
