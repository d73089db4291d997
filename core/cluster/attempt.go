package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
)

var (
	errShutdown    = errors.New("its worker was shut down")
	errInterrupted = errors.New("the attempt was called off")
)

// refusal is a fault that another attempt would only meet again.
type refusal struct{ error }

func (e refusal) Unwrap() error { return e.error }

// attempt is one try at a run. It works in a folder on this machine, and copies from there to its draft.
type attempt struct {
	*opened
	worker   *Worker
	entry    result.Run
	job      runner.Job
	draft    draft
	local    result.Folder
	accounts *runner.Accounts
	// begun says that the run itself was reached, so that an error is its own and not the folder's.
	begun bool
}

// run is the activity that does a run.
func (w *Worker) run(ctx context.Context, in assignment) (out outcome, _ error) {
	err := w.with(ctx, in.address, func(s *opened) error {
		dir, err := os.MkdirTemp(s.scratch, "run")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		number := activity.GetInfo(ctx).Attempt
		a := &attempt{
			opened: s, worker: w, entry: s.Summary.Runs[in.Run], job: s.Jobs[in.Run], draft: s.draft(in.Run, number),
			local: result.Folder{Dir: dir}, accounts: &runner.Accounts{Ledger: s.ledger, Budget: s.Budget},
		}
		title, began := fmt.Sprintf("%s, attempt %d", s.out.Path(a.entry.Dir), number), time.Now()
		w.Log(title + ": begun")
		out, err = a.conclude(ctx, a.do(ctx, in.CheckpointEvery))
		if err != nil {
			w.Log(fmt.Sprintf("%s: %v", title, cause(err)))
		} else {
			w.Log(fmt.Sprintf("%s: %s after %s", title, out.Status, time.Since(began).Round(time.Millisecond)))
		}
		return err
	})
	return out, err
}

func (a *attempt) do(ctx context.Context, checkpointEvery time.Duration) error {
	working, stop := a.watch(ctx)
	defer stop()
	plan, err := a.plan(working)
	if err != nil {
		return err
	}
	earlier, err := result.Whole(a.out.In(a.entry.Dir))
	if err == nil {
		err = errors.Join(a.draft.inherit(a.local), a.ledger.Sync())
	}
	if err != nil {
		return err
	}
	// A failure here is met again by the flush at the end, and by a run that has a budget.
	defer every(result.SyncEvery, func() { _ = a.ledger.Flush() })()
	a.begun = true
	a.entry, err = plan.Do(working, runner.Attempt{
		Entry: a.entry, Repeat: a.job.Repeat, Folder: a.local, Earlier: earlier, Accounts: a.accounts,
		CheckpointEvery: checkpointEvery, Progress: func(string, int, int) {},
		Checkpointed: func() error {
			if superseded(ctx) {
				return errInterrupted
			}
			return a.draft.copy(a.local, result.LogFile, result.CheckpointFile)
		},
	})
	return err
}

// watch returns the context to work in. When the attempt is called off or the worker shuts down, the
// run is halted, and only after a grace is it cut off.
func (a *attempt) watch(ctx context.Context) (context.Context, context.CancelFunc) {
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	shutdown := activity.GetWorkerStopChannel(ctx)
	go func() {
		select {
		case <-ctx.Done():
			a.accounts.Halt(errInterrupted)
		case <-shutdown:
			a.accounts.Halt(errShutdown)
		case <-working.Done():
		}
		select {
		case <-time.After(grace):
			stop()
		case <-working.Done():
		}
	}()
	return working, stop
}

// superseded reports whether the server has given the run to another attempt.
func superseded(ctx context.Context) bool {
	return errors.As(context.Cause(ctx), new(*serviceerror.NotFound))
}

// plan checks the spec against the policy before any plugin sees it.
func (a *attempt) plan(ctx context.Context) (*runner.Plan, error) {
	p := a.Variants[a.job.Variant]
	d, err := a.worker.resolved.Read(result.SpecFile, a.local.Dir, []byte(p.Spec))
	if err == nil {
		err = a.worker.Policy.check(d.Spec)
	}
	if err != nil {
		return nil, refusal{err}
	}
	supplies, err := a.supplies(p)
	if err != nil {
		return nil, err
	}
	plan, err := a.worker.Runner.PlanWith(ctx, d, supplies)
	if err != nil {
		a.begun = true
		return nil, err
	}
	if a.entry.ID != plan.RunID(a.job.Repeat) && a.entry.ID != plan.FormerID(a.job.Repeat) {
		return nil, refusal{errors.New("this worker resolves the spec to another run; give it the same version of langkern, and of each plugin, as the machine that submitted it")}
	}
	return plan, nil
}

// conclude copies what the attempt left to its draft, and returns the activity's result.
func (a *attempt) conclude(ctx context.Context, err error) (outcome, error) {
	if unsaved := a.ledger.Flush(); unsaved != nil || superseded(ctx) {
		return outcome{}, errors.Join(context.Cause(ctx), unsaved)
	}
	out, reason := outcome{Status: result.Done}, a.accounts.Halted()
	switch {
	case err == nil:
	case reason != nil && (a.accounts.Stopped(err) || !errors.As(reason, new(*runner.BudgetError))):
		out.Status = result.Stopped
		out.Budget, _ = errors.AsType[*runner.BudgetError](reason)
	default:
		out.Status, out.Error = result.Failed, brief(err)
	}
	a.entry.Status, a.entry.Error = out.Status, out.Error
	if a.begun {
		var unsaved error
		if out.Draft, unsaved = a.draft.finish(a.local, a.entry); unsaved != nil {
			return outcome{}, unsaved
		}
	}

	switch {
	case out.Status == result.Done || out.Budget != nil:
		return out, nil //nolint:nilerr // a spent budget is an outcome, and must not be retried
	case temporal.IsCanceledError(context.Cause(ctx)):
		return out, temporal.NewCanceledError(out)
	case out.Status == result.Stopped:
		// Another attempt goes on from here.
		return out, temporal.NewApplicationErrorWithOptions(reason.Error(), "stopped", temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
	}
	final := errors.As(err, new(refusal)) || errors.As(err, new(*spec.Error)) || errors.As(err, new(*result.NewerError)) ||
		(a.begun && activity.GetInfo(ctx).Attempt >= maxFailures)
	return out, temporal.NewApplicationErrorWithOptions(out.Error, "run", temporal.ApplicationErrorOptions{NonRetryable: final, Details: []any{out}})
}
