package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"golang.org/x/sync/errgroup"

	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/tally"
)

// readers is how many runs are read at once, which hides a bucket's delay.
const readers = 16

// publish is the activity that drafts the summary and the report, with the sweep's paired tests and thresholds.
func (w *Worker) publish(ctx context.Context, in tallies) (out outcome, _ error) {
	number := activity.GetInfo(ctx).Attempt
	err := w.with(ctx, in.address, func(s *opened) error {
		summary := s.Summary
		summary.Runs, summary.Gates = slices.Clone(summary.Runs), slices.Clone(summary.Gates)
		var reading errgroup.Group
		reading.SetLimit(readers)
		for i := range summary.Runs {
			reading.Go(func() (err error) {
				summary.Runs[i], err = s.entryOf(i, in.Statuses[i])
				return err
			})
		}
		if err := reading.Wait(); err != nil {
			return err
		}
		d := s.draft(theReport, number)
		out = outcome{Status: result.Done, Draft: d.name}
		if err := tally.Complete(s.out, &summary); err != nil {
			return temporal.NewApplicationErrorWithOptions(brief(err), "report", temporal.ApplicationErrorOptions{NonRetryable: number >= maxFailures})
		}
		err := report.Target{Folder: s.out, Force: s.Force}.Draft(d.folder(), &summary)
		if errors.As(err, new(*result.FolderError)) {
			return temporal.NewNonRetryableApplicationError(brief(err), "folder", nil)
		}
		return err
	})
	return out, err
}

// entryOf returns a run's entry in the summary. As on one machine, an earlier result stands for a run that was stopped.
func (s *opened) entryOf(run int, status byte) (result.Run, error) {
	r := s.Summary.Runs[run]
	if status != letter(result.Failed) {
		finished, err := result.Whole(s.out.In(r.Dir))
		if finished != nil {
			r.Adopt(finished.Run)
		}
		if finished != nil || ignoreNewer(err) != nil {
			return r, err
		}
	}
	data, err := s.out.ReadFile(s.noteName(run))
	switch {
	case err == nil:
		var noted result.Run
		err = json.Unmarshal(data, &noted)
		r.Adopt(noted)
		return r, err
	case !errors.Is(err, fs.ErrNotExist):
		return r, err
	case status != letter(result.Stopped):
		r.Status, r.Error = result.Failed, "its files could not be recorded in "+s.out.Path(r.Dir)
	}
	return r, nil
}
