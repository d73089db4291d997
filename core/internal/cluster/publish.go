package cluster

// This file has the publish activity, which ends a sweep.

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"golang.org/x/sync/errgroup"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/store"
)

// parallelReads is how many runs are read at once, which hides a bucket's delay.
const parallelReads = 16

// publish is the activity that drafts the summary and the report, with the sweep's paired tests and thresholds.
func (w *Worker) publish(ctx context.Context, in publishInput) (outcome, error) {
	var out outcome
	err := w.withSweep(ctx, in.sweepRef, func(sweep *loadedSweep) (err error) {
		out, err = sweep.draftReport(ctx, in.Statuses)
		return err
	})
	return out, err
}

func (s *loadedSweep) draftReport(ctx context.Context, statuses string) (outcome, error) {
	summary, err := s.collectRuns(statuses)
	if err != nil {
		return outcome{}, err
	}
	if err := analysis.Complete(s.folder, summary); err != nil {
		options := temporal.ApplicationErrorOptions{NonRetryable: isLastTry(ctx)}
		return outcome{}, temporal.NewApplicationErrorWithOptions(shortMessage(err), reportErrorType, options)
	}

	d := s.attemptDraft(reportIndex, activity.GetInfo(ctx).Attempt)
	err = report.NewTarget(s.folder, s.Force).Draft(d.folder(), summary)
	if errors.As(err, new(*store.FolderError)) {
		return outcome{}, temporal.NewNonRetryableApplicationError(shortMessage(err), folderErrorType, nil)
	}
	if err != nil {
		return outcome{}, err
	}
	return outcome{Status: store.Done, Draft: d.name}, nil
}

// collectRuns returns a copy of the planned summary, with each run's entry read from the result folder.
func (s *loadedSweep) collectRuns(statuses string) (*store.Summary, error) {
	summary := s.Summary
	summary.Runs = slices.Clone(summary.Runs)
	summary.Gates = slices.Clone(summary.Gates)

	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i := range summary.Runs {
		reads.Go(func() (err error) {
			summary.Runs[i], err = s.readEntry(i, statuses[i])
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return &summary, nil
}

// readEntry returns a run's entry for the summary, given the [statusLetter] that its batch reported.
func (s *loadedSweep) readEntry(run int, status byte) (store.Run, error) {
	entry := s.Summary.Runs[run]

	// As on one machine, a run that was stopped keeps any earlier result.
	if status != statusLetter(store.Failed) {
		finished, err := store.ReadFinished(s.folder.In(entry.Dir))
		if err != nil && !isNewerFormat(err) {
			return entry, err
		}
		if finished != nil {
			entry.FillFrom(finished.Run)
			return entry, nil
		}
	}

	content, err := s.folder.ReadFile(s.unfinishedEntryPath(run))
	if errors.Is(err, fs.ErrNotExist) {
		// Only a run that was stopped before it began has a good reason to leave nothing behind.
		if status != statusLetter(store.Stopped) {
			entry.Status = store.Failed
			entry.Error = "its files could not be recorded in " + s.folder.Path(entry.Dir)
		}
		return entry, nil
	}
	if err != nil {
		return entry, err
	}
	var unfinished store.Run
	if err := json.Unmarshal(content, &unfinished); err != nil {
		return entry, err
	}
	entry.FillFrom(unfinished)
	return entry, nil
}
