package cli

// This file has the shell completions.

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/spec"
)

// completeFlagFrom has the shell complete a flag's value from a list.
func completeFlagFrom(cmd *cobra.Command, flag string, values []string) {
	complete := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // This fails only for a flag that does not exist.
}

// completeFlagAsFolder has the shell complete a flag's value with the names of folders.
func completeFlagAsFolder(cmd *cobra.Command, flag string) {
	_ = cmd.MarkFlagDirname(flag) // This fails only for a flag that does not exist.
}

// completeFolder completes an argument with the names of folders.
func completeFolder(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// completeSpec completes SPEC with the built-in experiments, YAML files and folders.
func completeSpec(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	directive := cobra.ShellCompDirectiveNoFileComp
	if len(args) > 0 {
		return nil, directive
	}

	candidates := spec.Experiments()
	dir, _ := filepath.Split(typed)
	entries, _ := os.ReadDir(filepath.Clean(dir)) // A folder that cannot be read has nothing to offer.
	for _, entry := range entries {
		name := entry.Name()
		extension := filepath.Ext(name)
		if entry.IsDir() && !strings.HasPrefix(name, ".") {
			candidates = append(candidates, dir+name+"/")
		} else if extension == ".yaml" || extension == ".yml" {
			candidates = append(candidates, dir+name)
		}
	}

	matches := withPrefix(candidates, typed)
	if len(matches) == 1 && strings.HasSuffix(matches[0], "/") {
		directive |= cobra.ShellCompDirectiveNoSpace // The user will type a name inside the folder next.
	}
	return matches, directive
}

// completeSet completes the value of --set: first a key, and after the equals sign that key's values, if it has a list.
func completeSet(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	valuesByKey := spec.Keys()
	var candidates []string
	if key, _, hasKey := strings.Cut(typed, "="); hasKey {
		for _, value := range valuesByKey[key] {
			candidates = append(candidates, key+"="+value)
		}
		return withPrefix(candidates, typed), cobra.ShellCompDirectiveNoFileComp
	}

	for key := range valuesByKey {
		candidates = append(candidates, key+"=")
	}
	return withPrefix(candidates, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func withPrefix(candidates []string, prefix string) []string {
	var matches []string
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate, prefix) {
			matches = append(matches, candidate)
		}
	}
	return matches
}
