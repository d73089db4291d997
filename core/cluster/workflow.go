package cluster

// A server replays a workflow's history against this code, also after an upgrade. So any change in
// what it schedules, or in what order, needs workflow.GetVersion; testdata has histories that must replay.

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
)

// The names that a server knows.
const (
	sweepWorkflow   = "langkern.Sweep"
	batchWorkflow   = "langkern.Batch"
	checkActivity   = "langkern.Check"
	runActivity     = "langkern.Run"
	recordActivity  = "langkern.Record"
	publishActivity = "langkern.Publish"
	haltSignal      = "halt"
)

const (
	// batchRuns keeps each history short, and the pending activities and children under a server's 2,000.
	batchRuns = 100
	// maxAttempts bounds those at any activity. A run that fails by itself is given up at attempt maxFailures.
	maxAttempts, maxFailures = 20, 3
	// unbounded stands for no limit on an activity's time: its heartbeats tell whether it lives.
	unbounded = 365 * 24 * time.Hour
	// maxMessage bounds an error's text in a history.
	maxMessage = 2000
)

// address says which sweep an activity is of.
type address struct {
	Out      string `json:"out"`
	Manifest string `json:"manifest"`
	// Stamp tells one submission from the next, and sorts in their order.
	Stamp string `json:"stamp"`
}

// order is the input of both workflows. A batch has the runs from First up to End.
type order struct {
	address
	First           int           `json:"first"`
	End             int           `json:"end"`
	FailFast        bool          `json:"fail_fast,omitempty"`
	Time            time.Duration `json:"time,omitempty"`
	Heartbeat       time.Duration `json:"heartbeat"`
	CheckpointEvery time.Duration `json:"checkpoint_every"`
}

// assignment is the input of a run.
type assignment struct {
	address
	Run             int           `json:"run"`
	CheckpointEvery time.Duration `json:"checkpoint_every"`
}

// outcome is what came of a run, or of the report.
type outcome struct {
	Status result.Status `json:"status"`
	// Draft names the attempt whose files stand, if it left any.
	Draft  string              `json:"draft,omitempty"`
	Error  string              `json:"error,omitempty"`
	Budget *runner.BudgetError `json:"budget,omitempty"`
}

// theReport stands for the summary and report, in place of a run's index.
const theReport = -1

// entry is the input of the activity that records an outcome.
type entry struct {
	address
	Run     int     `json:"run"`
	Outcome outcome `json:"outcome"`
}

// tallies is the input of the activity that drafts the report.
type tallies struct {
	address
	// Statuses has the first letter of each run's.
	Statuses string `json:"statuses"`
}

// ending is the result of a sweep, and the content of the signal that halts one.
type ending struct {
	Published bool                `json:"published"`
	Budget    *runner.BudgetError `json:"budget,omitempty"`
}

func letter(s result.Status) byte { return s[0] }

func batchID(sweep string, first int) string { return fmt.Sprintf("%s/%d", sweep, first) }

func (o order) activities(ctx workflow.Context, queue string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: unbounded, HeartbeatTimeout: o.Heartbeat, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: result.SyncEvery, MaximumInterval: time.Minute, MaximumAttempts: maxAttempts},
	})
}

// lasting returns the context of activities that must be done even after a cancellation.
func (o order) lasting(ctx workflow.Context) workflow.Context {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return o.activities(ctx, workflow.GetInfo(ctx).TaskQueueName)
}

// sweep has its runs done in batches, and then has the report written, also when it is halted or cancelled.
func sweep(ctx workflow.Context, o order) (end ending, _ error) {
	info := workflow.GetInfo(ctx)
	o.Stamp = fmt.Sprintf("%016x", info.WorkflowStartTime.UnixNano())
	if err := workflow.ExecuteActivity(o.activities(ctx, info.TaskQueueName), checkActivity, o.address).Get(ctx, nil); err != nil {
		return end, err
	}

	working, halt := workflow.WithCancel(ctx)
	halted := false
	stop := func(why ending) {
		if !halted {
			halted, end = true, why
			halt()
		}
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			var why ending
			workflow.GetSignalChannel(ctx, haltSignal).Receive(ctx, &why)
			stop(why)
		}
	})
	if o.Time > 0 {
		workflow.Go(working, func(ctx workflow.Context) {
			if workflow.Sleep(ctx, o.Time) == nil {
				stop(ending{Budget: &runner.BudgetError{Key: "time", Message: "the sweep has run for " + o.Time.String()}})
			}
		})
	}

	var batches []workflow.ChildWorkflowFuture
	for first := 0; first < o.End; first += batchRuns {
		part := o
		part.First, part.End = first, min(first+batchRuns, o.End)
		options := workflow.ChildWorkflowOptions{WorkflowID: batchID(info.WorkflowExecution.ID, first), WaitForCancellation: true}
		batches = append(batches, workflow.ExecuteChildWorkflow(workflow.WithChildOptions(working, options), batchWorkflow, part))
	}
	lasting, all := o.lasting(ctx), tallies{address: o.address}
	for i, b := range batches {
		var statuses string
		if b.Get(lasting, &statuses) != nil {
			// It was never begun, or was ended by hand. The folder tells which of its runs are done.
			statuses = strings.Repeat(string(letter(result.Stopped)), min(batchRuns, o.End-i*batchRuns))
		}
		all.Statuses += statuses
	}
	stop(ending{})

	report := entry{address: o.address, Run: theReport}
	if err := workflow.ExecuteActivity(lasting, publishActivity, all).Get(lasting, &report.Outcome); err != nil {
		return end, err
	}
	if err := workflow.ExecuteActivity(lasting, recordActivity, report).Get(lasting, nil); err != nil {
		return end, err
	}
	if end.Published = true; ctx.Err() != nil {
		return end, temporal.NewCanceledError(end)
	}
	return end, nil
}

// batch does some runs, and returns their statuses. The server accepts one outcome of each, and only
// that attempt's files are recorded.
func batch(ctx workflow.Context, o order) (string, error) {
	info, statuses := workflow.GetInfo(ctx), make([]byte, o.End-o.First)
	running, lasting, signalled := o.activities(ctx, runsQueue(info.TaskQueueName)), o.lasting(ctx), false
	all := workflow.NewWaitGroup(ctx)
	for i := o.First; i < o.End; i++ {
		run := workflow.ExecuteActivity(running, runActivity, assignment{o.address, i, o.CheckpointEvery})
		all.Add(1)
		workflow.Go(lasting, func(lasting workflow.Context) {
			defer all.Done()
			var out outcome
			if err := run.Get(lasting, &out); err != nil {
				out = outcomeOf(err, ctx.Err() != nil)
			}
			if !signalled && (out.Budget != nil || (o.FailFast && out.Status == result.Failed)) {
				signalled = true
				parent := info.ParentWorkflowExecution
				// A sweep that has gone takes its batches with it.
				_ = workflow.SignalExternalWorkflow(lasting, parent.ID, parent.RunID, haltSignal, ending{Budget: out.Budget}).Get(lasting, nil)
			}
			if out.Draft != "" || out.Status == result.Failed {
				if workflow.ExecuteActivity(lasting, recordActivity, entry{o.address, i, out}).Get(lasting, nil) != nil {
					out.Status = result.Failed
				}
			}
			statuses[i-o.First] = letter(out.Status)
		})
	}
	all.Wait(lasting)
	return string(statuses), nil
}

// outcomeOf returns that of a run whose last attempt ended in an error.
func outcomeOf(err error, cancelled bool) (out outcome) {
	if c, ok := errors.AsType[*temporal.CanceledError](err); ok && c.HasDetails() && c.Details(&out) == nil {
		return out
	}
	_, lost := errors.AsType[*temporal.TimeoutError](err)
	failure, failed := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case cancelled:
		return outcome{Status: result.Stopped}
	case lost:
		return outcome{Status: result.Failed, Error: fmt.Sprintf("it was tried %d times, and the last worker was lost; it may need more memory than they have", maxAttempts)}
	case failed && failure.HasDetails() && failure.Details(&out) == nil:
		return out
	}
	return outcome{Status: result.Failed, Error: brief(cause(err))}
}

// cause returns an activity's own words, without those that Temporal has put around them.
func cause(err error) error {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return errors.New(failure.Message())
	}
	return err
}

func brief(err error) string {
	text := err.Error()
	if len(text) > maxMessage {
		text = strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return text
}
