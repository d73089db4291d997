//go:build unix

package host

import (
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/langkern/langkern/internal/handshake"
)

// tether gives the plugin a pipe that only we hold open, so that the kernel tells it when we are
// gone. Its own process group keeps the terminal's Ctrl-C from it, and lets cut end its children.
func tether(cmd *exec.Cmd) (cut func(), err error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.ExtraFiles = []*os.File{theirs}
	cmd.Env = append(cmd.Env, handshake.Lifeline+"=3")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return sync.OnceFunc(func() {
		_, _ = theirs.Close(), ours.Close()
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
	}), nil
}
