package store

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/checksum"
)

func backupName(name, content string) string {
	return name + ".kept-" + checksum.Of([]byte(content))[:8]
}

func TestTheFirstIntactRunIsFound(t *testing.T) {
	f := inBucket()
	editModel(t, finishRun(t, f.In("edited"), "a1"))
	finishRun(t, f.In("intact"), "b2")
	finishRun(t, f.In("later"), "c3")

	run, where, err := FindFinished([]Folder{f.In("empty"), f.In("edited"), f.In("intact"), f.In("later")})
	check.OK(t, err)
	check.DeepEqual(t, "the run", run.ID, "b2")
	check.DeepEqual(t, "its folder", where.Dir, f.Path("intact"))
}

func TestRunsAreCopiedFromABucketToTheDisk(t *testing.T) {
	from := finishRun(t, inBucket(), "a1")
	out := onDisk(t)
	check.OK(t, CopyRuns(summaryOf("mine", "a1", "b2"), map[string]Folder{"a1": from}, out))
	check.DeepEqual(t, "the copied files", fileNames(t, out.In("runs/a1")), fileNames(t, from))
	check.DeepEqual(t, "the copy being finished", isFinished(t, out.In("runs/a1")), true)
	check.DeepEqual(t, "having the run that has no source", out.Has("runs/b2"), false)
}

func TestARunIsNotCopiedOverItself(t *testing.T) {
	out := onDisk(t)
	own := finishRun(t, out.In("runs/a1"), "a1")
	otherPath := Folder{Dir: own.Dir + "/."}
	check.OK(t, CopyRuns(summaryOf("mine", "a1"), map[string]Folder{"a1": otherPath}, out))
	check.DeepEqual(t, "being finished", isFinished(t, own), true)
}

func TestAnInterruptedCopyDoesNotCountAsFinished(t *testing.T) {
	to := finishRun(t, onDisk(t), "b2")
	err := copyRun(finishRun(t, inBucket(), "a1"), failing(to, "rename", ModelFile))
	wantErrorIs(t, err, errInjected)
	check.DeepEqual(t, "being finished", isFinished(t, to), false)
}

func TestMovingARunBacksUpTheUsersEditsAndRemovesTheSource(t *testing.T) {
	f := onDisk(t)
	from := finishRun(t, f.In("from"), "a1")
	to := finishRun(t, f.In("to"), "b2")
	put(t, to, SpecFile, "# my notes")

	check.OK(t, MoveRun(from, to))
	check.DeepEqual(t, "the run", check.Must(ReadFinished(to))(t).ID, "a1")
	check.DeepEqual(t, "the backup", get(t, to, backupName(SpecFile, "# my notes")), "# my notes")
	check.DeepEqual(t, "having the source", f.Has("from"), false)
}
