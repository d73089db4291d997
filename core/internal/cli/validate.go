package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/trust"
)

// validateCommand is langkern validate.
type validateCommand struct {
	*app
	overrides     []string
	trusted       bool
	printResolved bool
}

func newValidateCommand(a *app) *cobra.Command {
	c := &validateCommand{app: a}
	cmd := &cobra.Command{
		Use:   "validate SPEC",
		Short: "Check a spec and its data, without loading a model",
		RunE:  c.run,
	}
	addSpecArgument(cmd, &c.overrides)
	addTrustFlag(cmd, &c.trusted)
	cmd.Flags().BoolVar(&c.printResolved, "print", false,
		"print the spec of each variant, with every part and default filled in")
	return cmd
}

func (c *validateCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	specName := args[0]
	experiment, err := spec.Load(specName, c.overrides)
	if err != nil {
		return err
	}
	for _, access := range experiment.ExternalAccesses {
		c.printAccess(access)
	}
	if c.hasUntrustedCommand(experiment.ExternalAccesses) && !c.trusted {
		return c.printf("%s is well formed. Its commands were not started, "+
			"so its components and data were not checked; add --trust for that.\n", specName)
	}

	return c.withSweep(ctx, experiment, func(sweep *runner.Sweep) error {
		// Only a running plugin can tell which service it calls by default, so the sweep may add to the list.
		for _, access := range sweep.ExternalAccesses {
			if !slices.Contains(experiment.ExternalAccesses, access) {
				c.printAccess(access)
			}
		}
		if c.trusted {
			trust.Approve(sweep.ExternalAccesses, c.getenv)
		}
		c.printNotes(sweep.Summary.DroppedThresholds)
		if c.printResolved {
			return c.printSpecs(ctx, sweep)
		}

		size, err := describeSize(ctx, experiment, sweep)
		if err != nil {
			return err
		}
		return c.printf("%s is valid. Runs: %d. %s\n", specName, len(sweep.Summary.Runs), size)
	})
}

// printAccess prints a program that the spec starts, or a service that it calls. With --print, standard output is
// kept for the YAML.
func (c *validateCommand) printAccess(access spec.ExternalAccess) {
	out := c.stdout
	if c.printResolved {
		out = c.stderr
	}
	_, _ = fmt.Fprintln(out, describeAccess(access))
}

// printSpecs prints each variant's resolved spec as a YAML document.
func (c *validateCommand) printSpecs(ctx context.Context, sweep *runner.Sweep) error {
	variants := sweep.Summary.Variants
	for i, variant := range variants {
		plan, err := sweep.Plan(ctx, i)
		if err != nil {
			return err
		}
		text, err := plan.Spec.YAML()
		if err != nil {
			return err
		}
		heading := ""
		if len(variants) > 1 {
			heading = "--- # " + report.Printable(variant.Title()) + "\n"
		}
		if err := c.printf("%s%s", heading, text); err != nil {
			return err
		}
	}
	return nil
}

// describeSize counts a sweep's variants or, if it has only one, that variant's labels and evaluation rows.
func describeSize(ctx context.Context, experiment *spec.Experiment, sweep *runner.Sweep) (string, error) {
	if len(experiment.Variants) != 1 {
		return fmt.Sprintf("Variants: %d.", len(experiment.Variants)), nil
	}
	plan, err := sweep.Plan(ctx, 0)
	if err != nil {
		return "", err
	}
	rows := 0
	if data := plan.Data[spec.EvalKey]; data != nil {
		rows = len(data.Items)
	}
	return fmt.Sprintf("Labels: %d. Evaluation rows: %d.", len(plan.Spec.Task.Labels), rows), nil
}
