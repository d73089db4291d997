package report

// This file checks, before any run, that a folder holds no other work which the results would replace.

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
)

// refusal returns the error for a folder that only --force may write to.
func refusal(format string, args ...any) error {
	const advice = "\nChoose another folder with --out, or add --force to replace what is there"
	return &result.FolderError{Err: fmt.Errorf(format+advice, args...)}
}

// Admit checks that the folder may take a sweep's results. It writes nothing.
func (t Target) Admit(next *result.Summary) error {
	err := t.admit(next)
	if err != nil && !errors.As(err, new(*result.FolderError)) {
		return &result.FolderError{Err: err}
	}
	return err
}

func (t Target) admit(next *result.Summary) error {
	w, err := t.readWritten()
	if err != nil {
		return err
	}
	if _, err := t.checkReplaceable(w, usualFiles(w)); err != nil {
		return err
	}
	if t.Force {
		return nil
	}
	if t.Folder.Has(result.ModelFile) {
		return refusal("%s holds a model", t.Folder.Dir)
	}
	if t.Folder.Has(result.SubmittedFile) && !t.OnWorkers {
		return refusal("workers are writing a sweep to %s; wait for it, or stop it with langkern cancel", t.Folder.Dir)
	}
	if err := t.checkLedger(); err != nil {
		return err
	}
	if err := t.checkSameWork(next); err != nil {
		return err
	}
	return t.checkRuns(next)
}

// usualFiles names, with no content, the files that the next report is likely to have. Those are the last
// one's or, in a folder that has had none, all that any report may have but for its figures.
func usualFiles(w written) files {
	usual := files{result.SummaryFile: nil, result.TableFile: nil, PageFile: nil, JUnitFile: nil, MarkdownFile: nil}
	for name := range w.Files {
		if path.Dir(name) == FiguresDir || path.Dir(name) == TablesDir {
			usual[name] = nil
		}
	}
	if len(w.Files) > 0 {
		return usual
	}
	for _, table := range newStudy(&result.Summary{}).savedTables() {
		for _, format := range Formats() {
			usual[path.Join(TablesDir, table.Name+format.Extension)] = nil
		}
	}
	return usual
}

// oldSummary returns the summary that the folder holds, or nil.
func (t Target) oldSummary() (*result.Summary, error) {
	old, err := result.Read[result.Summary](t.Folder, result.SummaryFile)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, result.ErrDamaged) && t.Force:
		return nil, nil
	case errors.Is(err, result.ErrDamaged):
		return nil, refusal("will not overwrite: %w", err)
	}
	return old, err
}

// checkLedger refuses a file of the ledger's name that is no ledger, since lines would be added to it.
func (t Target) checkLedger() error {
	content, err := t.Folder.ReadFile(result.LedgerFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	const start = `{"format":`
	first, _, _ := bytes.Cut(content, []byte("\n"))
	first = first[:min(len(first), len(start))] // a full disk may have cut it short
	if err == nil && !bytes.HasPrefix([]byte(start), first) {
		return refusal("%s was not written by langkern", t.Folder.Path(result.LedgerFile))
	}
	return err
}

// checkSameWork refuses a folder whose results are of another experiment: one with another name, or
// with mostly other labels. An edited spec is the same experiment.
func (t Target) checkSameWork(next *result.Summary) error {
	old, err := t.oldSummary()
	if old == nil {
		return err
	}
	left := leftOut(old, next, func(result.Run) bool { return true })
	if len(left) == 0 {
		return nil
	}
	if old.Name != next.Name {
		return refusal("%s holds the results of %q, and these are of %q", t.Folder.Dir, old.Name, next.Name)
	}
	isSpec := func(r result.Run) bool { return t.isInput(path.Join(r.Dir, result.SpecFile)) }
	if len(old.Runs) > 1 && slices.ContainsFunc(old.Runs, isSpec) {
		return refusal("%s holds the whole sweep that this run is from", t.Folder.Dir)
	}
	labels := old.Labels
	if labels == nil {
		support, _ := result.ReadTable[trace.Support](t.Folder.In(left[0].Dir), result.SupportFile)
		labels = support.Labels
	}
	shared := slices.DeleteFunc(slices.Clone(labels), func(label string) bool {
		return !slices.Contains(next.Labels, label)
	})
	if 2*len(shared) < min(len(labels), len(next.Labels)) {
		return refusal("%s holds the results of another task, with the label %q", t.Folder.Dir, labels[0])
	}
	return nil
}

// leftOut returns the old summary's finished runs that are not among the next one's that count.
func leftOut(old, next *result.Summary, counts func(result.Run) bool) (left []result.Run) {
	kept := map[string]bool{}
	for _, r := range next.Runs {
		kept[r.Dir] = counts(r)
	}
	for _, r := range old.Runs {
		if r.Status == result.Done && !kept[r.Dir] {
			left = append(left, r)
		}
	}
	return left
}

// checkRuns refuses to do a run again whose model or tables were edited.
func (t Target) checkRuns(next *result.Summary) error {
	present, err := t.Folder.In(result.RunsDir).List()
	if err != nil {
		return err
	}
	for _, r := range next.Runs {
		if present[path.Join(path.Base(r.Dir), result.RunFile)] == 0 {
			continue
		}
		edited, err := result.Edited(t.Folder.In(r.Dir))
		if err != nil {
			return err
		}
		if len(edited) > 0 {
			return refusal("%s has changed since its run finished", t.Folder.In(r.Dir).Path(edited[0]))
		}
	}
	return nil
}
