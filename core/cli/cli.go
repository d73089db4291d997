// Package cli owns langkern's commands, its progress display and its exit codes.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/cluster"
	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
)

// The exit codes.
const (
	exitDone        = 0
	exitFailed      = 1
	exitBadInput    = 2
	exitThreshold   = 3
	exitBudget      = 4
	exitInterrupted = 130
)

// Builtins are the plugins that the executable serves itself, by name. Each runs in its own process.
type Builtins map[string]func() []plugin.Component

func (b Builtins) catalogue() host.Catalogue {
	out := host.Catalogue{}
	for name, components := range b {
		for _, c := range components() {
			out[name] = append(out[name], host.Entry(c.Kind, c.Name))
		}
	}
	return out
}

// app is what commands get from the process.
type app struct {
	builtins       Builtins
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string
	// caching is the value of --cache, or empty for a command that has none.
	caching string
	// parsed is set once flags and arguments have been accepted.
	parsed   bool
	shutdown shutdown
}

// inputError is a fault in a flag, or in a command's input.
type inputError struct{ error }

func badInput(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

// Main runs the command that the process was given, and returns its exit code.
func Main(builtins Builtins) int {
	watchHeap()
	if len(os.Args) == 3 && os.Args[1] == host.ServeCommand && builtins[os.Args[2]] != nil {
		plugin.Serve(plugin.Plugin{Version: version(), Components: builtins[os.Args[2]]()})
		return exitDone
	}
	if len(os.Args) == 2 && os.Args[1] == host.ServeCommand {
		if json.NewEncoder(os.Stdout).Encode(builtins.catalogue()) != nil {
			return exitFailed
		}
		return exitDone
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	a := &app{builtins: builtins, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv}
	root := a.root()
	command, _, _ := root.Find(os.Args[1:]) // For an unknown command this is the root.
	name := command.Name()
	// The command has a goroutine of its own, so that a signal ends the process whatever it waits for.
	ended := make(chan error, 1)
	go func() {
		var err error
		command, err = root.ExecuteContextC(ctx)
		ended <- err
	}()
	select {
	case err := <-ended:
		return a.finish(command, err)
	case first := <-signals:
		cancel()
		return a.awaitInterrupted(name, first, signals, ended)
	}
}

// finish reports how a command ended, and returns its exit code.
func (a *app) finish(command *cobra.Command, err error) int {
	switch {
	case err == nil:
		return exitDone
	case !a.parsed:
		a.complain(fmt.Sprintf("%v\nSee %s --help", err, command.CommandPath()))
		return exitBadInput
	}
	a.complain(err.Error())
	return exitCode(err)
}

// exitCode is that of the gravest of the errors.
func exitCode(err error) int {
	switch {
	case errors.As(err, new(*spec.Error)) || errors.As(err, new(*result.FolderError)) || errors.As(err, new(inputError)) || errors.As(err, new(*classify.ModelError)):
		return exitBadInput
	case errors.As(err, new(runsError)) || errors.Is(err, cluster.ErrCancelled):
		return exitFailed
	case errors.As(err, new(*runner.BudgetError)):
		return exitBudget
	case errors.As(err, new(thresholdError)):
		return exitThreshold
	}
	return exitFailed
}

// complain prints a message, which may quote users' or models' text.
func (a *app) complain(message string) {
	for line := range strings.SplitSeq(message, "\n") {
		_, _ = fmt.Fprintln(a.stderr, report.Plain(line))
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "langkern",
		Short: "Build explainable text classifiers with no labelled data and no GPU",
		Long: `langkern does Support Vector Generation: a language model writes examples, and a kernel
machine keeps those near the boundary. Begin with: langkern run quickstart
For a task of your own: langkern init`,
		Version:          version(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.parsed = true },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.AddCommand(a.initCommand(), a.predictCommand(), a.supportCommand(), a.refitCommand(), a.serveCommand(),
		a.runCommand(), a.validateCommand(), a.reportCommand(), a.compareCommand(), a.mergeCommand(), a.workerCommand(), a.cancelCommand(), a.schemaCommand(),
		a.fitCommand(), a.embedCommand(), a.generateCommand(), a.scoreCommand(), a.cacheCommand(), a.pluginsCommand(), &cobra.Command{
			Use: "version", Short: "Print the version", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error {
				_, err := fmt.Fprintf(a.stdout, "langkern %s (%s, %s/%s, %s kernels)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, numeric.InstructionSet())
				return err
			},
		})
	return root
}

// version is the module's version, which Go derives from the tag or commit that was built.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "development"
}

// withRunner starts the host and the progress display, and ends both when work returns.
func (a *app) withRunner(ctx context.Context, work func(*runner.Runner) error) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	config := host.Config{Executable: executable, Builtins: a.builtins.catalogue(), Getenv: a.getenv, Replay: a.caching == cacheReplay}
	if a.caching == cacheOn || config.Replay {
		config.Cache = cache.New(a.getenv)
		defer func() { _ = config.Cache.Close() }()
	}
	h, err := host.Start(ctx, config)
	if err != nil {
		return err
	}
	defer a.shutdown.onAbandon(h.Close)()
	display := newDisplay(a.stderr, a.getenv)
	defer display.close()
	progress := func(p runner.Progress) {
		// Downloads and checks come before the runs, so they leave nothing to save.
		if !p.Bytes && p.Stage != "checking the variants" {
			a.shutdown.saving.Store(true)
		}
		display.update(p)
	}
	return work(&runner.Runner{Host: h, Version: version(), Getenv: a.getenv, Progress: progress})
}
