package cluster

// This file has the run activity. Each call of it is one attempt at a run.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

var (
	errShutdown    = errors.New("its worker was shut down")
	errInterrupted = errors.New("the attempt was called off")
)

// permanentError marks an error that another attempt would only meet again.
type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// attempt is one try at a run. It works in a folder on this machine, and copies from there to its draft.
type attempt struct {
	worker *Worker
	sweep  *loadedSweep
	job    runner.Job
	// entry is the run's entry in the summary.
	entry    store.Run
	local    store.Folder
	draft    draft
	accounts *runner.Accounts
	// runBegun says that the run itself has begun, or that its plugins could not plan it. An error is then the run's
	// own, and not the result folder's, so it is recorded in the draft and limited by maxFailures.
	runBegun bool
}

// run is the activity that does a run.
func (w *Worker) run(ctx context.Context, in runInput) (outcome, error) {
	var out outcome
	err := w.withSweep(ctx, in.sweepRef, func(sweep *loadedSweep) (err error) {
		out, err = w.attemptRun(ctx, sweep, in)
		return err
	})
	return out, err
}

func (w *Worker) attemptRun(ctx context.Context, sweep *loadedSweep, in runInput) (outcome, error) {
	dir, err := os.MkdirTemp(sweep.tempDir, "run")
	if err != nil {
		return outcome{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	number := activity.GetInfo(ctx).Attempt
	a := &attempt{
		worker:   w,
		sweep:    sweep,
		job:      sweep.Jobs[in.Run],
		entry:    sweep.Summary.Runs[in.Run],
		local:    store.Folder{Dir: dir},
		draft:    sweep.attemptDraft(in.Run, number),
		accounts: &runner.Accounts{Ledger: sweep.ledger, Budget: sweep.Budget},
	}
	title := fmt.Sprintf("%s, attempt %d", sweep.folder.Path(a.entry.Dir), number)
	began := time.Now()
	w.Log(title + ": begun")

	runErr := a.execute(ctx, in.CheckpointEvery)
	out, err := a.finish(ctx, runErr)
	if err != nil {
		w.Log(fmt.Sprintf("%s: %v", title, activityCause(err)))
		return out, err
	}
	w.Log(fmt.Sprintf("%s: %s after %s", title, out.Status, time.Since(began).Round(time.Millisecond)))
	return out, nil
}

// execute does the run in the local folder, from the latest checkpoint if there is one.
func (a *attempt) execute(ctx context.Context, checkpointEvery time.Duration) error {
	runCtx, stop := a.runContext(ctx)
	defer stop()

	plan, err := a.plan(runCtx)
	if err != nil {
		return err
	}
	earlier, err := store.ReadFinished(a.sweep.folder.In(a.entry.Dir))
	if err != nil {
		return err
	}
	fetchErr := a.draft.fetchCheckpoint(a.local)
	syncErr := a.sweep.ledger.Sync()
	if err := errors.Join(fetchErr, syncErr); err != nil {
		return err
	}

	// This shows the other workers what is being spent. If it fails, so will the flush at the end, and so will a run
	// that has a budget.
	stopFlushing := every(store.SyncEvery, func() { _ = a.sweep.ledger.Flush() })
	defer stopFlushing()

	a.runBegun = true
	a.entry, err = plan.Do(runCtx, runner.Attempt{
		Entry:           a.entry,
		Repeat:          a.job.Repeat,
		Folder:          a.local,
		Earlier:         earlier,
		Accounts:        a.accounts,
		CheckpointEvery: checkpointEvery,
		Progress:        func(string, int, int) {},
		Checkpointed:    func() error { return a.saveCheckpoint(ctx) },
	})
	return err
}

// runContext returns the context for the run. When the activity is cancelled or the worker shuts down, the run is first
// asked to stop at the end of its step. Only after stopGrace is this context cancelled.
func (a *attempt) runContext(ctx context.Context) (context.Context, context.CancelFunc) {
	runCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	shutdown := activity.GetWorkerStopChannel(ctx)
	go func() {
		select {
		case <-ctx.Done():
			a.accounts.Halt(errInterrupted)
		case <-shutdown:
			a.accounts.Halt(errShutdown)
		case <-runCtx.Done():
			return
		}
		select {
		case <-time.After(stopGrace):
			cancel()
		case <-runCtx.Done():
		}
	}()
	return runCtx, cancel
}

// plan prepares the run's variant. It checks the spec against the worker's policy before any plugin sees it.
func (a *attempt) plan(ctx context.Context) (*runner.Plan, error) {
	variant := a.sweep.Variants[a.job.Variant]
	document, err := a.worker.resolved.Read(store.SpecFile, a.local.Dir, []byte(variant.Spec))
	if err != nil {
		return nil, permanentError{err}
	}
	if err := a.worker.Policy.check(document.Spec); err != nil {
		return nil, permanentError{err}
	}

	inputs, err := a.sweep.fetchInputs(variant)
	if err != nil {
		return nil, err
	}
	plan, err := a.worker.Runner.PlanWith(ctx, document, inputs)
	if err != nil {
		a.runBegun = true
		return nil, err
	}

	if a.entry.ID != plan.RunID(a.job.Repeat) && a.entry.ID != plan.RunIDV1(a.job.Repeat) {
		return nil, permanentError{errors.New("this worker resolves the spec to another run; " +
			"give it the same version of langkern, and of each plugin, as the machine that submitted it")}
	}
	return plan, nil
}

// saveCheckpoint copies a new checkpoint to the draft, where a later attempt can find it.
func (a *attempt) saveCheckpoint(ctx context.Context) error {
	if isSuperseded(ctx) {
		return errInterrupted
	}
	return copyFiles(a.local, a.draft.folder(), store.LogFile, store.CheckpointFile)
}

// isSuperseded reports whether the server has given the run to another attempt. It then answers this attempt's
// heartbeats with "not found".
func isSuperseded(ctx context.Context) bool {
	return errors.As(context.Cause(ctx), new(*serviceerror.NotFound))
}

// finish copies what the attempt wrote to its draft, and returns the activity's result.
func (a *attempt) finish(ctx context.Context, runErr error) (outcome, error) {
	flushErr := a.sweep.ledger.Flush()
	if flushErr != nil || isSuperseded(ctx) {
		return outcome{}, errors.Join(context.Cause(ctx), flushErr)
	}

	out := a.outcomeOf(runErr)
	a.entry.Status = out.Status
	a.entry.Error = out.Error
	if a.runBegun {
		draftName, err := a.draft.saveAll(a.local, a.entry)
		if err != nil {
			return outcome{}, err
		}
		out.Draft = draftName
	}
	return out, a.activityError(ctx, out, runErr)
}

// outcomeOf tells a run that was stopped from one that failed.
func (a *attempt) outcomeOf(runErr error) outcome {
	if runErr == nil {
		return outcome{Status: store.Done}
	}

	// After a cancellation or a shutdown, any error counts as a stop, since the run may have been cut off in a call.
	// A budget lets calls finish, so there the error must be the halt itself.
	haltReason := a.accounts.Halted()
	budget, byBudget := errors.AsType[*runner.BudgetError](haltReason)
	if haltReason != nil && (!byBudget || a.accounts.Stopped(runErr)) {
		return outcome{Status: store.Stopped, Budget: budget}
	}
	return outcome{Status: store.Failed, Error: shortMessage(runErr)}
}

// activityError returns the error that tells Temporal whether to try the run again. Temporal drops the result of an
// activity that returns an error, so an error that may be the last carries the outcome in its details.
func (a *attempt) activityError(ctx context.Context, out outcome, runErr error) error {
	switch {
	case out.Status == store.Done:
		return nil
	case out.Budget != nil:
		return nil //nolint:nilerr // Another attempt would meet the same budget.
	case temporal.IsCanceledError(context.Cause(ctx)):
		return temporal.NewCanceledError(out)
	case out.Status == store.Stopped:
		// Another attempt resumes from here. The category keeps this out of Temporal's logs of failures.
		options := temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign}
		return temporal.NewApplicationErrorWithOptions(a.accounts.Halted().Error(), stoppedErrorType, options)
	}

	permanent := errors.As(runErr, new(permanentError)) || errors.As(runErr, new(*spec.Error)) || isNewerFormat(runErr)
	options := temporal.ApplicationErrorOptions{
		NonRetryable: permanent || (a.runBegun && isLastTry(ctx)),
		Details:      []any{out},
	}
	return temporal.NewApplicationErrorWithOptions(out.Error, runErrorType, options)
}
