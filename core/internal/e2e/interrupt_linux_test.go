package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// In each case the command's input, PIPE, is a named pipe to which nothing is ever written.
func TestOneSignalEndsACommandThatWaitsForItsInput(t *testing.T) {
	t.Parallel()
	const evalFromPipe = "--set=task.eval.file=PIPE"
	// This sweep is long enough for validate to show its progress.
	const longSweep = "--set=sweep={grid: {seed: [1, 2, 3, 4, 5, 6, 7, 8], chain.steps: [1, 2, 3, 4, 5, 6, 7, 8]}}"
	for _, tc := range []struct {
		name   string
		signal syscall.Signal
		args   []string
	}{
		{"a spec", syscall.SIGINT, []string{"validate", "PIPE"}},
		{"vectors", syscall.SIGTERM, []string{"fit", "PIPE"}},
		{"a run's data", syscall.SIGINT, []string{"run", offlineSpec, evalFromPipe, "--out", t.TempDir()}},
		{"a sweep's data", syscall.SIGTERM, []string{"validate", offlineSpec, evalFromPipe, longSweep}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			pipe := filepath.Join(t.TempDir(), "input.yaml")
			check.OK(t, syscall.Mkfifo(pipe, 0o600))
			cmd := langkern(t)
			for _, arg := range tc.args {
				cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "PIPE", pipe))
			}
			var stderr strings.Builder
			cmd.Stderr = &stderr
			check.OK(t, cmd.Start())

			// Without blocking, a pipe opens for writing only once it has a reader.
			var writer *os.File
			waitUntil(t, "the command opens its input", func() bool {
				writer, _ = os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
				return writer != nil
			})
			defer func() { _ = writer.Close() }()

			check.OK(t, cmd.Process.Signal(tc.signal))
			waitUntil(t, "the command ends", func() bool { return !isRunning(cmd.Process.Pid) })
			check.Fails(t, cmd.Wait(), "exit status 130")
			if !strings.HasSuffix(stderr.String(), "interrupted\n") {
				t.Errorf(`got the stderr %q, want it to end with "interrupted"`, &stderr)
			}
			wantLacks(t, "stderr", stderr.String(), "Finishing")
		})
	}
}
