// Package cli owns langkern's commands, its progress display and its exit codes.
//
// Read cli.go first, which lists the commands, and then a short command such as merge.go. Each command is in a file
// of its name, and has three parts: a struct that holds its flags, a constructor that declares them to cobra, and a
// run method that does the work. A command returns an error, and exit.go turns that into a message and an exit code.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/host"
)

// app is what every command gets from the process.
type app struct {
	builtins Builtins
	stdin    io.Reader
	stdout   io.Writer
	stderr   io.Writer
	getenv   func(string) string

	// cacheMode is the value of --cache. It is empty for a command that has no such flag.
	cacheMode string
	// parsed is set once cobra has accepted the flags and arguments. Any earlier error is a usage error.
	parsed   bool
	shutdown shutdown
}

// Main runs the command that the process was given, and returns its exit code.
func Main(builtins Builtins) int {
	watchHeap()

	// The executable starts itself again to serve each built-in plugin, or to list them.
	args := os.Args[1:]
	if len(args) == 2 && args[0] == host.ServeCommand && builtins[args[1]] != nil {
		return builtins.serve(args[1])
	}
	if len(args) == 1 && args[0] == host.ServeCommand {
		return builtins.printCatalogue()
	}

	a := &app{
		builtins: builtins,
		stdin:    os.Stdin,
		stdout:   os.Stdout,
		stderr:   os.Stderr,
		getenv:   os.Getenv,
	}
	return a.execute(args)
}

// execute runs a command until it returns or a signal arrives, and returns the exit code.
func (a *app) execute(args []string) int {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	root := newRootCommand(a)
	command, _, _ := root.Find(args) // For an unknown command this is the root.
	name := command.Name()

	// The command has a goroutine of its own, so that a signal can end the process even while the command is blocked.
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

func newRootCommand(a *app) *cobra.Command {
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
	root.AddCommand(
		// These write, check and run a spec.
		newInitCommand(a),
		newSchemaCommand(a),
		newValidateCommand(a),
		newRunCommand(a),

		// These use a saved model.
		newPredictCommand(a),
		newEvalCommand(a),
		newReviewCommand(a),
		newSupportCommand(a),
		newRefitCommand(a),
		newServeCommand(a),

		// These work on result folders alone. They start no plugin, and read no data set.
		newReportCommand(a),
		newCompareCommand(a),
		newMistakesCommand(a),
		newExportCommand(a),
		newMergeCommand(a),

		// These need a Temporal server.
		newWorkerCommand(a),
		newCancelCommand(a),

		// These try one part of the method by itself.
		newFitCommand(a),
		newEmbedCommand(a),
		newGenerateCommand(a),
		newScoreCommand(a),

		// These look after the installation.
		newCacheCommand(a),
		newPluginsCommand(a),
		newVersionCommand(a),
	)
	return root
}
