package cluster

// A workflow is resumed by replaying its history against this code, also after an upgrade. So any change in what it
// schedules, or in what order, needs workflow.GetVersion. testdata has histories that must still replay.

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/store"
)

const (
	// runsPerBatch keeps each history short, and a workflow's pending activities and children under Temporal's limit
	// of 2,000.
	runsPerBatch = 100
	// maxAttempts bounds the attempts at any activity, including those that ended because a worker was lost.
	maxAttempts = 20
	// maxFailures is the attempt from which an activity that fails by itself is not tried again.
	maxFailures = 3
	// noTimeout stands for no limit on an activity's time. Its heartbeats show whether it is still alive.
	noTimeout = 365 * 24 * time.Hour
)

// workflowRegistry is a Temporal worker, or a replayer in a test.
type workflowRegistry interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
}

func registerWorkflows(registry workflowRegistry) {
	registry.RegisterWorkflowWithOptions(runSweep, workflow.RegisterOptions{Name: sweepWorkflow})
	registry.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: batchWorkflow})
}

// runSweep is the sweep workflow. It has the runs done in batches, and then has the report written, even if it was
// halted or cancelled.
func runSweep(ctx workflow.Context, in workflowInput) (sweepResult, error) {
	info := workflow.GetInfo(ctx)
	in.Stamp = fmt.Sprintf("%016x", info.WorkflowStartTime.UnixNano())

	checkCtx := in.activityContext(ctx, info.TaskQueueName)
	if err := workflow.ExecuteActivity(checkCtx, checkActivity, in.sweepRef).Get(ctx, nil); err != nil {
		return sweepResult{}, err
	}

	batchesCtx, halter := startHalter(ctx, in.TimeBudget)
	batches := startBatches(batchesCtx, in)
	finishCtx := in.uncancellableContext(ctx)
	statuses := awaitBatches(finishCtx, batches)
	halter.halt(nil) // This cancels the time budget's timer.

	result := sweepResult{Budget: halter.budget}
	if err := publishReport(finishCtx, in.sweepRef, statuses); err != nil {
		return result, err
	}
	result.Published = true
	if ctx.Err() != nil {
		return result, temporal.NewCanceledError(result)
	}
	return result, nil
}

// halter stops a sweep's batches early, and remembers the first reason for that.
type halter struct {
	cancel workflow.CancelFunc
	halted bool
	// budget is the budget that ran out, if that was the reason.
	budget *runner.BudgetError
}

// startHalter returns a context that is cancelled when a batch sends the halt signal, or when the time budget ends.
func startHalter(ctx workflow.Context, timeBudget time.Duration) (workflow.Context, *halter) {
	haltable, cancel := workflow.WithCancel(ctx)
	h := &halter{cancel: cancel}

	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			var reason sweepResult
			workflow.GetSignalChannel(ctx, haltSignal).Receive(ctx, &reason)
			h.halt(reason.Budget)
		}
	})
	if timeBudget > 0 {
		workflow.Go(haltable, func(ctx workflow.Context) {
			if err := workflow.Sleep(ctx, timeBudget); err == nil {
				h.halt(&runner.BudgetError{Key: "time", Message: "the sweep has run for " + timeBudget.String()})
			}
		})
	}
	return haltable, h
}

func (h *halter) halt(budget *runner.BudgetError) {
	if h.halted {
		return
	}
	h.halted = true
	h.budget = budget
	h.cancel()
}

// startedBatch is a child workflow, with the number of its runs.
type startedBatch struct {
	future workflow.ChildWorkflowFuture
	runs   int
}

// batchID returns the workflow ID of the batch that begins with the run at index first.
func batchID(sweepID string, first int) string { return fmt.Sprintf("%s/%d", sweepID, first) }

func startBatches(ctx workflow.Context, in workflowInput) []startedBatch {
	sweepID := workflow.GetInfo(ctx).WorkflowExecution.ID
	var batches []startedBatch
	for first := 0; first < in.End; first += runsPerBatch {
		batchInput := in
		batchInput.First = first
		batchInput.End = min(first+runsPerBatch, in.End)

		options := workflow.ChildWorkflowOptions{WorkflowID: batchID(sweepID, first), WaitForCancellation: true}
		future := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), batchWorkflow, batchInput)
		batches = append(batches, startedBatch{future: future, runs: batchInput.End - first})
	}
	return batches
}

// awaitBatches returns a [statusLetter] for each run of the sweep.
func awaitBatches(ctx workflow.Context, batches []startedBatch) string {
	var all strings.Builder
	for _, batch := range batches {
		var statuses string
		if err := batch.future.Get(ctx, &statuses); err != nil {
			// The batch never began, or someone terminated it. The folder still tells which of its runs are done.
			statuses = strings.Repeat(string(statusLetter(store.Stopped)), batch.runs)
		}
		all.WriteString(statuses)
	}
	return all.String()
}

// publishReport has the summary and the report drafted, and then moved into place.
func publishReport(ctx workflow.Context, sweep sweepRef, statuses string) error {
	var drafted outcome
	publish := publishInput{sweepRef: sweep, Statuses: statuses}
	if err := workflow.ExecuteActivity(ctx, publishActivity, publish).Get(ctx, &drafted); err != nil {
		return err
	}
	record := recordInput{sweepRef: sweep, Run: reportIndex, Outcome: drafted}
	return workflow.ExecuteActivity(ctx, recordActivity, record).Get(ctx, nil)
}

// runBatch is the batch workflow. It schedules all its runs at once, and returns a [statusLetter] for each.
func runBatch(batchCtx workflow.Context, in workflowInput) (string, error) {
	runsCtx := in.activityContext(batchCtx, runsQueue(workflow.GetInfo(batchCtx).TaskQueueName))
	finishCtx := in.uncancellableContext(batchCtx)
	statuses := make([]byte, in.End-in.First)
	haltSent := false

	pending := workflow.NewWaitGroup(batchCtx)
	for run := in.First; run < in.End; run++ {
		input := runInput{sweepRef: in.sweepRef, Run: run, CheckpointEvery: in.CheckpointEvery}
		future := workflow.ExecuteActivity(runsCtx, runActivity, input)
		pending.Add(1)
		workflow.Go(finishCtx, func(ctx workflow.Context) {
			defer pending.Done()
			var out outcome
			if err := future.Get(ctx, &out); err != nil {
				out = outcomeOfError(err, batchCtx.Err() != nil)
			}

			haltsSweep := out.Budget != nil || (in.FailFast && out.Status == store.Failed)
			if haltsSweep && !haltSent {
				haltSent = true
				sendHalt(ctx, out.Budget)
			}

			status := recordRun(ctx, recordInput{sweepRef: in.sweepRef, Run: run, Outcome: out})
			statuses[run-in.First] = statusLetter(status)
		})
	}
	pending.Wait(finishCtx)
	return string(statuses), nil
}

// sendHalt asks a batch's sweep to stop all its batches.
func sendHalt(ctx workflow.Context, budget *runner.BudgetError) {
	sweep := workflow.GetInfo(ctx).ParentWorkflowExecution
	sent := workflow.SignalExternalWorkflow(ctx, sweep.ID, sweep.RunID, haltSignal, sweepResult{Budget: budget})
	_ = sent.Get(ctx, nil) // If the sweep has gone, the server ends its batches anyway.
}

// recordRun has a run's files or its failure recorded in the result folder, and returns the run's final status.
func recordRun(ctx workflow.Context, in recordInput) store.Status {
	if in.Outcome.Draft == "" && in.Outcome.Status != store.Failed {
		return in.Outcome.Status
	}
	if err := workflow.ExecuteActivity(ctx, recordActivity, in).Get(ctx, nil); err != nil {
		return store.Failed
	}
	return in.Outcome.Status
}

// outcomeOfError returns the outcome of a run whose last attempt ended in an error. An attempt that ended by itself
// has put its outcome in the error's details.
func outcomeOfError(err error, batchCancelled bool) outcome {
	var out outcome
	if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok && cancelled.HasDetails() {
		if cancelled.Details(&out) == nil {
			return out
		}
	}
	if batchCancelled {
		return outcome{Status: store.Stopped}
	}
	if errors.As(err, new(*temporal.TimeoutError)) {
		message := fmt.Sprintf(
			"it was tried %d times, and the last worker was lost; it may need more memory than they have", maxAttempts)
		return outcome{Status: store.Failed, Error: message}
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.HasDetails() {
		if failure.Details(&out) == nil {
			return out
		}
	}
	return outcome{Status: store.Failed, Error: shortMessage(activityCause(err))}
}

// activityContext returns a context in which to schedule activities on a queue.
func (in workflowInput) activityContext(ctx workflow.Context, queue string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           queue,
		StartToCloseTimeout: noTimeout,
		HeartbeatTimeout:    in.HeartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval: store.SyncEvery,
			MaximumInterval: time.Minute,
			MaximumAttempts: maxAttempts,
		},
	})
}

// uncancellableContext returns a context for the short activities that must be done even after a cancellation.
func (in workflowInput) uncancellableContext(ctx workflow.Context) workflow.Context {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return in.activityContext(ctx, workflow.GetInfo(ctx).TaskQueueName)
}
