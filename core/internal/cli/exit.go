package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/cluster"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// Users' scripts rely on these exit codes.
const (
	exitDone        = 0
	exitFailed      = 1
	exitBadInput    = 2
	exitThreshold   = 3
	exitBudget      = 4
	exitInterrupted = 130
)

// inputError is a mistake in a flag, or in a command's input.
type inputError struct{ error }

// runsError says that some runs failed, were stopped or are missing.
type runsError struct{ error }

// thresholdError says that some of a sweep's thresholds were missed, or that a score has dropped.
type thresholdError struct{ error }

// badInput formats an [inputError].
func badInput(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

// finish prints the error that a command returned, if any, and returns the exit code.
func (a *app) finish(command *cobra.Command, err error) int {
	if err == nil {
		return exitDone
	}
	if !a.parsed {
		a.printErrf("%v\nSee %s --help", err, command.CommandPath())
		return exitBadInput
	}
	a.printErr(err.Error())
	return exitCode(err)
}

// exitCode returns the code for an error. If the error joins several, the first case that matches any of them wins.
func exitCode(err error) int {
	switch {
	case errors.As(err, new(inputError)),
		errors.As(err, new(*spec.Error)),
		errors.As(err, new(*store.FolderError)),
		errors.As(err, new(*classify.ModelError)):
		return exitBadInput
	case errors.As(err, new(runsError)), errors.Is(err, cluster.ErrCancelled):
		return exitFailed
	case errors.As(err, new(*runner.BudgetError)):
		return exitBudget
	case errors.As(err, new(thresholdError)):
		return exitThreshold
	}
	return exitFailed
}
