package cli

// This file has the arguments and flags that several commands share.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/spec"
)

// maxJobs is the largest value of --jobs.
const maxJobs = 256

// addSpecArgument gives a command its SPEC argument, and --set to override keys of that spec.
func addSpecArgument(cmd *cobra.Command, overrides *[]string) {
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one SPEC: a YAML file, or one of %s", strings.Join(spec.Experiments(), ", "))
		}
		return nil
	}
	cmd.ValidArgsFunction = completeSpec
	cmd.Flags().StringArrayVar(overrides, "set", nil,
		"set `KEY=VALUE` over the spec, such as chain.steps=20; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("set", completeSet) // This fails only for a flag that does not exist.
}

func addJobsFlag(cmd *cobra.Command, jobs *int) {
	cmd.Flags().IntVar(jobs, "jobs", 1, "do `N` runs side by side")
}

func addForceFlag(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, "force", false, "replace what is there, even if you wrote or edited it")
}

func addTrustFlag(cmd *cobra.Command, trusted *bool) {
	cmd.Flags().BoolVar(trusted, "trust", false,
		"let it start its commands and call its services, and remember those on this machine")
}

// checkChoice returns an error that lists the choices, unless a flag's value is one of them.
func checkChoice(flag, value string, choices []string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return badInput("unknown --%s %q; %s", flag, value, spec.Choices(value, choices))
}
