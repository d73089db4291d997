package cluster

// This file starts a sweep's workflow, finds it again, and cancels it.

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

	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/checksum"
)

// Options say how a sweep is run. None changes a result.
type Options struct {
	// Folder is a bucket, or an absolute path that every worker has.
	Folder store.Folder
	// Force, FailFast and CheckpointEvery are as in [runner.Options].
	Force           bool
	FailFast        bool
	CheckpointEvery time.Duration
	Budget          spec.Budget
	// Heartbeat is how long a worker may be silent before its run goes to another.
	Heartbeat time.Duration
}

// State says what [Client.Submit] found or did.
type State int

const (
	// Started means that a new workflow was started.
	Started State = iota
	// Running means that the same sweep was already running.
	Running
	// Finished means that the same sweep had finished, and its results are still whole.
	Finished
)

// Submitted is a sweep that a server has.
type Submitted struct {
	// ID is the workflow's ID.
	ID    string
	State State

	client *Client
	folder store.Folder
	// executionID tells this execution from others with the same ID. Temporal calls it a run ID.
	executionID string
	memo        memo
}

// workflowID derives an ID from the result folder. A server runs one workflow for each ID at a time, so two sweeps
// never write to one folder at once.
func workflowID(out store.Folder) string { return "langkern-" + checksum.Of([]byte(out.Dir))[:16] }

// Submit starts a sweep, unless the same one is running for that folder, or has finished there.
func (c *Client) Submit(ctx context.Context, sweep *runner.Sweep, options Options) (*Submitted, error) {
	wanted, err := newMemo(sweep, options)
	if err != nil {
		return nil, err
	}

	// If another client starts a workflow between our look-up and our start, we look again.
	for {
		latest, status, err := c.find(ctx, options.Folder)
		if err != nil {
			return nil, err
		}
		switch status {
		case enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
			if latest.memo != wanted {
				return nil, folderError("a sweep with other runs, thresholds or budgets is writing to %s; "+
					"wait for it, cancel it, or choose another --out", options.Folder.Dir)
			}
			return latest, nil
		case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
			if latest.memo == wanted && hasAllResults(options.Folder, &sweep.Summary) {
				latest.State = Finished
				return latest, nil
			}
		}

		started, err := c.start(ctx, sweep, options, wanted)
		if !isAlreadyStarted(err) {
			return started, err
		}
	}
}

func newMemo(sweep *runner.Sweep, options Options) (memo, error) {
	identity, err := json.Marshal([]any{sweep.Summary, options.Budget, options.FailFast})
	if err != nil {
		return memo{}, err
	}
	return memo{
		Name:     sweep.Summary.Name,
		Out:      options.Folder.Dir,
		Runs:     len(sweep.Jobs),
		Checksum: checksum.Of(identity),
	}, nil
}

// find returns the latest sweep for a folder, and its status. If there is none, it returns nil and no status.
func (c *Client) find(ctx context.Context, out store.Folder) (*Submitted, enums.WorkflowExecutionStatus, error) {
	const noStatus = enums.WORKFLOW_EXECUTION_STATUS_UNSPECIFIED
	id := workflowID(out)
	description, err := c.temporal.DescribeWorkflow(ctx, id, "")
	if errors.As(err, new(*serviceerror.NotFound)) {
		return nil, noStatus, nil
	}
	if err != nil {
		return nil, noStatus, fmt.Errorf("asking Temporal for the sweep: %w", err)
	}

	info := description.RawResponse.GetWorkflowExecutionInfo()
	found := &Submitted{
		ID:          id,
		State:       Running,
		client:      c,
		folder:      out,
		executionID: info.GetExecution().GetRunId(),
	}
	payload := info.GetMemo().GetFields()[memoKey]
	if err := converter.GetDefaultDataConverter().FromPayload(payload, &found.memo); err != nil {
		return nil, noStatus, err
	}
	return found, info.GetStatus(), nil
}

// start writes a sweep's inputs to the result folder, and starts its workflow.
func (c *Client) start(ctx context.Context, sweep *runner.Sweep, options Options, m memo) (*Submitted, error) {
	out := options.Folder
	target := report.NewTarget(out, options.Force)
	target.OnWorkers = true
	summary, _, err := sweep.CheckWritable(target)
	if err != nil {
		return nil, err
	}
	if out.Bucket == nil {
		release, err := out.Claim()
		if err != nil {
			return nil, err
		}
		defer release()
	}
	manifestSum, err := writeManifest(ctx, sweep, summary, options)
	if err != nil {
		return nil, err
	}

	// A lock cannot outlive this command, so a file keeps local runs out until the report is in place.
	marker := map[string]any{"format": store.ResultFormat, "workflow": workflowID(out)}
	if err := out.WriteJSON(store.SubmittedFile, marker); err != nil {
		return nil, err
	}
	started, err := c.startWorkflow(ctx, manifestSum, options, m)
	if err != nil && !isAlreadyStarted(err) {
		_ = out.Remove(store.SubmittedFile) // The error that matters is the server's.
	}
	return started, err
}

func (c *Client) startWorkflow(ctx context.Context, manifestSum string, options Options, m memo) (*Submitted, error) {
	startOptions := client.StartWorkflowOptions{
		ID:        workflowID(options.Folder),
		TaskQueue: c.queue,
		Memo:      map[string]any{memoKey: m},

		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	input := workflowInput{
		sweepRef:         sweepRef{Out: options.Folder.Dir, Manifest: manifestSum},
		End:              m.Runs,
		FailFast:         options.FailFast,
		TimeBudget:       options.Budget.Duration(),
		HeartbeatTimeout: options.Heartbeat,
		CheckpointEvery:  options.CheckpointEvery,
	}
	execution, err := c.temporal.ExecuteWorkflow(ctx, startOptions, sweepWorkflow, input)
	if err != nil {
		return nil, fmt.Errorf("submitting the sweep: %w", err)
	}
	return &Submitted{
		ID:          execution.GetID(),
		State:       Started,
		client:      c,
		folder:      options.Folder,
		executionID: execution.GetRunID(),
		memo:        m,
	}, nil
}

func isAlreadyStarted(err error) bool {
	return errors.As(err, new(*serviceerror.WorkflowExecutionAlreadyStarted))
}

// hasAllResults reports whether a folder has the summary of the planned sweep, and each of its runs undamaged.
func hasAllResults(out store.Folder, planned *store.Summary) bool {
	stored, err := store.LatestSummary(out)
	if err != nil || len(stored.Gates) != len(planned.Gates) {
		return false
	}
	sameAndDone := func(got, want store.Run) bool { return got.ID == want.ID && got.Status == store.Done }
	if !slices.EqualFunc(stored.Runs, planned.Runs, sameAndDone) {
		return false
	}

	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for _, run := range stored.Runs {
		reads.Go(func() error {
			finished, err := store.ReadFinished(out.In(run.Dir))
			if err == nil && finished == nil {
				return store.ErrDamaged
			}
			return err
		})
	}
	return reads.Wait() == nil
}

// Cancel asks the sweep that is running for a folder to stop. What was done is kept, and reported.
func (c *Client) Cancel(ctx context.Context, out store.Folder) (*Submitted, error) {
	sweep, status, err := c.find(ctx, out)
	if err != nil {
		return nil, err
	}
	if status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		_ = out.Remove(store.SubmittedFile) // A sweep that ended without a report may have left its marker.
		return nil, folderError("no sweep is running for %s", out.Dir)
	}
	if err := c.temporal.CancelWorkflow(ctx, sweep.ID, sweep.executionID); err != nil {
		return nil, err
	}
	return sweep, nil
}

// folderError formats a [store.FolderError], which a command reports as bad input.
func folderError(format string, args ...any) error {
	return &store.FolderError{Err: fmt.Errorf(format, args...)}
}
