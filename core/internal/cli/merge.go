package cli

import (
	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/bucket"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/store"
)

// mergeCommand is langkern merge.
type mergeCommand struct {
	*app
	out   string
	force bool
}

func newMergeCommand(a *app) *cobra.Command {
	c := &mergeCommand{app: a}
	cmd := &cobra.Command{
		Use:               "merge DIR... --out DIR",
		Short:             "Join a sweep's shards into one result, and apply its thresholds",
		Example:           "  langkern merge shards/* --out results/glue",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.out, "out", "", "write the result to `DIR`")
	completeFlagAsFolder(cmd, "out")
	addForceFlag(cmd, &c.force)
	return cmd
}

func (c *mergeCommand) run(cmd *cobra.Command, args []string) error {
	if c.out == "" {
		return badInput("give --out, the folder to merge into")
	}
	var shards []store.Folder
	for _, location := range args {
		shard, err := bucket.Folder(cmd.Context(), location, c.getenv)
		if err != nil {
			return err
		}
		shards = append(shards, shard)
	}

	out, err := bucket.Folder(cmd.Context(), c.out, c.getenv)
	if err != nil {
		return err
	}
	if err := out.CheckLocal(); err != nil {
		return err
	}
	return c.merge(shards, out)
}

// merge copies the shards' runs into one folder, and writes its report. It writes nothing until it has checked that
// the shards belong together, and that the folder may take them.
func (c *mergeCommand) merge(shards []store.Folder, out store.Folder) error {
	merger, err := analysis.NewMerger(shards, out)
	if err != nil {
		return err
	}
	target := report.NewTarget(out, c.force)
	if err := target.CheckWritable(merger.Summary); err != nil {
		return err
	}

	release, err := out.Claim()
	if err != nil {
		return err
	}
	defer release()
	if err := merger.Copy(out); err != nil {
		return err
	}
	if err := analysis.Complete(out, merger.Summary); err != nil {
		return err
	}
	if err := target.Publish(merger.Summary); err != nil {
		return err
	}
	return c.printSummary(out, merger.Summary, false)
}
