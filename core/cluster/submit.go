package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"golang.org/x/sync/errgroup"

	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/checksum"
)

// Options say how a sweep is run. None changes a result.
type Options struct {
	// Folder is a bucket, or an absolute path that every worker has.
	Folder result.Folder
	// Force is as in [runner.Options].
	Force           bool
	Budget          spec.Budget
	FailFast        bool
	CheckpointEvery time.Duration
	// Heartbeat is how long a worker may be silent before its run goes to another.
	Heartbeat time.Duration
}

// State is how a sweep stood when it was submitted.
type State int

// The states.
const (
	Started State = iota
	Running
	Finished
)

// Submitted is a sweep that a server has.
type Submitted struct {
	// ID is its workflow's. It follows from the result folder, so only one sweep writes there at a time.
	ID    string
	State State

	*Client
	folder    result.Folder
	execution string
	label     label
}

// label is a workflow's memo.
type label struct {
	Name string `json:"name"`
	Out  string `json:"out"`
	Runs int    `json:"runs"`
	// Terms is the checksum of its runs, thresholds and budget.
	Terms string `json:"terms"`
}

const memoKey = "langkern"

func workflowID(out result.Folder) string { return "langkern-" + checksum.Of([]byte(out.Dir))[:16] }

// find returns the latest sweep for a folder, or nil.
func (c *Client) find(ctx context.Context, out result.Folder) (*Submitted, enums.WorkflowExecutionStatus, error) {
	s := &Submitted{ID: workflowID(out), State: Running, Client: c, folder: out}
	d, err := c.temporal.DescribeWorkflow(ctx, s.ID, "")
	if errors.As(err, new(*serviceerror.NotFound)) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, fmt.Errorf("asking Temporal for the sweep: %w", err)
	}
	info := d.RawResponse.GetWorkflowExecutionInfo()
	s.execution = info.GetExecution().GetRunId()
	return s, info.GetStatus(), converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[memoKey], &s.label)
}

// Submit starts a sweep, unless the same one is running for that folder, or has finished there.
func (c *Client) Submit(ctx context.Context, s *runner.Sweep, o Options) (*Submitted, error) {
	terms, err := json.Marshal([]any{s.Summary, o.Budget, o.FailFast})
	if err != nil {
		return nil, err
	}
	own := label{Name: s.Summary.Name, Out: o.Folder.Dir, Runs: len(s.Jobs), Terms: checksum.Of(terms)}
	for {
		latest, status, err := c.find(ctx, o.Folder)
		switch {
		case err != nil:
			return nil, err
		case status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING && latest.label != own:
			return nil, &result.FolderError{Err: fmt.Errorf("a sweep with other runs, thresholds or budgets is writing to %s; wait for it, cancel it, or choose another --out", o.Folder.Dir)}
		case status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
			return latest, nil
		case status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED && latest.label == own && holds(o.Folder, &s.Summary):
			latest.State = Finished
			return latest, nil
		}
		started, err := c.start(ctx, s, o, own)
		if !errors.As(err, new(*serviceerror.WorkflowExecutionAlreadyStarted)) {
			return started, err
		}
	}
}

func (c *Client) start(ctx context.Context, s *runner.Sweep, o Options, own label) (*Submitted, error) {
	summary, _, err := s.Admit(report.Target{Folder: o.Folder, Force: o.Force, OnWorkers: true})
	if err != nil {
		return nil, err
	}
	if o.Folder.Store == nil {
		release, err := o.Folder.Claim()
		if err != nil {
			return nil, err
		}
		defer release()
	}
	sum, err := pack(ctx, s, summary, o)
	if err != nil {
		return nil, err
	}
	// A lock cannot outlive this command, so a file keeps local runs out until the report is in place.
	mark := map[string]any{"format": result.Format, "workflow": workflowID(o.Folder)}
	if err := o.Folder.WriteJSON(result.SubmittedFile, mark); err != nil {
		return nil, err
	}
	started, err := c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: workflowID(o.Folder), TaskQueue: c.queue, Memo: map[string]any{memoKey: own}, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, sweepWorkflow, order{
		address: address{Out: o.Folder.Dir, Manifest: sum}, End: own.Runs,
		FailFast: o.FailFast, Time: o.Budget.Duration(), Heartbeat: o.Heartbeat, CheckpointEvery: o.CheckpointEvery,
	})
	if err != nil {
		if !errors.As(err, new(*serviceerror.WorkflowExecutionAlreadyStarted)) {
			_ = o.Folder.Remove(result.SubmittedFile) // the error that matters is the server's
		}
		return nil, fmt.Errorf("submitting the sweep: %w", err)
	}
	return &Submitted{ID: started.GetID(), State: Started, Client: c, folder: o.Folder, execution: started.GetRunID(), label: own}, nil
}

// holds reports whether a folder has a sweep's summary, and each of its runs whole.
func holds(out result.Folder, planned *result.Summary) bool {
	s, err := result.Latest(out)
	sameAndDone := func(got, want result.Run) bool { return got.ID == want.ID && got.Status == result.Done }
	if err != nil || len(s.Gates) != len(planned.Gates) || !slices.EqualFunc(s.Runs, planned.Runs, sameAndDone) {
		return false
	}
	var reading errgroup.Group
	reading.SetLimit(readers)
	for _, r := range s.Runs {
		reading.Go(func() error {
			finished, err := result.Whole(out.In(r.Dir))
			if err == nil && finished == nil {
				return result.ErrDamaged
			}
			return err
		})
	}
	return reading.Wait() == nil
}

// Cancel asks the sweep that is running for a folder to stop. What was done is kept, and reported.
func (c *Client) Cancel(ctx context.Context, out result.Folder) (*Submitted, error) {
	s, status, err := c.find(ctx, out)
	if err != nil {
		return nil, err
	}
	if status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		_ = out.Remove(result.SubmittedFile) // a sweep that ended without a report has left it
		return nil, &result.FolderError{Err: fmt.Errorf("no sweep is running for %s", out.Dir)}
	}
	return s, c.temporal.CancelWorkflow(ctx, s.ID, s.execution)
}
