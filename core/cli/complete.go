package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
)

// offer completes a flag from a list.
func offer(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func completeFolder(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// completeSpec offers built-in experiments beside YAML files and folders.
func completeSpec(_ *cobra.Command, args []string, typed string) (out []string, directive cobra.ShellCompDirective) {
	if directive = cobra.ShellCompDirectiveNoFileComp; len(args) > 0 {
		return nil, directive
	}
	all := spec.Experiments()
	dir, _ := filepath.Split(typed)
	entries, _ := os.ReadDir(filepath.Clean(dir))
	for _, e := range entries {
		if extension := filepath.Ext(e.Name()); e.IsDir() && e.Name()[0] != '.' {
			all = append(all, dir+e.Name()+"/")
		} else if extension == ".yaml" || extension == ".yml" {
			all = append(all, dir+e.Name())
		}
	}
	if out = beginning(all, typed); len(out) == 1 && strings.HasSuffix(out[0], "/") {
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	return out, directive
}

// completeSet offers keys, and then the values of one that has a list of them.
func completeSet(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	keys := spec.Keys()
	var all []string
	if key, _, valued := strings.Cut(typed, "="); valued {
		for _, value := range keys[key] {
			all = append(all, key+"="+value)
		}
		return beginning(all, typed), cobra.ShellCompDirectiveNoFileComp
	}
	for key := range keys {
		all = append(all, key+"=")
	}
	return beginning(all, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func beginning(all []string, typed string) (out []string) {
	for _, one := range all {
		if strings.HasPrefix(one, typed) {
			out = append(out, one)
		}
	}
	return out
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print a JSON Schema of specs, for editors",
		Long:    "Print a JSON Schema of specs, with the options of every plugin that can be found. Editors that use\nyaml-language-server take it from a spec's first line:\n  # yaml-language-server: $schema=langkern.schema.json",
		Example: "  langkern schema > langkern.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withRunner(cmd.Context(), func(r *runner.Runner) error {
				var components []plugin.Description
				for _, l := range r.Host.List(cmd.Context()) {
					components = append(components, l.Components...)
				}
				schema, err := spec.EditorSchema(components)
				if err != nil {
					return err
				}
				e := json.NewEncoder(a.stdout)
				e.SetIndent("", "  ")
				return e.Encode(schema)
			})
		},
	}
}
