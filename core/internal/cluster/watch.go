package cluster

// This file follows a submitted sweep from the client's side.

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

	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/store"
)

const (
	// Between two polls, a client pauses for pollPauseFactor times as long as the last poll took, within these bounds.
	// So a large sweep, whose poll is many requests, does not keep the server busy.
	pollPauseFactor = 10
	minPollPause    = 500 * time.Millisecond
	maxPollPause    = 10 * time.Second

	// workerCheckDelay is how long a client waits before it checks that the queue has a worker.
	workerCheckDelay = 3 * time.Second

	// startEvents is the most events that a batch's history has before it schedules its runs.
	startEvents = 4
)

// ErrCancelled says that a sweep was cancelled.
var ErrCancelled = errors.New("the sweep was cancelled. What was done is kept; the same command goes on from there")

// Wait follows a sweep to its end, through any outage of the server, and returns its summary. It calls notify with
// messages for the user. With a [*runner.BudgetError] or [ErrCancelled] there may be a summary too. If ctx ends, Wait
// returns and the sweep continues.
func (s *Submitted) Wait(
	ctx context.Context, progress func(runner.Progress), notify func(string),
) (*store.Summary, error) {
	began := time.Now()
	shownRuns := -1
	serverDown := false
	workersChecked := false

	for {
		pollBegan := time.Now()
		endedRuns, running, err := s.poll(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case isPermanent(err):
			return nil, fmt.Errorf("asking Temporal for the sweep: %w", err)
		case err != nil:
			if !serverDown {
				notify("Temporal does not answer; waiting for it")
			}
			serverDown = true
		default:
			serverDown = false
			if endedRuns > shownRuns && s.State != Finished {
				shownRuns = endedRuns
				progress(runner.Progress{Stage: "runs", Done: int64(endedRuns), Total: int64(s.memo.Runs)})
			}
			if !running {
				return s.summary(ctx)
			}
			if !workersChecked && time.Since(began) > workerCheckDelay {
				workersChecked = true
				s.client.notifyIfNoWorker(ctx, notify)
			}
		}
		pauseAfterPoll(ctx, time.Since(pollBegan))
	}
}

func pauseAfterPoll(ctx context.Context, pollTook time.Duration) {
	pause := min(max(minPollPause, pollPauseFactor*pollTook), maxPollPause)
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}

// isPermanent reports whether asking again cannot help. Any other error may be that of a server which is down or busy.
func isPermanent(err error) bool {
	return errors.As(err, new(*serviceerror.NotFound)) ||
		errors.As(err, new(*serviceerror.NamespaceNotFound)) ||
		errors.As(err, new(*serviceerror.PermissionDenied))
}

func (c *Client) notifyIfNoWorker(ctx context.Context, notify func(string)) {
	queue, err := c.temporal.DescribeTaskQueue(ctx, c.queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err == nil && len(queue.GetPollers()) == 0 {
		notify("No worker is on the queue " + c.queue + " yet; start one with langkern worker")
	}
}

// poll returns how many runs have ended, and whether the sweep is still running. It works that out from what the
// server says is pending. Unlike a query of the workflow, this needs no worker, and it adds nothing to a history.
func (s *Submitted) poll(ctx context.Context) (endedRuns int, running bool, err error) {
	description, err := s.client.temporal.DescribeWorkflow(ctx, s.ID, s.executionID)
	if err != nil {
		return 0, false, err
	}
	sweep := description.RawResponse
	status := sweep.GetWorkflowExecutionInfo().GetStatus()
	running = status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING

	activities := sweep.GetPendingActivities()
	reporting := countNamed(activities, publishActivity) > 0 || countNamed(activities, recordActivity) > 0
	if reporting || status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED {
		return s.memo.Runs, running, nil
	}
	endedRuns, err = s.countEndedRuns(ctx, sweep.GetPendingChildren())
	return endedRuns, running, err
}

// countEndedRuns counts over all the batches, given those that are still open.
func (s *Submitted) countEndedRuns(ctx context.Context, open []*workflow.PendingChildExecutionInfo) (int, error) {
	if len(open) == 0 {
		return 0, nil // The batches have not been started yet.
	}
	executionIDs := map[string]string{}
	for _, batch := range open {
		executionIDs[batch.GetWorkflowId()] = batch.GetRunId()
	}

	total := 0
	for first := 0; first < s.memo.Runs; first += runsPerBatch {
		id := batchID(s.ID, first)
		size := min(runsPerBatch, s.memo.Runs-first)
		executionID, isOpen := executionIDs[id]
		if !isOpen {
			total += size
			continue
		}
		ended, err := s.client.countEndedInBatch(ctx, id, executionID, size)
		if err != nil {
			return 0, err
		}
		total += ended
	}
	return total, nil
}

func (c *Client) countEndedInBatch(ctx context.Context, id, executionID string, size int) (int, error) {
	if executionID == "" {
		return 0, nil // The server has not begun this batch yet.
	}
	description, err := c.temporal.DescribeWorkflow(ctx, id, executionID)
	if err != nil {
		return 0, err
	}
	batch := description.RawResponse

	// No run is pending before the batch has scheduled them, or after they have all ended. The length of the history
	// tells which, since scheduling adds an event for each run.
	pending := countNamed(batch.GetPendingActivities(), runActivity)
	events := batch.GetWorkflowExecutionInfo().GetHistoryLength()
	if pending == 0 && events <= int64(startEvents+size) {
		return 0, nil
	}
	return size - pending, nil
}

func countNamed(activities []*workflow.PendingActivityInfo, name string) int {
	count := 0
	for _, activity := range activities {
		if activity.GetActivityType().GetName() == name {
			count++
		}
	}
	return count
}

// summary returns the summary of a sweep that has ended. If runs were stopped, its error says why.
func (s *Submitted) summary(ctx context.Context) (*store.Summary, error) {
	result, sweepErr := s.result(ctx)
	if !result.Published {
		return nil, sweepErr
	}
	summary, err := store.LatestSummary(s.folder)
	if err != nil {
		return nil, err
	}

	anyStopped := slices.ContainsFunc(summary.Runs, func(run store.Run) bool { return run.Status == store.Stopped })
	switch {
	case !anyStopped:
		return summary, nil
	case result.Budget != nil:
		return summary, result.Budget
	}
	return summary, sweepErr
}

// result returns what the workflow returned, with Temporal's errors turned into ours.
func (s *Submitted) result(ctx context.Context) (sweepResult, error) {
	var result sweepResult
	err := s.client.temporal.GetWorkflow(ctx, s.ID, s.executionID).Get(ctx, &result)
	if err == nil {
		return result, nil
	}

	if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		if cancelled.HasDetails() {
			_ = cancelled.Details(&result) // Without them, there is just no summary to show.
		}
		return result, ErrCancelled
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.Type() == folderErrorType {
		return result, &store.FolderError{Err: activityCause(err)}
	}
	return result, fmt.Errorf("the sweep %s: %w", s.ID, activityCause(err))
}
