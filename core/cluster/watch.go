package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
)

const (
	// A client asks again after pollEvery, and after pollShare times as long as the last answers took.
	pollEvery, pollShare = 500 * time.Millisecond, 10
	// lonelyAfter is how long a sweep may wait before the client looks for a worker.
	lonelyAfter = 3 * time.Second
)

// ErrCancelled says that a sweep was cancelled.
var ErrCancelled = errors.New("the sweep was cancelled. What was done is kept; the same command goes on from there")

// Wait follows a sweep to its end, through any outage of the server. With a [*runner.BudgetError] or
// [ErrCancelled] there may be a summary too. When ctx ends, the sweep goes on.
func (s *Submitted) Wait(ctx context.Context, progress func(runner.Progress), notice func(string)) (*result.Summary, error) {
	began, looked, away, shown := time.Now(), false, false, -1
	for {
		asked := time.Now()
		ended, running, err := s.count(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil && !passing(err):
			return nil, fmt.Errorf("asking Temporal for the sweep: %w", err)
		case err != nil && !away:
			notice("Temporal does not answer; waiting for it")
		case err == nil && ended > shown && s.State != Finished:
			shown = ended
			progress(runner.Progress{Stage: "runs", Done: int64(ended), Total: int64(s.label.Runs)})
		}
		if away = err != nil; !away && !running {
			return s.conclusion(ctx)
		}
		if !away && !looked && time.Since(began) > lonelyAfter {
			looked = true
			if queue, err := s.temporal.DescribeTaskQueue(ctx, s.queue, enums.TASK_QUEUE_TYPE_WORKFLOW); err == nil && len(queue.GetPollers()) == 0 {
				notice("No worker is on the queue " + s.queue + " yet; start one with langkern worker")
			}
		}
		select {
		case <-time.After(max(pollEvery, min(pollShare*time.Since(asked), pollShare*time.Second))):
		case <-ctx.Done():
		}
	}
}

// passing reports whether an error may be that of a server which is down or busy.
func passing(err error) bool {
	return !errors.As(err, new(*serviceerror.NotFound)) && !errors.As(err, new(*serviceerror.NamespaceNotFound)) && !errors.As(err, new(*serviceerror.PermissionDenied))
}

func pending(activities []*workflow.PendingActivityInfo, name string) (n int) {
	for _, a := range activities {
		if a.GetActivityType().GetName() == name {
			n++
		}
	}
	return n
}

// count returns how many runs have ended. It asks the server alone, so it needs no worker, and adds nothing to a history.
func (s *Submitted) count(ctx context.Context) (ended int, running bool, _ error) {
	described, err := s.temporal.DescribeWorkflow(ctx, s.ID, s.execution)
	if err != nil {
		return 0, false, err
	}
	d := described.RawResponse
	status := d.GetWorkflowExecutionInfo().GetStatus()
	running = status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	if status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED || pending(d.GetPendingActivities(), publishActivity)+pending(d.GetPendingActivities(), recordActivity) > 0 {
		return s.label.Runs, running, nil
	}
	children := map[string]string{}
	for _, child := range d.GetPendingChildren() {
		children[child.GetWorkflowId()] = child.GetRunId()
	}
	for first := 0; first < s.label.Runs && len(children) > 0; first += batchRuns {
		size := min(batchRuns, s.label.Runs-first)
		if execution, open := children[batchID(s.ID, first)]; !open {
			ended += size
		} else if execution != "" {
			batch, err := s.temporal.DescribeWorkflow(ctx, batchID(s.ID, first), execution)
			if err != nil {
				return 0, true, err
			}
			b := batch.RawResponse
			// Until it has scheduled its runs, a batch has only the events of its start.
			if left := pending(b.GetPendingActivities(), runActivity); left > 0 || b.GetWorkflowExecutionInfo().GetHistoryLength() > int64(size)+4 {
				ended += size - left
			}
		}
	}
	return ended, running, nil
}

func (s *Submitted) conclusion(ctx context.Context) (*result.Summary, error) {
	var end ending
	err := s.temporal.GetWorkflow(ctx, s.ID, s.execution).Get(ctx, &end)
	if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		if err = ErrCancelled; cancelled.HasDetails() {
			_ = cancelled.Details(&end) // without them there is no summary to show
		}
	} else if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.Type() == "folder" {
		err = &result.FolderError{Err: cause(err)}
	} else if err != nil {
		err = fmt.Errorf("the sweep %s: %w", s.ID, cause(err))
	}
	if !end.Published {
		return nil, err
	}
	summary, unread := result.Latest(s.folder)
	switch {
	case unread != nil:
		return nil, unread
	case !slices.ContainsFunc(summary.Runs, func(r result.Run) bool { return r.Status == result.Stopped }):
		return summary, nil
	case end.Budget != nil:
		return summary, end.Budget
	}
	return summary, err
}
