package cli

// This file has the steps of langkern run --temporal, which hands the runs to workers.

import (
	"context"
	"io"
	"time"

	"github.com/spf13/pflag"

	"github.com/langkern/langkern/core/internal/cluster"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/store"
)

// minHeartbeatTimeout is twice the time between a worker's heartbeats.
const minHeartbeatTimeout = 2 * time.Second

// checkFlagsForWorkers refuses the flags that make sense only for a sweep on this machine.
func (c *runCommand) checkFlagsForWorkers(flags *pflag.FlagSet) error {
	for _, name := range []string{"jobs", "cache", "shard"} {
		if flags.Changed(name) {
			return badInput("--%s does not go with --temporal: "+
				"workers share out the runs, and each has its own --jobs and --cache", name)
		}
	}
	if c.heartbeat < minHeartbeatTimeout {
		return badInput("--heartbeat-timeout must be at least %s", minHeartbeatTimeout)
	}
	return nil
}

// refuseTemporalFlags refuses the flags that make sense only for a sweep on workers.
func refuseTemporalFlags(flags *pflag.FlagSet) error {
	names := []string{"task-queue", "heartbeat-timeout"}
	for _, flag := range temporalFlags {
		names = append(names, flag.name)
	}
	for _, name := range names {
		if flags.Changed(name) {
			return badInput("--%s needs --temporal", name)
		}
	}
	return nil
}

// runOnWorkers submits the sweep, and shows its progress until it ends. It may return both a summary and an error.
func (c *runCommand) runOnWorkers(
	ctx context.Context, flags *pflag.FlagSet, folder store.Folder,
) (*store.Summary, error) {
	connection, err := dialTemporal(ctx, flags, io.Discard)
	if err != nil {
		return nil, err
	}
	defer connection.Close()

	submitted, err := c.submit(ctx, connection, folder)
	if err != nil {
		return nil, err
	}
	switch submitted.State {
	case cluster.Started:
		c.printErrf("Submitted the sweep as the workflow %s", submitted.ID)
	case cluster.Running:
		c.printErrf("Attached to the workflow %s", submitted.ID)
	case cluster.Finished:
		c.printErrf("The workflow %s has already finished", submitted.ID)
	}

	display := newDisplay(c.stderr, c.getenv)
	summary, err := submitted.Wait(ctx, display.update, c.printErr)
	display.close()
	if ctx.Err() != nil {
		c.printErr("The sweep goes on. The same command attaches to it again, and langkern cancel stops it.")
	}
	return summary, err
}

// submit checks the sweep and hands it to Temporal. The plugins on this machine have stopped by the time it returns.
func (c *runCommand) submit(
	ctx context.Context, connection *cluster.Client, folder store.Folder,
) (*cluster.Submitted, error) {
	options := cluster.Options{
		Folder:          folder,
		Force:           c.force,
		Budget:          c.experiment.Budget,
		FailFast:        c.failFast,
		CheckpointEvery: c.checkpointEvery,
		Heartbeat:       c.heartbeat,
	}
	var submitted *cluster.Submitted
	err := c.withTrustedSweep(ctx, func(sweep *runner.Sweep) (err error) {
		submitted, err = connection.Submit(ctx, sweep, options)
		return err
	})
	return submitted, err
}
