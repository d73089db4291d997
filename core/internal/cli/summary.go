package cli

// This file prints a sweep's summary at the end of run and merge, and finds the errors that it holds.

import (
	"errors"
	"fmt"

	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/store"
)

// maxListedRuns is the most failed or missing runs that an error lists one by one.
const maxListedRuns = 20

// printSummary prints a summary, and returns an error if runs did not finish or thresholds were missed.
// With stopExplained, stopped runs are left out of that error, because the caller has a better one for them.
func (a *app) printSummary(folder store.Folder, summary *store.Summary, stopExplained bool) error {
	writeErr := report.Terminal(a.stdout, folder, summary)
	return errors.Join(writeErr, checkRuns(folder, summary, stopExplained), checkThresholds(summary))
}

// checkRuns returns a [runsError] that lists the runs which did not finish, or nil.
func checkRuns(folder store.Folder, summary *store.Summary, stopExplained bool) error {
	var errs []error
	stopped := 0
	for _, run := range summary.Runs {
		if run.Error != "" {
			errs = append(errs, describeRunError(summary, run))
		} else if run.Status == store.Stopped {
			stopped++
		}
	}

	if unlisted := len(errs) - maxListedRuns; unlisted > 0 {
		summaryPath := summary.ReportFolder(folder).Path(store.SummaryFile)
		errs = append(errs[:maxListedRuns], fmt.Errorf("%s names the other %d", summaryPath, unlisted))
	}
	if stopped > 0 && !stopExplained {
		errs = append(errs, fmt.Errorf("%d runs were stopped before they finished", stopped))
	}
	if len(errs) == 0 {
		return nil
	}
	return runsError{errors.Join(errs...)}
}

func describeRunError(summary *store.Summary, run store.Run) error {
	variant := store.Variant{Task: run.Task, Name: run.Params.Name(summary.Keys)}
	what := "is missing"
	if run.Status == store.Failed {
		what = "failed"
	}
	return fmt.Errorf("run %s (%s, seed %d) %s: %s", run.ID, variant.Title(), run.Seed, what, run.Error)
}

// checkThresholds returns a [thresholdError] that counts the missed thresholds, or nil.
func checkThresholds(summary *store.Summary) error {
	missed := 0
	for _, gate := range summary.Gates {
		if gate.Outcome == store.Missed {
			missed++
		}
	}
	if missed == 0 {
		return nil
	}
	return thresholdError{fmt.Errorf("%d of %d thresholds were missed", missed, len(summary.Gates))}
}
