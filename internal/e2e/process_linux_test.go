package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/check"
)

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// process returns a live process's parent, or 0.
func process(pid int) (parent int) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:])); len(fields) > 1 && fields[0] != "Z" {
		parent, _ = strconv.Atoi(fields[1])
	}
	return parent
}

// hanging starts a run, and returns once its kernel is stuck in a call.
func hanging(t *testing.T, out string, more ...string) (cmd *exec.Cmd, plugins []int) {
	t.Helper()
	cmd = langkern(t, "run", offline, "--out", out, "--set", "kernel={plugin: probe, act: hang}", "--set", "repeats=2")
	cmd.Args = append(cmd.Args, more...)
	check.OK(t, cmd.Start())
	eventually(t, "the kernel hangs", func() bool {
		return slices.ContainsFunc(check.Must(filepath.Glob(out+"/runs/*/log.jsonl"))(t), func(path string) bool {
			return strings.Contains(string(check.Must(os.ReadFile(path))(t)), "hanging")
		})
	})
	for _, entry := range check.Must(os.ReadDir("/proc"))(t) {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && process(pid) == cmd.Process.Pid {
			plugins = append(plugins, pid)
		}
	}
	if len(plugins) != 4 {
		t.Fatalf("%d plugins are running, for an embedder, a proposer, a kernel and a solver", len(plugins))
	}
	return cmd, plugins
}

func TestNoPluginOutlivesTheCore(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			out := t.TempDir()
			cmd, plugins := hanging(t, out)
			check.OK(t, cmd.Process.Signal(signal))
			err := cmd.Wait()
			eventually(t, "the plugins end", func() bool { return !slices.ContainsFunc(plugins, func(pid int) bool { return process(pid) != 0 }) })
			if signal == syscall.SIGKILL {
				return
			}
			check.Fails(t, err, "exit status 130")
			if runs := check.Must(result.Read[result.Summary](result.Folder{Dir: out}, result.SummaryFile))(t).Runs; len(runs) != 2 || runs[0].Status != result.Stopped || runs[1].Status != result.Stopped {
				t.Errorf("got %+v", runs)
			}
		})
	}
}

func TestNoPythonPluginOutlivesTheCore(t *testing.T) {
	cmd, plugins := hanging(t, t.TempDir(), "--set=solver={plugin: every, command: ["+python(t)+", ../../plugins/python/tests/every_kind.py]}")
	_, _ = cmd.Process.Kill(), cmd.Wait()
	eventually(t, "the plugins end", func() bool { return !slices.ContainsFunc(plugins, func(pid int) bool { return process(pid) != 0 }) })
}

func TestASecondProcessIsKeptOutOfAFolder(t *testing.T) {
	out := t.TempDir()
	first, _ := hanging(t, out)
	defer func() { _, _ = first.Process.Kill(), first.Wait() }()
	output, err := langkern(t, "run", offline, "--out", out).CombinedOutput()
	if check.Fails(t, err, "exit status 2"); !strings.Contains(string(output), "another langkern is writing") {
		t.Errorf("it said %s", output)
	}
}

func TestAPluginGetsOnlyTheVariablesThatItDeclares(t *testing.T) {
	out := t.TempDir()
	cmd := langkern(t, "run", offline, "--out", out, "--set", "kernel.plugin=probe")
	cmd.Env = append(cmd.Env, "DECLARED=one", "UNDECLARED=two")
	check.OK(t, cmd.Run())
	log := string(check.Must(os.ReadFile(check.Must(filepath.Glob(out + "/runs/*/log.jsonl"))(t)[0]))(t))
	if !strings.Contains(log, `given map[DECLARED:one], inherited \"\"`) {
		t.Errorf("the log has %s", log)
	}
}
