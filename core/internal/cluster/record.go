package cluster

// This file has the record activity, which makes an accepted outcome part of the result folder.

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"

	"github.com/langkern/langkern/core/internal/store"
)

// record is the activity that moves a draft into place. Temporal may run it twice, even at the same time.
func (w *Worker) record(ctx context.Context, in recordInput) error {
	return w.withSweep(ctx, in.sweepRef, func(sweep *loadedSweep) error {
		switch {
		case in.Run == reportIndex:
			return sweep.recordReport(in.Outcome)
		case in.Outcome.Status == store.Done:
			return sweep.installRun(in.Run, in.Outcome)
		}
		return sweep.recordUnfinishedRun(in.Run, in.Outcome)
	})
}

// recordReport installs the report, and opens the folder to local runs again.
func (s *loadedSweep) recordReport(out outcome) error {
	installErr := s.namedDraft(reportIndex, out.Draft).install(true)
	removeErr := s.folder.Remove(store.SubmittedFile)
	return errors.Join(installErr, removeErr)
}

// installRun moves a run's draft into place, if it has one. It first saves a copy of any file that the user has edited.
func (s *loadedSweep) installRun(run int, out outcome) error {
	if out.Draft == "" {
		return nil
	}
	d := s.namedDraft(run, out.Draft)
	if _, err := store.BackUpChanged(s.folder.In(d.destination)); err != nil {
		return ignoreNewerFormat(err)
	}
	return d.install(out.Status == store.Done)
}

// recordUnfinishedRun records a run that failed or was stopped.
func (s *loadedSweep) recordUnfinishedRun(run int, out outcome) error {
	if err := s.saveUnfinishedEntry(run, out); err != nil {
		return err
	}

	earlier, err := store.ReadFinished(s.folder.In(s.Summary.Runs[run].Dir))
	if err != nil {
		return ignoreNewerFormat(err)
	}
	if earlier != nil {
		return nil // An earlier result is not mixed with the files of a later failure.
	}
	return s.installRun(run, out)
}

// ignoreNewerFormat leaves alone what a later version of langkern wrote. The run has already failed for that reason.
func ignoreNewerFormat(err error) error {
	if isNewerFormat(err) {
		return nil
	}
	return err
}

// unfinishedEntryPath returns the file in which an unfinished run's entry waits for the publish activity. It is in a
// draft of the report with the attempt number 0. That is earlier than any real attempt, so installing the report
// deletes it.
func (s *loadedSweep) unfinishedEntryPath(run int) string {
	return path.Join(s.attemptDraft(reportIndex, 0).dir(), s.Summary.Runs[run].ID+".json")
}

// saveUnfinishedEntry takes the entry from the run's draft. If there is no draft, it makes one from the outcome.
func (s *loadedSweep) saveUnfinishedEntry(run int, out outcome) error {
	if out.Draft == "" {
		entry := s.Summary.Runs[run]
		entry.Status = out.Status
		entry.Error = out.Error
		return s.folder.WriteJSON(s.unfinishedEntryPath(run), entry)
	}

	content, err := s.namedDraft(run, out.Draft).folder().ReadFile(entryFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // An earlier call has saved the entry, and installed the draft.
	}
	if err != nil {
		return err
	}
	return s.folder.WriteJSON(s.unfinishedEntryPath(run), json.RawMessage(content))
}
