//go:build unix

package host

import (
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/langkern/langkern/internal/handshake"
)

// exitWithParent prepares a plugin's command so that the plugin ends when this process does, even if this one
// is killed. The plugin reads from a pipe that only we hold open, and so sees its end when we are gone.
//
// The plugin also gets a process group of its own. That keeps the terminal's Ctrl-C from it, and lets killGroup
// end its children too.
func exitWithParent(cmd *exec.Cmd) (killGroup func(), err error) {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.ExtraFiles = []*os.File{readEnd}
	cmd.Env = append(cmd.Env, handshake.Lifeline+"=3") // the first extra file has descriptor 3
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}

	return sync.OnceFunc(func() {
		_ = readEnd.Close()
		_ = writeEnd.Close()
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
	}), nil
}
