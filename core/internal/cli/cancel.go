package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/cluster"
	"github.com/langkern/langkern/core/internal/runner"
)

// cancelCommand is langkern cancel.
type cancelCommand struct{ *app }

func newCancelCommand(a *app) *cobra.Command {
	c := &cancelCommand{a}
	cmd := &cobra.Command{
		Use:   "cancel OUT --temporal HOST:PORT",
		Short: "Stop the sweep that workers are running for a result folder",
		Long: `Stop the sweep that workers are running for a result folder, and wait until they have. What was done is
kept and reported; the same run command goes on from there.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	addTemporalFlags(cmd.Flags())
	return cmd
}

func (c *cancelCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	folder, err := c.folderForWorkers(ctx, args[0])
	if err != nil {
		return err
	}
	connection, err := dialTemporal(ctx, cmd.Flags(), io.Discard)
	if err != nil {
		return err
	}
	defer connection.Close()

	sweep, err := connection.Cancel(ctx, folder)
	if err != nil {
		return err
	}
	c.printErrf("Asked the workflow %s to stop; waiting for its workers", sweep.ID)

	// The sweep may finish, or use up its budget, before the request reaches it. It has stopped all the same.
	_, err = sweep.Wait(ctx, func(runner.Progress) {}, c.printErr)
	stopped := err == nil || errors.Is(err, cluster.ErrCancelled) || errors.As(err, new(*runner.BudgetError))
	if !stopped {
		return err
	}
	return c.printf("The sweep has stopped.\n")
}
