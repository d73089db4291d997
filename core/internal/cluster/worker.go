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

	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

const (
	// These bound the time between heartbeats. Temporal Cloud charges for each heartbeat, but a run learns that it is
	// cancelled only from the reply to one.
	minHeartbeatInterval = time.Second
	maxHeartbeatInterval = 10 * time.Second
	// heartbeatsPerTimeout leaves room for several heartbeats to be late before a worker counts as lost.
	heartbeatsPerTimeout = 6
	// stopGrace is how long a run that is stopped has to reach the end of its step.
	stopGrace = 10 * time.Second
	// maxShortActivities is how many check, record and publish activities a worker does at once.
	maxShortActivities = 8
)

// Worker does the runs of any sweep on a queue.
type Worker struct {
	Runner *runner.Runner
	Policy Policy
	// Jobs is how many runs go side by side.
	Jobs int
	// Log gets a line when the worker is ready, and when an attempt begins or ends.
	Log func(line string)

	resolved spec.ResolvedReader
	sweeps   *sweepCache
}

// Serve works until ctx ends. Its runs then write checkpoints, from which other workers can resume them.
func (w *Worker) Serve(ctx context.Context, c *Client) error {
	tempDir, err := os.MkdirTemp("", "langkern-worker")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(tempDir) }()
	w.sweeps = newSweepCache(tempDir, w.Runner.Getenv)

	fatal := make(chan error, 2)
	pollers := w.newPollers(c, func(err error) { fatal <- err })
	for _, poller := range pollers {
		if err := poller.Start(); err != nil {
			return err
		}
		defer poller.Stop()
	}
	w.Log(fmt.Sprintf("Taking runs from the queue %s, %d at a time", c.queue, w.Jobs))

	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}

// newPollers returns two of the SDK's workers, each of which polls one queue. The first takes the workflows and the
// short activities, and the second takes the runs.
func (w *Worker) newPollers(c *Client, onFatalError func(error)) []worker.Worker {
	// By default the SDK holds heartbeats back for most of the timeout. Here, withSweep sets their pace.
	options := worker.Options{
		MaxConcurrentActivityExecutionSize: maxShortActivities,
		MaxHeartbeatThrottleInterval:       minHeartbeatInterval,
		WorkerStopTimeout:                  3 * stopGrace,
		OnFatalError:                       onFatalError,
	}
	control := worker.New(c.temporal, c.queue, options)
	registerWorkflows(control)
	control.RegisterActivityWithOptions(w.check, activity.RegisterOptions{Name: checkActivity})
	control.RegisterActivityWithOptions(w.record, activity.RegisterOptions{Name: recordActivity})
	control.RegisterActivityWithOptions(w.publish, activity.RegisterOptions{Name: publishActivity})

	options.MaxConcurrentActivityExecutionSize = w.Jobs
	options.DisableWorkflowWorker = true
	runs := worker.New(c.temporal, runsQueue(c.queue), options)
	runs.RegisterActivityWithOptions(w.run, activity.RegisterOptions{Name: runActivity})

	return []worker.Worker{control, runs}
}

// withSweep loads an activity's sweep and hands it to work. It sends heartbeats meanwhile.
func (w *Worker) withSweep(ctx context.Context, ref sweepRef, work func(*loadedSweep) error) error {
	stopHeartbeats := every(heartbeatInterval(activity.GetInfo(ctx).HeartbeatTimeout), func() {
		if ctx.Err() == nil {
			activity.RecordHeartbeat(ctx)
		}
	})
	defer stopHeartbeats()

	sweep, err := w.sweeps.acquire(ref)
	if err != nil {
		return err
	}
	defer w.sweeps.release(sweep)
	return work(sweep)
}

// heartbeatInterval returns the time between the heartbeats of an activity that has the given heartbeat timeout.
func heartbeatInterval(timeout time.Duration) time.Duration {
	return min(max(timeout/heartbeatsPerTimeout, minHeartbeatInterval), maxHeartbeatInterval)
}

// every calls do once in each period, until stop is called. stop waits for any call that is under way.
func every(period time.Duration, do func()) (stop func()) {
	ticker := time.NewTicker(period)
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-ticker.C:
				do()
			case <-stopped:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(stopped)
		running.Wait()
	}
}

// check is the activity that fails a sweep early if workers cannot read it, so that its runs need not fail one by one.
func (w *Worker) check(ctx context.Context, ref sweepRef) error {
	err := w.withSweep(ctx, ref, func(*loadedSweep) error { return nil })
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; --out must be a bucket, or a folder that every worker has at the same path", err)
	}

	message := "a worker cannot read the sweep: " + shortMessage(err)
	options := temporal.ApplicationErrorOptions{NonRetryable: isLastTry(ctx) || isNewerFormat(err)}
	return temporal.NewApplicationErrorWithOptions(message, folderErrorType, options)
}

// isLastTry reports whether an activity that fails now, through its own fault, should not be tried again.
func isLastTry(ctx context.Context) bool { return activity.GetInfo(ctx).Attempt >= maxFailures }

// isNewerFormat reports whether an error is about a file that a later version of langkern wrote.
func isNewerFormat(err error) bool { return errors.As(err, new(*store.NewerError)) }
