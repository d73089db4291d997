package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/trust"
)

func (a *app) validateCommand() *cobra.Command {
	var sets []string
	var resolved, trusted bool
	cmd := &cobra.Command{
		Use:   "validate SPEC",
		Short: "Check a spec and its data, without loading a model",
		RunE: func(cmd *cobra.Command, args []string) error {
			e, err := spec.Load(args[0], sets)
			if err != nil {
				return err
			}
			a.listReaches(e.Reaches, resolved)
			if a.hasUntrustedCommand(e.Reaches) && !trusted {
				_, err := fmt.Fprintf(a.stdout, "%s is well formed. Its commands were not started, so its components and data were not checked; add --trust for that.\n", args[0])
				return err
			}
			return a.withSweep(cmd, e, func(s *runner.Sweep) error {
				listed := func(r spec.Reach) bool { return slices.Contains(e.Reaches, r) }
				a.listReaches(slices.DeleteFunc(slices.Clone(s.Reaches), listed), resolved)
				if trusted {
					trust.Approve(s.Reaches, a.getenv)
				}
				a.note(s.Summary.Dropped)
				if resolved {
					return a.printSpecs(cmd, s)
				}
				size := fmt.Sprintf("Variants: %d.", len(e.Variants))
				if len(e.Variants) == 1 {
					plan, err := s.Plan(cmd.Context(), 0)
					if err != nil {
						return err
					}
					rows := 0
					if data := plan.Data[spec.EvalKey]; data != nil {
						rows = len(data.Items)
					}
					size = fmt.Sprintf("Labels: %d. Evaluation rows: %d.", len(plan.Spec.Task.Labels), rows)
				}
				_, err := fmt.Fprintf(a.stdout, "%s is valid. Runs: %d. %s\n", args[0], len(s.Summary.Runs), size)
				return err
			})
		},
	}
	takesSpec(cmd, &sets)
	trustFlag(cmd, &trusted)
	cmd.Flags().BoolVar(&resolved, "print", false, "print the spec of each variant, with every part and default filled in")
	return cmd
}

func (a *app) printSpecs(cmd *cobra.Command, s *runner.Sweep) error {
	for i, v := range s.Summary.Variants {
		plan, err := s.Plan(cmd.Context(), i)
		if err != nil {
			return err
		}
		text, err := plan.Spec.YAML()
		if len(s.Summary.Variants) > 1 {
			text = append([]byte("--- # "+report.Plain(v.Title())+"\n"), text...)
		}
		if err == nil {
			_, err = a.stdout.Write(text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listReaches prints what a spec starts and sends. With aside it keeps off standard output.
func (a *app) listReaches(reaches []spec.Reach, aside bool) {
	out := a.stdout
	if aside {
		out = a.stderr
	}
	for _, reach := range reaches {
		_, _ = fmt.Fprintln(out, report.Plain(reach.Key+" "+reach.What))
	}
}
