package store

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// wantNeedsForce expects a sweep to be refused with a message, and then to be admitted with Force.
func wantNeedsForce(t *testing.T, target Target, next *Summary, message string) {
	t.Helper()
	before := check.Must(target.Folder.List())(t)
	err := target.CheckWritable(next)
	check.Fails(t, err, message, "--force")
	wantErrorType[*FolderError](t, err)

	target.Force = true
	check.DeepEqual(t, "the error with Force", target.CheckWritable(next), nil)
	check.DeepEqual(t, "the files afterwards", check.Must(target.Folder.List())(t), before)
}

func TestAFileThatWouldBeLostNeedsForce(t *testing.T) {
	for name, message := range map[string]string{
		PageFile:            "files that you wrote or edited",
		"tables/scores.csv": "files that you wrote or edited",
		SummaryFile:         "will not overwrite",
		writtenFile:         "is damaged, or was not written by langkern",
		LedgerFile:          "was not written by langkern",
		ModelFile:           "holds a model",
		SubmittedFile:       "workers are writing",
	} {
		t.Run(name, func(t *testing.T) {
			f := inBucket()
			put(t, f, name, "my own")
			wantNeedsForce(t, newTarget(f), summaryOf("mine", "a1"), message)
		})
	}
}

func TestFilesThatWouldStayAreAdmitted(t *testing.T) {
	for _, file := range []struct{ name, content string }{
		{"notes.txt", "my own"},
		{"tables/mine.csv", "my own"},
		{LedgerFile, ""},
		{LedgerFile, `{"form`},
		{LedgerFile, `{"format":1,"run":"a1"}` + "\n"},
	} {
		f := inBucket()
		put(t, f, file.name, file.content)
		check.DeepEqual(t, "the error for "+file.name, newTarget(f).CheckWritable(summaryOf("mine", "a1")), nil)
	}
}

func TestWorkersAreAdmittedWhereASweepIsSubmitted(t *testing.T) {
	target := newTarget(inBucket())
	target.OnWorkers = true
	put(t, target.Folder, SubmittedFile, "{}")
	check.DeepEqual(t, "the error", target.CheckWritable(summaryOf("mine", "a1")), nil)
}

func TestALaterFormatIsRefusedEvenWithForce(t *testing.T) {
	for _, name := range []string{SummaryFile, writtenFile} {
		target := newTarget(inBucket())
		target.Force = true
		put(t, target.Folder, name, `{"format": 2}`)
		err := target.CheckWritable(summaryOf("mine", "a1"))
		wantErrorType[*NewerError](t, err)
		wantErrorType[*FolderError](t, err)
	}
}

func TestAnotherExperimentNeedsForceOnlyIfItDropsRuns(t *testing.T) {
	target := published(t, inBucket(), "a1")
	wantNeedsForce(t, target, summaryOf("other", "b2"), `holds the results of "mine", and these are of "other"`)
	renamed := summaryOf("other", "a1")
	check.Equal(t, "the error for a new name with the same run", target.CheckWritable(renamed), nil)
}

func TestAnEditedSpecIsTheSameExperimentUnlessMostLabelsChange(t *testing.T) {
	target := published(t, inBucket(), "a1")
	next := summaryOf("mine", "b2")
	next.Labels = []string{"no", "maybe", "certainly"}
	check.DeepEqual(t, "the error with half of the old labels", target.CheckWritable(next), nil)

	next.Labels = []string{"spam", "ham"}
	wantNeedsForce(t, target, next, `another task, with the label "no"`)
}

func TestRepeatingOneRunInItsSweepsFolderNeedsForce(t *testing.T) {
	f := onDisk(t)
	target := published(t, f, "a1", "b2")
	put(t, f, "runs/a1/spec.yaml", "name: mine")
	target.Inputs = asInput(t, f, "runs/a1/spec.yaml")
	wantNeedsForce(t, target, summaryOf("mine", "a1"), "holds the whole sweep")
}

func TestAnEditedRunNeedsForceButADamagedOneDoesNot(t *testing.T) {
	target := published(t, inBucket(), "a1")
	run := finishRun(t, target.Folder.In("runs/a1"), "a1")
	editModel(t, run)
	wantNeedsForce(t, target, summaryOf("mine", "a1"), "model.json has changed since its run finished")

	put(t, run, ModelFile, "{")
	check.DeepEqual(t, "the error for a damaged model", target.CheckWritable(summaryOf("mine", "a1")), nil)
}
