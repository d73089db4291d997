package e2e

// These tests are of processes: which are started, what they inherit, and that all of them end.

import (
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// startHangingRun starts a sweep of two runs, and returns once its kernel is stuck in a call.
// It returns the command and the process IDs of its plugins.
func startHangingRun(t *testing.T, out string, sets ...string) (*exec.Cmd, []int) {
	t.Helper()
	args := withSets([]string{"run", offlineSpec, "--out", out}, "kernel={plugin: probe, act: hang}", "repeats=2")
	cmd := langkern(t, withSets(args, sets...)...)
	check.OK(t, cmd.Start())
	waitUntil(t, "the kernel hangs", func() bool { return strings.Contains(logsOf(t, out), "hanging") })

	plugins := childrenOf(t, cmd.Process.Pid)
	if len(plugins) != 4 {
		t.Fatalf("got %d running plugins, want 4: an embedder, a proposer, a kernel and a solver", len(plugins))
	}
	return cmd, plugins
}

func waitUntilAllEnd(t *testing.T, plugins []int) {
	t.Helper()
	waitUntil(t, "the plugins end", func() bool { return !slices.ContainsFunc(plugins, isRunning) })
}

func killAndWait(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func TestNoPluginOutlivesTheCore(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			out := t.TempDir()
			cmd, plugins := startHangingRun(t, out)
			check.OK(t, cmd.Process.Signal(signal))
			err := cmd.Wait()
			waitUntilAllEnd(t, plugins)
			if signal == syscall.SIGKILL {
				return // the core had no chance to write a summary
			}

			check.Fails(t, err, "exit status 130")
			runs := runsIn(t, out)
			check.Equal(t, "the runs in the summary", len(runs), 2)
			for _, run := range runs {
				check.Equal(t, "the status of run "+run.ID, run.Status, store.Stopped)
			}
		})
	}
}

func TestNoPythonPluginOutlivesTheCore(t *testing.T) {
	t.Parallel()
	cmd, plugins := startHangingRun(t, t.TempDir(), "solver={plugin: every, command: "+everyKindCommand(t)+"}")
	killAndWait(cmd)
	waitUntilAllEnd(t, plugins)
}

func TestASecondProcessIsKeptOutOfAFolder(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	first, _ := startHangingRun(t, out)
	defer killAndWait(first)

	_, err := newAccount(t).try("run", offlineSpec, "--out", out)
	check.Fails(t, err, "exit status 2", "another langkern is writing")
}

// The probe prints the variables that it is given, and then those that its process has inherited.
func TestAPluginGetsOnlyTheVariablesThatItDeclares(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	user.env = append(user.env, "DECLARED=one", "UNDECLARED=two")
	out := user.results("run", offlineSpec, "--set=kernel.plugin=probe")
	wantContains(t, "the log", logsOf(t, out), `given map[DECLARED:one], inherited \"\"`)
}
