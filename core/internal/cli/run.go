package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/langkern/langkern/core/internal/bucket"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// runCommand is langkern run.
type runCommand struct {
	*app
	overrides       []string
	out             string
	force           bool
	trusted         bool
	jobs            int
	shard           string
	dryRun          bool
	failFast        bool
	checkpointEvery time.Duration
	heartbeat       time.Duration

	// loadSpec sets these from the SPEC argument.
	specName   string
	experiment *spec.Experiment
}

func newRunCommand(a *app) *cobra.Command {
	c := &runCommand{app: a}
	cmd := &cobra.Command{
		Use:   "run SPEC",
		Short: "Build and score a classifier, or a sweep of them",
		Long: "Build and score a classifier, or a sweep of them. SPEC is a YAML file, or a built-in experiment:\n" +
			"  " + strings.Join(spec.Experiments(), "\n  ") + "\n\n" +
			"The same command again keeps what was done, and does the rest.",
		Example: `  langkern run quickstart
  langkern run reviews.yaml --set chain.accept=all --out results/all
  langkern run reviews.yaml --set 'sweep.grid.chain.accept=[none, all, mh]' --jobs 2`,
		RunE: c.run,
	}

	// The help lists the flags in this order, so that Temporal's come last.
	flags := cmd.Flags()
	flags.SortFlags = false
	addSpecArgument(cmd, &c.overrides)
	a.addCacheFlag(cmd, cacheOn)
	flags.StringVar(&c.out, "out", "",
		"write the results to `DIR` (default results/NAME), or with --temporal to s3://BUCKET/PREFIX")
	completeFlagAsFolder(cmd, "out")
	addForceFlag(cmd, &c.force)
	addTrustFlag(cmd, &c.trusted)
	addJobsFlag(cmd, &c.jobs)
	flags.StringVar(&c.shard, "shard", "", "do only part `I/N` of the runs, for merge to join")
	flags.BoolVar(&c.dryRun, "dry-run", false, "list the runs and what they may use, and do none")
	flags.BoolVar(&c.failFast, "fail-fast", false, "stop all runs when one fails")
	flags.DurationVar(&c.checkpointEvery, "checkpoint-every", 10*time.Second,
		"the least `TIME` between a run's checkpoints; 0s writes one after every step")
	addTemporalFlags(flags)
	flags.DurationVar(&c.heartbeat, "heartbeat-timeout", time.Minute,
		"give a worker's run to another once it has been silent for `TIME`")
	return cmd
}

func (c *runCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	onWorkers := cmd.Flags().Changed("temporal")

	shard, err := parseShard(c.shard)
	if err != nil {
		return err
	}
	if err := c.checkFlags(cmd.Flags(), onWorkers); err != nil {
		return err
	}
	if err := c.loadSpec(ctx, args[0]); err != nil {
		return err
	}
	folder, err := c.resultFolder(ctx, onWorkers)
	if err != nil {
		return err
	}

	options := runner.Options{
		Target:          report.NewTarget(folder, c.force),
		Shard:           shard,
		Jobs:            c.jobs,
		FailFast:        c.failFast,
		CheckpointEvery: c.checkpointEvery,
	}
	if c.dryRun {
		return c.printEstimates(ctx, options)
	}

	var summary *store.Summary
	if onWorkers {
		summary, err = c.runOnWorkers(ctx, cmd.Flags(), folder)
	} else {
		summary, err = c.runLocally(ctx, options)
	}
	if summary == nil {
		return err
	}

	// A sweep that was cut short has a summary too, and then err says why its runs were stopped.
	stopExplained := err != nil
	summaryErr := c.printSummary(folder, summary, stopExplained)
	return errors.Join(summaryErr, err, ctx.Err())
}

// parseShard reads the value of --shard. An empty one gives the zero Shard, which stands for all the runs.
func parseShard(text string) (runner.Shard, error) {
	if text == "" {
		return runner.Shard{}, nil
	}

	// A part that is not a number becomes 0, which is out of range.
	indexText, countText, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(indexText)
	count, _ := strconv.Atoi(countText)
	if index < 1 || index > count || count > spec.MaxRuns {
		return runner.Shard{}, badInput(
			"--shard must be I/N, with I from 1 to N and N at most %d, such as 2/4; not %q", spec.MaxRuns, text)
	}
	return runner.Shard{Index: index, Count: count}, nil
}

// checkFlags refuses values that are out of range, and flags that do not apply where the sweep is to run.
func (c *runCommand) checkFlags(flags *pflag.FlagSet, onWorkers bool) error {
	if c.jobs < 1 || c.jobs > maxJobs || c.checkpointEvery < 0 {
		return badInput("--jobs must be from 1 to %d, and --checkpoint-every cannot be negative", maxJobs)
	}
	if onWorkers {
		return c.checkFlagsForWorkers(flags)
	}
	return refuseTemporalFlags(flags)
}

// loadSpec reads the experiment. Checking its components will start any command that it names, even in a dry run, so
// such a command needs the user's trust now.
func (c *runCommand) loadSpec(ctx context.Context, name string) error {
	experiment, err := spec.Load(name, c.overrides)
	if err != nil {
		return err
	}
	c.specName = name
	c.experiment = experiment

	if !c.hasUntrustedCommand(experiment.ExternalAccesses) {
		return nil
	}
	return c.requireTrust(ctx, name, experiment.ExternalAccesses, c.trusted)
}

// resultFolder returns the folder that --out names, or else results/NAME.
func (c *runCommand) resultFolder(ctx context.Context, onWorkers bool) (store.Folder, error) {
	location := cmp.Or(c.out, defaultResultDir(c.experiment.Name))
	if onWorkers {
		return c.folderForWorkers(ctx, location)
	}
	return bucket.Folder(ctx, location, c.getenv)
}

// defaultResultDir returns where an experiment's results go if there is no --out.
func defaultResultDir(experimentName string) string {
	return filepath.Join("results", report.FileName(experimentName))
}

// withTrustedSweep is [app.withSweep] for a sweep that may call services, which need the user's trust.
func (c *runCommand) withTrustedSweep(ctx context.Context, work func(*runner.Sweep) error) error {
	return c.withSweep(ctx, c.experiment, func(sweep *runner.Sweep) error {
		if c.dryRun && len(sweep.Unpriced) > 0 {
			c.printErrf("No dollars are counted, since %s.", runner.NoPrice(sweep.Unpriced))
		}

		// A dry run and a replay call no service. Even then, --trust is remembered for later runs.
		callsServices := !c.dryRun && c.cacheMode != cacheReplay
		if callsServices || c.trusted {
			if err := c.requireTrust(ctx, c.specName, sweep.ExternalAccesses, c.trusted); err != nil {
				return err
			}
		}
		return work(sweep)
	})
}

// printEstimates does a dry run.
func (c *runCommand) printEstimates(ctx context.Context, options runner.Options) error {
	var estimates []runner.Estimate
	err := c.withTrustedSweep(ctx, func(sweep *runner.Sweep) (err error) {
		c.printNotes(sweep.Summary.DroppedThresholds)
		estimates, err = sweep.Estimate(ctx, options)
		return err
	})
	if err != nil {
		return err
	}
	return c.printf("%s", report.Estimates(estimates, c.experiment.Budget))
}

// runLocally does the runs on this machine. It may return both a summary and an error.
func (c *runCommand) runLocally(ctx context.Context, options runner.Options) (*store.Summary, error) {
	var summary *store.Summary
	err := c.withTrustedSweep(ctx, func(sweep *runner.Sweep) (err error) {
		summary, err = sweep.Run(ctx, options)
		return err
	})
	return summary, err
}
