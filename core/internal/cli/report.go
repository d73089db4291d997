package cli

import (
	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/bucket"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/store"
)

// reportCommand is langkern report.
type reportCommand struct {
	*app
	runIDs []string
	force  bool
}

func newReportCommand(a *app) *cobra.Command {
	c := &reportCommand{app: a}
	cmd := &cobra.Command{
		Use:               "report DIR",
		Short:             "Write a result folder's report again, with its figures and tables",
		Example:           "  langkern report results/reviews --run 3f2a9c81d04e",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	cmd.Flags().StringSliceVar(&c.runIDs, "run", nil,
		"also write the figures, sentences and mistakes of the run `ID` as files; may be repeated")
	addForceFlag(cmd, &c.force)
	return cmd
}

func (c *reportCommand) run(cmd *cobra.Command, args []string) error {
	folder, err := bucket.Folder(cmd.Context(), args[0], c.getenv)
	if err != nil {
		return err
	}

	// Claim would create a folder that is missing, so first make sure that this one holds results.
	if _, err := store.OpenSummary(folder); err != nil {
		return err
	}
	release, err := folder.Claim()
	if err != nil {
		return err
	}
	defer release()

	summary, err := store.OpenSummary(folder)
	if err != nil {
		return err
	}
	if err := analysis.Complete(folder, summary); err != nil {
		return err
	}
	if err := report.NewTarget(folder, c.force).RewriteReport(summary, c.runIDs); err != nil {
		return err
	}

	for _, id := range c.runIDs {
		figures := folder.In(store.FiguresDir).Path(id)
		tables := folder.In(store.TablesDir).Path(id)
		c.printErrf("The figures of run %s are in %s, and its tables in %s", id, figures, tables)
	}
	c.printNotes(store.LaterFailureNote(folder))
	return report.Terminal(c.stdout, folder, summary)
}
