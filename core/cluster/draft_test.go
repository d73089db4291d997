package cluster

import (
	"maps"
	"testing"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/internal/check"
)

func newWorker(t *testing.T) *Worker {
	return &Worker{Runner: &runner.Runner{Getenv: func(string) string { return "" }}, scratch: t.TempDir(), sweeps: map[address]*opened{}}
}

func write(t *testing.T, d draft, content string, names ...string) {
	for _, name := range names {
		check.OK(t, d.folder().WriteBytes(name, []byte(content)))
	}
}

func expectFiles(t *testing.T, f result.Folder, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for name := range check.Must(f.List())(t) {
		got[name] = string(check.Must(f.ReadFile(name))(t))
	}
	if !maps.Equal(got, want) {
		t.Errorf("%s has %v, not %v", f.Dir, got, want)
	}
}

func TestAnAttemptGoesOnFromTheLatestCheckpointBeforeIt(t *testing.T) {
	s, local := openStored(t), result.Folder{Dir: t.TempDir()}
	check.OK(t, s.out.In(s.Summary.Runs[0].Dir).WriteBytes(result.CheckpointFile, []byte("a command's")))
	check.OK(t, s.draft(0, 1).inherit(local))
	expectFiles(t, local, map[string]string{result.CheckpointFile: "a command's"})

	write(t, s.draft(0, 2), "second", result.CheckpointFile)
	write(t, s.draft(0, 10), "tenth", result.CheckpointFile, result.LogFile)
	write(t, s.draft(0, 11), "eleventh", result.LogFile)
	write(t, s.draft(0, 13), "thirteenth", result.CheckpointFile)
	check.OK(t, s.draft(0, 12).inherit(local))
	expectFiles(t, local, map[string]string{result.CheckpointFile: "tenth", result.LogFile: "tenth"})
}

func TestStalledWorkCannotUndoItsSuccessors(t *testing.T) {
	s := openStored(t)
	stalled, winner, home := s.draft(0, 1), s.draft(0, 2), s.out.In(s.Summary.Runs[0].Dir)
	write(t, stalled, "stalled", result.CheckpointFile)
	write(t, winner, "winner", result.CheckpointFile, result.TraceFile, result.RunFile)
	check.OK(t, winner.install(true))
	expectFiles(t, s.out.In(workDir), map[string]string{})

	// The attempt wakes and finishes. Then so does a first try at recording the winner.
	write(t, stalled, "stalled", result.TraceFile, result.RunFile)
	check.OK(t, winner.install(true))
	expectFiles(t, home, map[string]string{result.TraceFile: "winner", result.RunFile: "winner"})

	// That try wakes again, in the middle of a later sweep and after it.
	s.Stamp = "03"
	later := s.draft(0, 1)
	write(t, later, "later", result.TraceFile, result.RunFile)
	for _, d := range []draft{winner, later, winner} {
		check.OK(t, d.install(true))
	}
	expectFiles(t, home, map[string]string{result.TraceFile: "later", result.RunFile: "later"})
}
