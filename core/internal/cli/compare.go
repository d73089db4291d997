package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/bucket"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/store"
)

// compareCommand is langkern compare.
type compareCommand struct {
	*app
	format string
}

func newCompareCommand(a *app) *cobra.Command {
	c := &compareCommand{app: a}
	cmd := &cobra.Command{
		Use:   "compare BEFORE AFTER",
		Short: "Test which scores differ between two result folders",
		Long: `Test which scores differ between two result folders. Each variant in AFTER is compared with the one in
BEFORE that has the same task and swept values, on the rows that both were scored on.`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.format, "format", formatTable, "table, json, markdown, csv or latex")
	completeFlagFrom(cmd, "format", compareFormats())
	return cmd
}

// compareFormats returns the values of --format.
func compareFormats() []string {
	names := []string{formatJSON}
	for _, format := range report.Formats() {
		names = append(names, format.Name)
	}
	return append(names, formatTable)
}

func (c *compareCommand) run(cmd *cobra.Command, args []string) error {
	if err := checkChoice("format", c.format, compareFormats()); err != nil {
		return err
	}
	before, err := bucket.Folder(cmd.Context(), args[0], c.getenv)
	if err != nil {
		return err
	}
	after, err := bucket.Folder(cmd.Context(), args[1], c.getenv)
	if err != nil {
		return err
	}

	summary, notes, err := analysis.Compare(before, after)
	if err != nil {
		return inputError{err}
	}
	for _, note := range notes {
		c.printErr(note)
	}
	if len(summary.Comparisons) == 0 {
		return badInput("%s and %s have nothing to compare", args[0], args[1])
	}
	return c.printComparisons(summary)
}

func (c *compareCommand) printComparisons(summary *store.Summary) error {
	if c.format == formatJSON {
		return json.NewEncoder(c.stdout).Encode(map[string]any{
			"format":      summary.Format,
			"variants":    summary.Variants,
			"means":       summary.Means,
			"comparisons": summary.Comparisons,
		})
	}

	table := report.Changes(summary)
	for _, format := range report.Formats() {
		if format.Name == c.format {
			return c.printf("%s", format.Write(table))
		}
	}
	return c.printf("%s", table.Text())
}
