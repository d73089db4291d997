package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/bucket"
	"github.com/langkern/langkern/core/internal/export"
	"github.com/langkern/langkern/core/internal/store"
)

// exportDir is where the tables go by default, inside the result folder.
const exportDir = "export"

// exportCommand is langkern export.
type exportCommand struct {
	*app
	out    string
	mlflow string
	force  bool
}

func newExportCommand(a *app) *cobra.Command {
	c := &exportCommand{app: a}
	cmd := &cobra.Command{
		Use:   "export DIR",
		Short: "Write a sweep's runs, traces and predictions as tidy tables, or send its runs to MLflow",
		Long: `Write a sweep's runs, traces, predictions and support sentences as four Parquet files. Each has the
rows of all the finished runs, with the run's ID and a column for each swept key.
With --mlflow, send the runs to MLflow instead.`,
		Example: `  langkern export results/ablation
  langkern export results/ablation --mlflow http://localhost:5000`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.out, "out", "", "the `FOLDER` for the tables (default: DIR/export)")
	completeFlagAsFolder(cmd, "out")
	cmd.Flags().StringVar(&c.mlflow, "mlflow", "", "the `URL` of an MLflow tracking server")
	cmd.MarkFlagsMutuallyExclusive("out", "mlflow")
	addForceFlag(cmd, &c.force)
	return cmd
}

func (c *exportCommand) run(cmd *cobra.Command, args []string) error {
	folder, err := bucket.Folder(cmd.Context(), args[0], c.getenv)
	if err != nil {
		return err
	}
	summary, err := store.OpenSummary(folder)
	if err != nil {
		return err
	}
	c.printNotes(store.LaterFailureNote(folder))

	done := len(summary.DoneRuns())
	if done == 0 {
		return badInput("%s has no finished run", args[0])
	}
	if unfinished := len(summary.Runs) - done; unfinished > 0 {
		c.printErrf("Note: %d of the %d runs did not finish, and are left out.", unfinished, len(summary.Runs))
	}

	if cmd.Flags().Changed("mlflow") {
		return c.sendToMLflow(cmd.Context(), folder, summary)
	}
	if c.out == "" && folder.Bucket != nil {
		return badInput("%s is in a bucket, so give --out a folder on this machine", args[0])
	}
	return c.writeTables(cmd.Context(), export.Tables(folder, summary), cmp.Or(c.out, folder.Path(exportDir)))
}

func (c *exportCommand) writeTables(ctx context.Context, tables []export.Table, dir string) error {
	// A run's folder has files with the names of two of the tables.
	if _, err := os.Stat(filepath.Join(dir, store.RunFile)); err == nil {
		return badInput("%s is the folder of a run; choose another for --out", dir)
	}
	files := make([]outputFile, len(tables))
	for i, table := range tables {
		var err error
		if files[i], err = c.newOutputFile(filepath.Join(dir, table.File), c.force); err != nil {
			return err
		}
	}
	for i, table := range tables {
		if err := files[i].write(func(w io.Writer) error { return table.Write(ctx, w) }); err != nil {
			return err
		}
		c.printErrf("Wrote %s", filepath.Join(dir, table.File))
	}
	return nil
}

func (c *exportCommand) sendToMLflow(ctx context.Context, folder store.Folder, summary *store.Summary) error {
	server, err := export.NewMLflow(c.mlflow, c.getenv)
	if err != nil {
		return badInput("--mlflow %v", err)
	}
	count, err := server.Export(ctx, folder, summary)
	if err != nil {
		return fmt.Errorf("exporting to %s: %w", server, err)
	}
	c.printErrf("The experiment %s at %s has the %d runs.", summary.Name, server, count)
	return nil
}
