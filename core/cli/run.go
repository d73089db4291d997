package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/cluster"
	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/bucket"
)

const (
	setUsage = "set `KEY=VALUE` over the spec, such as chain.steps=20; may be repeated"
	maxJobs  = 256
)

// takesSpec gives a command its SPEC argument and --set.
func takesSpec(cmd *cobra.Command, sets *[]string) {
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one SPEC: a YAML file, or one of %s", strings.Join(spec.Experiments(), ", "))
		}
		return nil
	}
	cmd.Flags().StringArrayVar(sets, "set", nil, setUsage)
	cmd.ValidArgsFunction = completeSpec
	_ = cmd.RegisterFlagCompletionFunc("set", completeSet) // the flag exists
}

// withSweep checks an experiment, and hands it to work while the plugins are running.
func (a *app) withSweep(cmd *cobra.Command, e *spec.Experiment, work func(*runner.Sweep) error) error {
	return a.withRunner(cmd.Context(), func(r *runner.Runner) error {
		sweep, err := r.Sweep(cmd.Context(), e)
		if err != nil {
			return err
		}
		a.note(sweep.Notes)
		return work(sweep)
	})
}

func parseShard(text string) (s runner.Shard, _ error) {
	index, count, _ := strings.Cut(text, "/")
	s.Index, _ = strconv.Atoi(index)
	s.Count, _ = strconv.Atoi(count)
	if text != "" && (s.Index < 1 || s.Index > s.Count || s.Count > spec.MaxRuns) {
		return s, badInput("--shard must be I/N, with I from 1 to N and N at most %d, such as 2/4; not %q", spec.MaxRuns, text)
	}
	return s, nil
}

func (a *app) runCommand() *cobra.Command {
	var sets []string
	var o runner.Options
	var shard string
	var dry, trusted bool
	var heartbeat time.Duration
	cmd := &cobra.Command{
		Use:   "run SPEC",
		Short: "Build and score a classifier, or a sweep of them",
		Long: "Build and score a classifier, or a sweep of them. SPEC is a YAML file, or a built-in experiment:\n  " + strings.Join(spec.Experiments(), "\n  ") +
			"\n\nThe same command again keeps what was done, and does the rest.",
		Example: "  langkern run quickstart\n  langkern run reviews.yaml --set chain.accept=all --out results/all\n" +
			"  langkern run reviews.yaml --set 'sweep.grid.chain.accept=[none, all, mh]' --jobs 2",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.Shard, err = parseShard(shard); err != nil {
				return err
			}
			if o.Jobs < 1 || o.Jobs > maxJobs || o.CheckpointEvery < 0 {
				return badInput("--jobs must be from 1 to %d, and --checkpoint-every cannot be negative", maxJobs)
			}
			if err := checkPlace(cmd.Flags()); err != nil {
				return err
			}
			e, err := spec.Load(args[0], sets)
			if err != nil {
				return err
			}
			if a.hasUntrustedCommand(e.Reaches) {
				if err := a.allow(cmd.Context(), args[0], e.Reaches, trusted); err != nil {
					return err
				}
			}
			out, onWorkers := cmp.Or(o.Folder.Dir, filepath.Join("results", report.FileName(e.Name))), cmd.Flags().Changed("temporal")
			if onWorkers {
				o.Folder, err = a.shared(cmd.Context(), out)
			} else {
				o.Folder, err = bucket.Folder(cmd.Context(), out, a.getenv)
			}
			if err != nil {
				return err
			}
			withSweep := func(work func(*runner.Sweep) error) error {
				return a.withSweep(cmd, e, func(s *runner.Sweep) error {
					if len(s.Unpriced) > 0 && dry {
						a.complain("No dollars are counted, since " + runner.NoPrice(s.Unpriced) + ".")
					}
					// A rehearsal and a replay call no service.
					if trusted || (!dry && a.caching != cacheReplay) {
						if err := a.allow(cmd.Context(), args[0], s.Reaches, trusted); err != nil {
							return err
						}
					}
					if dry {
						a.note(s.Summary.Dropped)
					}
					return work(s)
				})
			}
			var summary *result.Summary
			var estimates []report.Estimate
			switch {
			case dry:
				if err = withSweep(func(s *runner.Sweep) (err error) {
					estimates, err = s.Estimate(cmd.Context(), o)
					return err
				}); err == nil {
					_, err = io.WriteString(a.stdout, report.Estimates(estimates, e.Budget))
				}
			case onWorkers:
				summary, err = a.runOnWorkers(cmd, cluster.Options{
					Folder: o.Folder, Force: o.Force, Budget: e.Budget, FailFast: o.FailFast,
					CheckpointEvery: o.CheckpointEvery, Heartbeat: heartbeat,
				}, withSweep)
			default:
				err = withSweep(func(s *runner.Sweep) (err error) {
					summary, err = s.Run(cmd.Context(), o)
					return err
				})
			}
			if summary == nil {
				return err
			}
			return errors.Join(a.conclude(o.Folder, summary, err != nil), err, cmd.Context().Err())
		},
	}
	takesSpec(cmd, &sets)
	a.cacheFlag(cmd, cacheOn)
	flags := cmd.Flags()
	flags.StringVar(&o.Folder.Dir, "out", "", "write the results to `DIR` (default results/NAME), or with --temporal to s3://BUCKET/PREFIX")
	forceFlag(cmd, &o.Force)
	trustFlag(cmd, &trusted)
	flags.IntVar(&o.Jobs, "jobs", 1, "do `N` runs side by side")
	flags.StringVar(&shard, "shard", "", "do only part `I/N` of the runs, for merge to join")
	flags.BoolVar(&dry, "dry-run", false, "list the runs and what they may use, and do none")
	flags.BoolVar(&o.FailFast, "fail-fast", false, "stop all runs when one fails")
	flags.DurationVar(&o.CheckpointEvery, "checkpoint-every", 10*time.Second, "the least `TIME` between a run's checkpoints; 0s writes one after every step")
	addTemporalFlags(flags)
	flags.DurationVar(&heartbeat, "heartbeat-timeout", time.Minute, "give a worker's run to another once it has been silent for `TIME`")
	flags.SortFlags = false        // those of Temporal come last
	_ = cmd.MarkFlagDirname("out") // the flag exists
	return cmd
}

// runsError says that runs failed or are missing, and thresholdError that gates were missed.
type (
	runsError      struct{ error }
	thresholdError struct{ error }
)

// conclude prints a summary, and returns what is wrong with it. With explained, the caller says why runs were stopped.
func (a *app) conclude(f result.Folder, s *result.Summary, explained bool) error {
	const most = 20
	errs := []error{report.Terminal(a.stdout, f, s)}
	var faults []error
	stopped, missed := 0, 0
	for _, r := range s.Runs {
		if r.Error != "" {
			title := result.Variant{Task: r.Task, Name: r.Params.Name(s.Keys)}.Title()
			faults = append(faults, fmt.Errorf("run %s (%s, seed %d) %s: %s", r.ID, title, r.Seed, map[bool]string{true: "failed", false: "is missing"}[r.Status == result.Failed], r.Error))
		} else if r.Status == result.Stopped {
			stopped++
		}
	}
	if len(faults) > most {
		faults = append(faults[:most], fmt.Errorf("%s names the other %d", s.Home(f).Path(result.SummaryFile),
			len(faults)-most))
	}
	if stopped > 0 && !explained {
		faults = append(faults, fmt.Errorf("%d runs were stopped before they finished", stopped))
	}
	if len(faults) > 0 {
		errs = append(errs, runsError{errors.Join(faults...)})
	}
	for _, g := range s.Gates {
		if g.Outcome == result.Missed {
			missed++
		}
	}
	if missed > 0 {
		errs = append(errs, thresholdError{fmt.Errorf("%d of %d thresholds were missed", missed, len(s.Gates))})
	}
	return errors.Join(errs...)
}
