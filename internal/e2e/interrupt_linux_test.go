package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestOneSignalEndsACommandThatWaitsForItsInput(t *testing.T) {
	data := "--set=task.eval.file=PIPE"
	// The sweep is long enough to show the progress of its checks.
	sweep := "--set=sweep={grid: {seed: [1, 2, 3, 4, 5, 6, 7, 8], chain.steps: [1, 2, 3, 4, 5, 6, 7, 8]}}"
	for name, c := range map[string]struct {
		signal syscall.Signal
		args   []string
	}{
		"a spec":         {syscall.SIGINT, []string{"validate", "PIPE"}},
		"vectors":        {syscall.SIGTERM, []string{"fit", "PIPE"}},
		"a run's data":   {syscall.SIGINT, []string{"run", offline, data, "--out", t.TempDir()}},
		"a sweep's data": {syscall.SIGTERM, []string{"validate", offline, data, sweep}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pipe := filepath.Join(t.TempDir(), "input.yaml")
			check.OK(t, syscall.Mkfifo(pipe, 0o600))
			cmd := langkern(t)
			for _, arg := range c.args {
				cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "PIPE", pipe))
			}
			var stderr strings.Builder
			cmd.Stderr = &stderr
			check.OK(t, cmd.Start())

			// A pipe opens for writing only once it has a reader. Nothing is ever written to it.
			var writer *os.File
			eventually(t, "the command opens its input", func() bool {
				writer, _ = os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
				return writer != nil
			})
			defer func() { _ = writer.Close() }()
			check.OK(t, cmd.Process.Signal(c.signal))
			eventually(t, "the command ends", func() bool { return process(cmd.Process.Pid) == 0 })
			check.Fails(t, cmd.Wait(), "exit status 130")
			if got := stderr.String(); !strings.HasSuffix(got, "interrupted\n") || strings.Contains(got, "Finishing") {
				t.Errorf("it said %q, want it interrupted with nothing to finish", got)
			}
		})
	}
}
