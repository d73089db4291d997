package e2e

// This file looks at processes through /proc, and runs programs in the background.

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/langkern/langkern/internal/check"
)

// parentOf returns the ID of a process's parent, or 0 if the process has ended.
func parentOf(pid int) int {
	// The file reads "pid (name) state parent ...", and the name may itself contain spaces or brackets.
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	stat := string(data)
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	const zombie = "Z"
	if len(fields) < 2 || fields[0] == zombie {
		return 0
	}
	parent, _ := strconv.Atoi(fields[1])
	return parent
}

// isRunning is false for a process that has ended, even if nothing has waited for it yet.
func isRunning(pid int) bool {
	return parentOf(pid) != 0
}

// childrenOf returns the IDs of a process's running children.
func childrenOf(t testing.TB, parent int) []int {
	t.Helper()
	var children []int
	for _, entry := range check.Must(os.ReadDir("/proc"))(t) {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && parentOf(pid) == parent {
			children = append(children, pid)
		}
	}
	return children
}

// backgroundProcess is a program that runs beside the test, with its stdout and stderr in one file.
type backgroundProcess struct {
	t       *testing.T
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// startInBackground starts a command, which is killed when the test ends. If the test has failed, the end of the
// command's output is logged.
func startInBackground(t *testing.T, cmd *exec.Cmd) *backgroundProcess {
	t.Helper()
	p := &backgroundProcess{
		t:       t,
		cmd:     cmd,
		logPath: filepath.Join(t.TempDir(), "log"),
		exited:  make(chan struct{}),
	}
	log := check.Must(os.Create(p.logPath))(t)
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	check.OK(t, cmd.Start())

	go func() {
		_ = cmd.Wait()
		_ = log.Close()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			output := p.output()
			t.Logf("%v ended with:\n%s", cmd.Args, output[max(0, len(output)-3000):])
		}
	})
	return p
}

// output returns all that the process has printed so far.
func (p *backgroundProcess) output() string {
	return readFile(p.t, p.logPath)
}

func (p *backgroundProcess) waitForOutput(text string) {
	p.t.Helper()
	waitUntil(p.t, "the process prints "+text, func() bool { return strings.Contains(p.output(), text) })
}

func (p *backgroundProcess) signal(signal syscall.Signal) {
	p.t.Helper()
	check.OK(p.t, p.cmd.Process.Signal(signal))
}

// kill returns once the process has ended.
func (p *backgroundProcess) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// wantExit waits for the process to end, and expects an exit code and some phrases in its output.
func (p *backgroundProcess) wantExit(code int, phrases ...string) {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(15 * time.Minute):
		p.t.Fatalf("%v is still running, want exit status %d", p.cmd.Args, code)
	}
	if p.cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("%v: got %v, want exit status %d", p.cmd.Args, p.cmd.ProcessState, code)
	}
	wantContains(p.t, "the output", p.output(), phrases...)
}

// freePorts returns n different ports on loopback that were free a moment ago.
func freePorts(t *testing.T, n int) []string {
	t.Helper()
	var ports []string
	for range n {
		listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
		// Each stays open until all are chosen, so that no port is given twice.
		defer func() { _ = listener.Close() }()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}
