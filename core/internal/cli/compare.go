package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/bucket"
	"github.com/langkern/langkern/core/internal/report"
)

// compareCommand is langkern compare.
type compareCommand struct {
	*app
	format     string
	failOnDrop bool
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
	cmd.Flags().BoolVar(&c.failOnDrop, "fail-on-drop", false, "end with exit code 3 if a score is significantly lower")
	return cmd
}

// compareFormats returns the values of --format.
func compareFormats() []string { return append([]string{formatJSON}, reportFormats()...) }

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

	found, err := analysis.Compare(before, after)
	if err != nil {
		return inputError{err}
	}
	for _, note := range found.Notes {
		c.printErr(note)
	}
	if len(found.Summary.Comparisons) == 0 {
		return badInput("%s and %s have nothing to compare", args[0], args[1])
	}
	if err := c.printComparisons(found); err != nil {
		return err
	}
	if c.failOnDrop {
		return checkNoDrop(found)
	}
	return nil
}

func (c *compareCommand) printComparisons(found *analysis.FolderComparison) error {
	if c.format == formatJSON {
		return json.NewEncoder(c.stdout).Encode(map[string]any{
			"format":      found.Summary.Format,
			"variants":    found.Summary.Variants,
			"means":       found.Summary.Means,
			"comparisons": found.Summary.Comparisons,
			"differences": found.Differences,
		})
	}
	if err := c.printReportTable(report.Changes(found.Summary), c.format); err != nil {
		return err
	}
	if len(found.Differences) == 0 {
		return nil
	}

	differences := "\nThe two differ in:\n\n" + report.Differences(found.Differences).Text()
	if c.format == formatTable {
		return c.printf("%s", differences)
	}
	// In the other formats, the output is a file with one table.
	c.printErr(strings.TrimSuffix(differences, "\n"))
	return nil
}

// checkNoDrop also fails if runs did not finish, since those could hide a drop.
func checkNoDrop(found *analysis.FolderComparison) error {
	var errs []error
	for _, variant := range found.Drops() {
		errs = append(errs, thresholdError{fmt.Errorf("the score of %s is significantly lower", variant.Title())})
	}
	if found.Unfinished {
		errs = append(errs, runsError{errors.New("some later runs have no score, so a drop cannot be ruled out")})
	}
	return errors.Join(errs...)
}
