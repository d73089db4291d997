package store

// This file checks, before any run, that a folder holds no other work which the results would replace.

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
)

// needsForce returns the error for a folder that may be written to only with --force.
func needsForce(format string, args ...any) error {
	const advice = "\nChoose another folder with --out, or add --force to replace what is there"
	return &FolderError{Err: fmt.Errorf(format+advice, args...)}
}

// CheckWritable checks that the folder may take the results of a planned sweep. It writes nothing.
// Its error is a [*FolderError].
func (t Target) CheckWritable(next *Summary) error {
	err := t.checkWritable(next)
	if err == nil || errors.As(err, new(*FolderError)) {
		return err
	}
	return &FolderError{Err: err}
}

func (t Target) checkWritable(next *Summary) error {
	list, err := t.readWrittenList()
	if err != nil {
		return err
	}
	if _, err := t.checkReplaceable(list, t.expectedFiles(list)); err != nil {
		return err
	}
	if t.Force {
		return nil
	}

	holdsModel, err := t.Folder.Exists(ModelFile)
	if err != nil {
		return err
	}
	if holdsModel {
		return needsForce("%s holds a model", t.Folder.Dir)
	}
	submitted, err := t.Folder.Exists(SubmittedFile)
	if err != nil {
		return err
	}
	if submitted && !t.OnWorkers {
		return needsForce("workers are writing a sweep to %s; wait for it, or stop it with langkern cancel",
			t.Folder.Dir)
	}
	if err := t.checkLedger(); err != nil {
		return err
	}
	if err := t.checkSameExperiment(next); err != nil {
		return err
	}
	return t.checkRunsUnedited(next)
}

// expectedFiles names the files that the next report is likely to have, with no content. It expects the figures and
// tables of the last report. In a folder that has had no report, it expects every table, and no figure.
func (t Target) expectedFiles(list writtenList) Files {
	expected := Files{}
	for _, name := range []string{SummaryFile, TableFile, PageFile, JUnitFile, MarkdownFile} {
		expected[name] = nil
	}
	for name := range list.Files {
		if dir := path.Dir(name); dir == FiguresDir || dir == TablesDir {
			expected[name] = nil
		}
	}
	if len(list.Files) == 0 {
		for _, name := range t.Report.TableFiles() {
			expected[name] = nil
		}
	}
	return expected
}

// checkLedger refuses a spent.jsonl that is not a ledger, since lines would be added to it.
func (t Target) checkLedger() error {
	content, err := t.Folder.ReadFile(LedgerFile)
	if err != nil {
		return ignoreMissing(err)
	}
	// A full disk may have cut the first line short, even within these few bytes.
	start := []byte(`{"format":`)
	firstLine, _, _ := bytes.Cut(content, []byte("\n"))
	if bytes.HasPrefix(firstLine, start) || bytes.HasPrefix(start, firstLine) {
		return nil
	}
	return needsForce("%s was not written by langkern", t.Folder.Path(LedgerFile))
}

// checkSameExperiment refuses to drop the results of another experiment from the summary. That is one with another
// name, or with mostly other labels. An edited spec is still the same experiment.
func (t Target) checkSameExperiment(next *Summary) error {
	old, err := t.oldSummary()
	if err != nil || old == nil {
		return err
	}
	dropped := finishedRunsNotIn(old, next.Runs)
	if len(dropped) == 0 {
		return nil
	}

	if old.Name != next.Name {
		return needsForce("%s holds the results of %q, and these are of %q", t.Folder.Dir, old.Name, next.Name)
	}
	isBeingRepeated := func(r Run) bool { return t.isInput(path.Join(r.Dir, SpecFile)) }
	if len(old.Runs) > 1 && slices.ContainsFunc(old.Runs, isBeingRepeated) {
		return needsForce("%s holds the whole sweep that this run is from", t.Folder.Dir)
	}

	oldLabels := old.Labels
	if oldLabels == nil {
		// An older summary lists no labels, but its runs' tables do.
		support, _ := ReadTable[SupportRow](t.Folder.In(dropped[0].Dir), SupportFile)
		oldLabels = support.Labels
	}
	if !shareMostLabels(oldLabels, next.Labels) {
		return needsForce("%s holds the results of another task, with the label %q", t.Folder.Dir, oldLabels[0])
	}
	return nil
}

// shareMostLabels reports whether at least half of the shorter list is in both.
func shareMostLabels(a, b []string) bool {
	shared := 0
	for _, label := range a {
		if slices.Contains(b, label) {
			shared++
		}
	}
	return 2*shared >= min(len(a), len(b))
}

// checkRunsUnedited refuses a sweep that has a finished run whose model or tables were edited, since that run would
// be done again.
func (t Target) checkRunsUnedited(next *Summary) error {
	// In a bucket, one listing is much quicker than a request for each run.
	sizes, err := t.Folder.In(RunsDir).List()
	if err != nil {
		return err
	}
	for _, r := range next.Runs {
		if sizes[path.Join(path.Base(r.Dir), RunFile)] == 0 {
			continue
		}
		folder := t.Folder.In(r.Dir)
		found, err := inspect(folder)
		if err != nil {
			return err
		}
		if edited := found.editedResults(); len(edited) > 0 {
			return needsForce("%s has changed since its run finished", folder.Path(edited[0]))
		}
	}
	return nil
}
