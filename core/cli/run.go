package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
)

const setUsage = "set `KEY=VALUE` over the spec, such as chain.steps=20; may be repeated"

func specArgument(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give one SPEC: a YAML file, or one of %s", strings.Join(spec.Experiments(), ", "))
	}
	return nil
}

// withPlan checks a spec, and hands it to work while the plugins are running.
func (a *app) withPlan(cmd *cobra.Command, document *spec.Document, work func(*runner.Plan) error) error {
	return a.withRunner(cmd.Context(), func(r *runner.Runner) error {
		plan, err := r.Plan(cmd.Context(), document)
		if err != nil {
			return err
		}
		return work(plan)
	})
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

func (a *app) runCommand() *cobra.Command {
	var sets []string
	var out string
	cmd := &cobra.Command{
		Use:   "run SPEC",
		Short: "Build and score a classifier",
		Long: "Build and score a classifier. SPEC is a YAML file, or a built-in experiment:\n  " + strings.Join(spec.Experiments(), "\n  ") +
			"\n\nThe same command again keeps the runs that finished, and does the rest.",
		Example: "  langkern run quickstart\n  langkern run reviews.yaml --set chain.accept=all --out results/all",
		Args:    specArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			document, err := spec.Load(args[0], sets)
			if err != nil {
				return err
			}
			var summary *result.Summary
			var labels []string
			err = a.withPlan(cmd, document, func(plan *runner.Plan) (err error) {
				if labels = plan.Spec.Task.Names(); out == "" {
					out = filepath.Join("results", fmt.Sprintf("%.60s", unsafeInName.ReplaceAllString(plan.Spec.Name, "-")))
				}
				summary, err = plan.Run(cmd.Context(), out)
				return err
			})
			if err != nil {
				return err
			}
			errs := []error{report.Terminal(a.stdout, out, summary, labels)}
			for _, r := range summary.Runs {
				if r.Status != result.Done {
					errs = append(errs, fmt.Errorf("run %s %s: %s", r.ID, r.Status, r.Error))
				}
			}
			return errors.Join(errs...)
		},
	}
	cmd.Flags().StringArrayVar(&sets, "set", nil, setUsage)
	a.cacheFlag(cmd, cacheOn)
	cmd.Flags().StringVar(&out, "out", "", "write the results to `DIR` (default results/NAME)")
	return cmd
}

func (a *app) validateCommand() *cobra.Command {
	var sets []string
	var resolved, trust bool
	cmd := &cobra.Command{
		Use:   "validate SPEC",
		Short: "Check a spec and its data, without loading a model",
		Args:  specArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			document, err := spec.Load(args[0], sets)
			if err != nil {
				return err
			}
			if a.listReaches(document.Spec, resolved) && !trust {
				_, err := fmt.Fprintf(a.stdout, "%s is well formed. Its commands were not started, so its components and data were not checked; add --trust for that.\n", args[0])
				return err
			}
			var plan *runner.Plan
			if err := a.withPlan(cmd, document, func(p *runner.Plan) error { plan = p; return nil }); err != nil {
				return err
			}
			if resolved {
				text, err := plan.Spec.YAML()
				if err == nil {
					_, err = a.stdout.Write(text)
				}
				return err
			}
			rows := 0
			if data := plan.Data[spec.EvalKey]; data != nil {
				rows = len(data.Items)
			}
			_, err = fmt.Fprintf(a.stdout, "%s is valid. Runs: %d. Labels: %d. Evaluation rows: %d.\n", args[0], plan.Spec.Repeats, len(plan.Spec.Task.Labels), rows)
			return err
		},
	}
	cmd.Flags().StringArrayVar(&sets, "set", nil, setUsage)
	cmd.Flags().BoolVar(&trust, "trust", false, "start the spec's commands, to check their options")
	cmd.Flags().BoolVar(&resolved, "print", false, "print the spec with every part and default filled in")
	return cmd
}

// listReaches prints what a spec starts and sends, and reports whether it starts anything. With
// aside it keeps off standard output.
func (a *app) listReaches(s spec.Spec, aside bool) (commands bool) {
	out := a.stdout
	if aside {
		out = a.stderr
	}
	for _, reach := range s.Reaches() {
		commands = commands || reach.Command
		_, _ = fmt.Fprintln(out, report.Plain(reach.Key+" "+reach.What))
	}
	return commands
}
