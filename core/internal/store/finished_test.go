package store

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// finishRun fills a folder with a finished run, whose checksums are recorded.
func finishRun(t *testing.T, f Folder, id string) Folder {
	t.Helper()
	for _, name := range append(requiredFiles(), FiguresFile, LogFile) {
		put(t, f, name, get(t, releasedRun, name))
	}
	check.OK(t, Finish(f, Run{ID: id, Status: Done}, map[string]string{"kernel": "v1"}))
	return f
}

// editModel changes the model's bytes, and leaves it valid.
func editModel(t *testing.T, f Folder) {
	t.Helper()
	put(t, f, ModelFile, get(t, f, ModelFile)+"\n")
}

func isFinished(t *testing.T, f Folder) bool {
	t.Helper()
	return check.Must(ReadFinished(f))(t) != nil
}

func TestAFinishedRunIsReadBack(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, f Folder) {
		check.DeepEqual(t, "an empty folder being finished", isFinished(t, f), false)
		got := check.Must(ReadFinished(finishRun(t, f, "a1")))(t)
		check.DeepEqual(t, "the ID", got.ID, "a1")
		check.DeepEqual(t, "the revisions", got.Revisions, map[string]string{"kernel": "v1"})
		check.DeepEqual(t, "the number of backups", len(check.Must(BackUpChanged(f))(t)), 0)
	})
}

func TestARunThatLacksAFileIsNotFinished(t *testing.T) {
	for _, name := range append(requiredFiles(), FiguresFile, RunFile) {
		f := finishRun(t, inBucket(), "a1")
		check.OK(t, f.Remove(name))
		check.DeepEqual(t, "being finished without "+name, isFinished(t, f), false)
	}
}

func TestARunNeedsNoLog(t *testing.T) {
	f := finishRun(t, inBucket(), "a1")
	check.OK(t, f.Remove(LogFile))
	check.DeepEqual(t, "being finished", isFinished(t, f), true)
}

func TestARunWithADamagedFileIsNotFinished(t *testing.T) {
	for _, name := range append(requiredFiles(), FiguresFile) {
		f := finishRun(t, inBucket(), "a1")
		put(t, f, name, "")
		check.DeepEqual(t, "the damaged files", check.Must(inspect(f))(t).damaged, []string{name})
		check.DeepEqual(t, "being finished with an empty "+name, isFinished(t, f), false)
	}
}

func TestARunWithADamagedResultFileIsNotFinished(t *testing.T) {
	f := finishRun(t, inBucket(), "a1")
	put(t, f, RunFile, `{"format": 1, "i`)
	check.DeepEqual(t, "being finished", isFinished(t, f), false)
}

func TestARunOfALaterFormatIsAnError(t *testing.T) {
	f := finishRun(t, inBucket(), "a1")
	put(t, f, RunFile, `{"format": 2}`)
	_, err := ReadFinished(f)
	wantErrorType[*NewerError](t, err)
}

func TestAFileThatCannotBeReadIsAnErrorAndNotDamage(t *testing.T) {
	f := finishRun(t, onDisk(t), "a1")
	_, err := ReadFinished(failing(f, "read", TraceFile))
	wantErrorIs(t, err, errInjected)
}

func TestARunWithAnEditedModelIsNotFinished(t *testing.T) {
	f := finishRun(t, inBucket(), "a1")
	editModel(t, f)
	check.DeepEqual(t, "the edited files", check.Must(inspect(f))(t).edited, []string{ModelFile})
	check.DeepEqual(t, "being finished", isFinished(t, f), false)
}

func TestARunWithAnEditedSpecIsStillFinished(t *testing.T) {
	f := finishRun(t, inBucket(), "a1")
	put(t, f, SpecFile, "# my notes")
	check.DeepEqual(t, "being finished", isFinished(t, f), true)
}

func TestARunWithoutChecksumsShowsDamageButNotEdits(t *testing.T) {
	f := copyOf(t, releasedRun)
	editModel(t, f)
	check.DeepEqual(t, "being finished after an edit", isFinished(t, f), true)
	put(t, f, ModelFile, "{")
	check.DeepEqual(t, "being finished after damage", isFinished(t, f), false)
}

func TestDamagedAndEditedFilesAreBackedUp(t *testing.T) {
	f := finishRun(t, inBucket(), "a1")
	put(t, f, TraceFile, "damaged")
	put(t, f, SpecFile, "# my notes")
	var contents []string
	for _, backup := range check.Must(BackUpChanged(f))(t) {
		contents = append(contents, get(t, f, backup))
	}
	check.DeepEqual(t, "the backups", contents, []string{"damaged", "# my notes"})
}
