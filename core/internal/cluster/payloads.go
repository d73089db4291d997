package cluster

// This file has everything that a server stores: names, inputs and results. A sweep may outlast an upgrade of its
// workers, so none of the strings or JSON names here can change.

import (
	"errors"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/store"
)

// The names of the workflows, the activities and the signal.
const (
	sweepWorkflow   = "langkern.Sweep"
	batchWorkflow   = "langkern.Batch"
	checkActivity   = "langkern.Check"
	runActivity     = "langkern.Run"
	recordActivity  = "langkern.Record"
	publishActivity = "langkern.Publish"
	haltSignal      = "halt"
)

// The types of the errors that activities return.
const (
	folderErrorType  = "folder"
	reportErrorType  = "report"
	runErrorType     = "run"
	stoppedErrorType = "stopped"
)

// memoKey is the key of a [memo] among a workflow's memos.
const memoKey = "langkern"

// memo describes a sweep to any client that looks its workflow up.
type memo struct {
	Name string `json:"name"`
	Out  string `json:"out"`
	Runs int    `json:"runs"`
	// Checksum covers the sweep's runs, thresholds, budget and --fail-fast. It tells whether a command asks for the
	// same sweep.
	Checksum string `json:"terms"`
}

// sweepRef tells a worker where to find a sweep. It is part of every input.
type sweepRef struct {
	// Out is the result folder, and Manifest is the checksum of the manifest in it.
	Out      string `json:"out"`
	Manifest string `json:"manifest"`
	// Stamp is the time at which the workflow started. It tells one submission from the next, and sorts in their order.
	Stamp string `json:"stamp"`
}

// workflowInput is the input of both workflows.
type workflowInput struct {
	sweepRef
	// The workflow does the runs from First up to, but not including, End.
	First    int  `json:"first"`
	End      int  `json:"end"`
	FailFast bool `json:"fail_fast,omitempty"`
	// TimeBudget is 0 for no limit.
	TimeBudget       time.Duration `json:"time,omitempty"`
	HeartbeatTimeout time.Duration `json:"heartbeat"`
	CheckpointEvery  time.Duration `json:"checkpoint_every"`
}

// sweepResult is the result of the sweep workflow. It is also the content of the halt signal.
type sweepResult struct {
	// Published says that the summary and the report were written.
	Published bool `json:"published"`
	// Budget is the budget that halted the sweep, if one did.
	Budget *runner.BudgetError `json:"budget,omitempty"`
}

// runInput is the input of the run activity.
type runInput struct {
	sweepRef
	// Run is an index into the summary's runs.
	Run             int           `json:"run"`
	CheckpointEvery time.Duration `json:"checkpoint_every"`
}

// outcome is the result of the run activity, and of the publish activity.
type outcome struct {
	Status store.Status `json:"status"`
	// Draft names the draft that has the attempt's files. It is empty if there are none to move into place.
	Draft string `json:"draft,omitempty"`
	Error string `json:"error,omitempty"`
	// Budget is the budget that stopped the run, if one did.
	Budget *runner.BudgetError `json:"budget,omitempty"`
}

// reportIndex stands for the summary and the report, where a run's index is expected.
const reportIndex = -1

// recordInput is the input of the record activity.
type recordInput struct {
	sweepRef
	// Run is an index into the summary's runs, or reportIndex.
	Run     int     `json:"run"`
	Outcome outcome `json:"outcome"`
}

// publishInput is the input of the publish activity.
type publishInput struct {
	sweepRef
	// Statuses has a [statusLetter] for each run.
	Statuses string `json:"statuses"`
}

// statusLetter shortens a status to its first letter, which keeps the history of a large sweep small.
func statusLetter(status store.Status) byte { return status[0] }

// maxErrorBytes bounds an error's text in a history.
const maxErrorBytes = 2000

// shortMessage returns an error's text, cut to fit in a history.
func shortMessage(err error) string {
	text := err.Error()
	if len(text) > maxErrorBytes {
		text = strings.ToValidUTF8(text[:maxErrorBytes], "") + "…"
	}
	return text
}

// activityCause returns an activity's own error, without the words that Temporal has put around it.
func activityCause(err error) error {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return errors.New(failure.Message())
	}
	return err
}
