package cli

// This file starts the plugins and the runner for the commands that need them.

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
)

// The values of --cache.
const (
	cacheOn     = "on"
	cacheOff    = "off"
	cacheReplay = "replay"
)

// addCacheFlag gives a command --cache, whose value [app.withRunner] uses.
func (a *app) addCacheFlag(cmd *cobra.Command, defaultMode string) {
	modes := []string{cacheOn, cacheOff, cacheReplay}
	mode := cmd.Flags().String("cache", defaultMode,
		"keep and reuse models' replies: on, off, or replay, which makes no call and fails on a miss")
	completeFlagFrom(cmd, "cache", modes)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !slices.Contains(modes, *mode) {
			return badInput("--cache must be on, off or replay, not %q", *mode)
		}
		a.cacheMode = *mode
		return nil
	}
}

// withRunner starts the plugin host and the progress display, and stops both when work returns.
func (a *app) withRunner(ctx context.Context, work func(*runner.Runner) error) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	config := host.Config{
		Executable: executable,
		Builtins:   a.builtins.catalogue(),
		Getenv:     a.getenv,
		Replay:     a.cacheMode == cacheReplay,
	}
	if a.cacheMode == cacheOn || a.cacheMode == cacheReplay {
		config.Cache = cache.New(a.getenv)
		defer func() { _ = config.Cache.Close() }()
	}

	pluginHost, err := host.Start(ctx, config)
	if err != nil {
		return err
	}
	stopPlugins := a.shutdown.addCleanup(pluginHost.Close)
	defer stopPlugins()

	display := newDisplay(a.stderr, a.getenv)
	defer display.close()
	progress := func(p runner.Progress) {
		// Downloads and checks come before the runs, so an interruption there has nothing to save.
		if !p.Bytes && p.Stage != runner.StageCheckingVariants {
			a.shutdown.runsBegun.Store(true)
		}
		display.update(p)
	}

	return work(&runner.Runner{Host: pluginHost, Version: version(), Getenv: a.getenv, Progress: progress})
}

// withSweep checks an experiment's components and data, and hands its sweep to work while the plugins are running.
func (a *app) withSweep(ctx context.Context, experiment *spec.Experiment, work func(*runner.Sweep) error) error {
	return a.withRunner(ctx, func(r *runner.Runner) error {
		sweep, err := r.Sweep(ctx, experiment)
		if err != nil {
			return err
		}
		a.printNotes(sweep.Notes)
		return work(sweep)
	})
}
