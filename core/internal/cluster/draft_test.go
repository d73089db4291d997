package cluster

import (
	"maps"
	"testing"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// writeFiles puts files with the same content in a draft.
func writeFiles(t *testing.T, d draft, content string, names ...string) {
	t.Helper()
	for _, name := range names {
		check.OK(t, d.folder().WriteBytes(name, []byte(content)))
	}
}

// expectFiles checks the names and contents of all the files in a folder.
func expectFiles(t *testing.T, folder store.Folder, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for name := range check.Must(folder.List())(t) {
		got[name] = string(check.Must(folder.ReadFile(name))(t))
	}
	if !maps.Equal(got, want) {
		t.Errorf("%s: got the files %v, want %v", folder.Dir, got, want)
	}
}

func TestAnAttemptResumesFromTheLatestCheckpointBeforeIt(t *testing.T) {
	sweep := loadStoredSweep(t)
	runFolder := sweep.folder.In(sweep.Summary.Runs[0].Dir)
	local := store.Folder{Dir: t.TempDir()}

	check.OK(t, runFolder.WriteBytes(store.CheckpointFile, []byte("a command's")))
	check.OK(t, sweep.attemptDraft(0, 1).fetchCheckpoint(local))
	expectFiles(t, local, map[string]string{store.CheckpointFile: "a command's"})

	writeFiles(t, sweep.attemptDraft(0, 2), "second", store.CheckpointFile)
	writeFiles(t, sweep.attemptDraft(0, 10), "tenth", store.CheckpointFile, store.LogFile)
	writeFiles(t, sweep.attemptDraft(0, 11), "eleventh", store.LogFile)
	writeFiles(t, sweep.attemptDraft(0, 13), "thirteenth", store.CheckpointFile)
	check.OK(t, sweep.attemptDraft(0, 12).fetchCheckpoint(local))
	expectFiles(t, local, map[string]string{store.CheckpointFile: "tenth", store.LogFile: "tenth"})
}

func TestStalledWorkCannotUndoItsSuccessors(t *testing.T) {
	sweep := loadStoredSweep(t)
	runFolder := sweep.folder.In(sweep.Summary.Runs[0].Dir)
	stalled := sweep.attemptDraft(0, 1)
	winner := sweep.attemptDraft(0, 2)

	writeFiles(t, stalled, "stalled", store.CheckpointFile)
	writeFiles(t, winner, "winner", store.CheckpointFile, store.TraceFile, store.RunFile)
	check.OK(t, winner.install(true))
	expectFiles(t, sweep.folder.In(workDir), map[string]string{})

	// The stalled attempt wakes up and finishes. So does a stalled record activity, which installs the winner again.
	writeFiles(t, stalled, "stalled", store.TraceFile, store.RunFile)
	check.OK(t, winner.install(true))
	expectFiles(t, runFolder, map[string]string{store.TraceFile: "winner", store.RunFile: "winner"})

	// That activity wakes up twice more: in the middle of a later sweep, and after it.
	sweep.Stamp = "03"
	later := sweep.attemptDraft(0, 1)
	writeFiles(t, later, "later", store.TraceFile, store.RunFile)
	for _, d := range []draft{winner, later, winner} {
		check.OK(t, d.install(true))
	}
	expectFiles(t, runFolder, map[string]string{store.TraceFile: "later", store.RunFile: "later"})
}

func TestAnUnfinishedRunKeepsAnEarlierCheckpointUntilItHasALaterOne(t *testing.T) {
	sweep := loadStoredSweep(t)
	first := sweep.attemptDraft(0, 1)
	writeFiles(t, first, "first", store.CheckpointFile, store.LogFile)

	second := sweep.attemptDraft(0, 2)
	writeFiles(t, second, "second", store.LogFile)
	check.OK(t, second.install(false))
	expectFiles(t, first.folder(), map[string]string{store.CheckpointFile: "first"})

	third := sweep.attemptDraft(0, 3)
	writeFiles(t, third, "third", store.CheckpointFile, store.LogFile, entryFile)
	check.OK(t, third.install(false))
	expectFiles(t, sweep.folder.In(workDir), map[string]string{})
	runFolder := sweep.folder.In(third.destination)
	expectFiles(t, runFolder, map[string]string{store.CheckpointFile: "third", store.LogFile: "third"})
}
