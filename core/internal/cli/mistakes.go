package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/bucket"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/store"
)

// mistakesCommand is langkern mistakes.
type mistakesCommand struct {
	*app
	of, against string
	format      string
}

func newMistakesCommand(a *app) *cobra.Command {
	c := &mistakesCommand{app: a}
	cmd := &cobra.Command{
		Use:   "mistakes DIR [OTHER_DIR]",
		Short: "List the evaluation rows that a run got wrong, or that two variants disagree on",
		Long: `List the evaluation rows that a run or a variant got wrong. With --against or OTHER_DIR, list those
to which the two gave different labels. A variant's label for a row is the commonest among its repeats.`,
		Example: `  langkern mistakes results/quickstart
  langkern mistakes results/sweep --of chain.accept=mh --against chain.accept=none
  langkern mistakes results/linear results/quickstart --format csv`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.of, "of", "", "a run's ID, or enough of a variant's `NAME` to pick it out")
	flags.StringVar(&c.against, "against", "", "the other run's ID, or the other variant's `NAME`")
	flags.StringVar(&c.format, "format", formatTable, "table, markdown, csv or latex")
	completeFlagFrom(cmd, "format", reportFormats())
	return cmd
}

func (c *mistakesCommand) run(cmd *cobra.Command, args []string) error {
	if err := checkChoice("format", c.format, reportFormats()); err != nil {
		return err
	}
	own, err := c.readAnswers(cmd.Context(), args[0], "of", c.of)
	if err != nil {
		return err
	}
	if len(args) == 1 && c.against == "" {
		return c.printRows(report.Mistakes(own), "%d of %d rows got a wrong label.", len(own))
	}

	other, err := c.readAnswers(cmd.Context(), args[len(args)-1], "against", cmp.Or(c.against, c.of))
	if err != nil {
		return err
	}
	if !analysis.SameRows(own, other) {
		return badInput("the two were scored on other rows, or their true labels differ")
	}
	return c.printRows(report.Disagreements(own, other), "The two disagree on %d of %d rows.", len(own))
}

// readAnswers reads the answers of the run or the variant that a flag names.
func (c *mistakesCommand) readAnswers(ctx context.Context, dir, flag, name string) ([]analysis.Answer, error) {
	folder, err := bucket.Folder(ctx, dir, c.getenv)
	if err != nil {
		return nil, err
	}
	summary, err := store.OpenSummary(folder)
	if err != nil {
		return nil, err
	}
	c.printNotes(store.LaterFailureNote(folder))

	runs, err := analysis.FindRuns(summary, name)
	if err != nil {
		return nil, badInput("--%s, for %s: %v", flag, dir, err)
	}
	answers, err := analysis.ReadAnswers(folder, runs)
	if err != nil {
		return nil, inputError{err}
	}
	return answers, nil
}

// printRows prints a table, and then a sentence whose format takes the table's number of rows and the total.
func (c *mistakesCommand) printRows(table report.Table, sentence string, total int) error {
	if len(table.Rows) > 0 || c.format != formatTable {
		if err := c.printReportTable(table, c.format); err != nil {
			return err
		}
	}
	c.printErrf(sentence, len(table.Rows), total)
	return nil
}
