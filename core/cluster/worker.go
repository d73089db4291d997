package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
)

const (
	// beatEvery is the time between heartbeats, and so how soon a run learns that it is cancelled.
	beatEvery = time.Second
	// grace is how long a run that is stopped has to reach the end of its step.
	grace = 10 * time.Second
	// chores is how many short activities a worker does at once.
	chores = 8
)

// Worker does the runs of any sweep on a queue.
type Worker struct {
	Runner *runner.Runner
	Policy Policy
	// Jobs is how many runs go side by side.
	Jobs int
	// Log gets a line when it is ready, and when an attempt begins or ends.
	Log func(line string)

	scratch  string
	resolved spec.Resolved
	mu       sync.Mutex
	sweeps   map[address]*opened
}

// Serve works until ctx ends. Then its runs write checkpoints, for other workers to go on from.
func (w *Worker) Serve(ctx context.Context, c *Client) (err error) {
	if w.scratch, err = os.MkdirTemp("", "langkern-worker"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(w.scratch) }()
	w.sweeps = map[address]*opened{}

	fatal := make(chan error, 2)
	options := worker.Options{
		MaxConcurrentActivityExecutionSize: chores, MaxHeartbeatThrottleInterval: beatEvery, WorkerStopTimeout: 3 * grace,
		OnFatalError: func(err error) { fatal <- err },
	}
	control := worker.New(c.temporal, c.queue, options)
	registerWorkflows(control)
	for name, do := range map[string]any{checkActivity: w.check, recordActivity: w.record, publishActivity: w.publish} {
		control.RegisterActivityWithOptions(do, activity.RegisterOptions{Name: name})
	}
	options.MaxConcurrentActivityExecutionSize, options.DisableWorkflowWorker = w.Jobs, true
	runs := worker.New(c.temporal, runsQueue(c.queue), options)
	runs.RegisterActivityWithOptions(w.run, activity.RegisterOptions{Name: runActivity})
	for _, one := range []worker.Worker{control, runs} {
		if err := one.Start(); err != nil {
			return err
		}
		defer one.Stop()
	}
	w.Log(fmt.Sprintf("Taking runs from the queue %s, %d at a time", c.queue, w.Jobs))
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}

func registerWorkflows(r interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
}) {
	r.RegisterWorkflowWithOptions(sweep, workflow.RegisterOptions{Name: sweepWorkflow})
	r.RegisterWorkflowWithOptions(batch, workflow.RegisterOptions{Name: batchWorkflow})
}

// with does an activity's work on its sweep, and sends heartbeats meanwhile.
func (w *Worker) with(ctx context.Context, at address, work func(*opened) error) error {
	defer every(beatEvery/2, func() {
		if ctx.Err() == nil {
			activity.RecordHeartbeat(ctx)
		}
	})()
	s, err := w.open(at)
	if err != nil {
		return err
	}
	defer w.release(s)
	return work(s)
}

// every calls do again and again, until stop is called.
func every(period time.Duration, do func()) (stop func()) {
	ticker, done := time.NewTicker(period), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-ticker.C:
				do()
			case <-done:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		running.Wait()
	}
}

// check fails a sweep at once if workers cannot read it.
func (w *Worker) check(ctx context.Context, at address) error {
	err := w.with(ctx, at, func(*opened) error { return nil })
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; --out must be a bucket, or a folder that every worker has at the same path", err)
	}
	if err == nil {
		return nil
	}
	options := temporal.ApplicationErrorOptions{NonRetryable: activity.GetInfo(ctx).Attempt >= maxFailures || errors.As(err, new(*result.NewerError))}
	return temporal.NewApplicationErrorWithOptions("a worker cannot read the sweep: "+brief(err), "folder", options)
}
