package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/conformance"
	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
)

func (a *app) pluginsCommand() *cobra.Command {
	var sets []string
	var kind string
	root := &cobra.Command{Use: "plugins", Short: "List and check plugins", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	check := &cobra.Command{
		Use:     "check NAME",
		Short:   "Check that a component, or all of a plugin's, keep the protocol's promises",
		Example: "  langkern plugins check power --set power=3\n  langkern plugins check power --set 'command=[python3, power.py]'",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withRunner(cmd.Context(), func(r *runner.Runner) error { return a.checkPlugin(cmd.Context(), r, args[0], plugin.Kind(kind), sets) })
		},
	}
	check.Flags().StringArrayVar(&sets, "set", nil, "set an option as `KEY=VALUE`; may be repeated")
	check.Flags().StringVar(&kind, "kind", "", "check only the model, embedder, proposer, kernel or solver of that name")
	root.AddCommand(check, &cobra.Command{
		Use: "list [NAME]", Short: "List the components on offer, with their options", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withRunner(cmd.Context(), func(r *runner.Runner) error { return a.listPlugins(r.Host.List(cmd.Context()), strings.Join(args, "")) })
		},
	})
	return root
}

func (a *app) listPlugins(listings []host.Listing, only string) error {
	table, found := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0), false
	line := func(cells ...string) {
		for i := range cells {
			cells[i] = report.Plain(cells[i])
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	for _, l := range listings {
		components := slices.DeleteFunc(slices.Clone(l.Components), func(d plugin.Description) bool { return only != "" && only != l.Name && only != d.Name })
		if len(components) == 0 && only != "" && only != l.Name {
			continue
		}
		found = true
		if l.Path == "" {
			line(l.Name + ", built in")
		} else if line(l.Name + " " + l.Version + ", " + l.Path); l.Err != nil {
			line("  " + l.Err.Error())
		}
		for _, d := range components {
			line(fmt.Sprintf("  %s %s: %s", d.Kind, d.Name, d.Summary))
			var schema struct {
				Properties map[string]struct {
					Default     json.RawMessage
					Description string
					Enum        []any
				}
			}
			_ = json.Unmarshal(d.Schema, &schema) // what it cannot show, validate still checks
			for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
				p := schema.Properties[name]
				if len(p.Enum) > 0 {
					p.Description = strings.TrimSpace(fmt.Sprint(p.Enum, " ", p.Description))
				}
				line("      "+name, fmt.Sprintf("%.40s", string(p.Default)), p.Description)
			}
		}
		line()
	}
	if !found {
		return badInput("no plugin or component is named %q", only)
	}
	return table.Flush()
}

// slots say where a spec has a component of each kind.
var slots = []struct {
	kind plugin.Kind
	key  string
}{
	{plugin.KindModel, "models.checked"}, {plugin.KindEmbedder, spec.FeatureKey(0)}, {plugin.KindProposer, "proposer"},
	{plugin.KindKernel, "kernel"}, {plugin.KindSolver, "solver"},
}

func (a *app) checkPlugin(ctx context.Context, r *runner.Runner, name string, kind plugin.Kind, sets []string) error {
	// A plugin's name stands for all its components, unless one has that name itself.
	wanted := map[plugin.Kind][]string{}
	for _, slot := range slots {
		wanted[slot.kind] = []string{name}
	}
	for _, l := range r.Host.List(ctx) {
		if l.Name == name && l.Err != nil {
			return l.Err
		}
		if l.Name == name && !slices.ContainsFunc(l.Components, func(d plugin.Description) bool { return d.Name == name }) {
			clear(wanted)
			for _, d := range l.Components {
				wanted[d.Kind] = append(wanted[d.Kind], d.Name)
			}
		}
	}
	var errs []error
	for _, slot := range slots {
		for _, component := range wanted[slot.kind] {
			if kind != "" && kind != slot.kind {
				continue
			}
			if err := a.checkComponent(ctx, r, slot.kind, slot.key, component, sets); !errors.Is(err, errNoSuchComponent) {
				errs = append(errs, err)
			}
		}
	}
	if len(errs) == 0 {
		return badInput("no plugin or component is named %q; see langkern plugins list", name)
	}
	return errors.Join(errs...)
}

var errNoSuchComponent = errors.New("no such component")

func (a *app) checkComponent(ctx context.Context, r *runner.Runner, kind plugin.Kind, key, name string, sets []string) error {
	quoted, _ := json.Marshal(name) // a string always encodes
	document, err := spec.Alone(key, append(slices.Clip(sets), "plugin="+string(quoted)))
	if err != nil {
		return err
	}
	task, err := document.PluginTask()
	if err != nil {
		return err
	}
	models := map[string]host.Choice{}
	var choice host.Choice
	err = document.Spec.EachComponent(func(at string, _ plugin.Kind, c *spec.Component) (err error) {
		if model, ok := strings.CutPrefix(at, "models."); ok {
			models[model] = c.Choice()
		}
		if at == key {
			err = document.CheckOptions(key, kind, c, r.Describer(ctx))
			choice = c.Choice()
		}
		return err
	})
	if fault, ok := errors.AsType[*spec.Error](err); ok && fault.Key == key+".plugin" {
		return errNoSuchComponent
	} else if ok {
		return badInput("%s %s: %s: %s", kind, name, strings.TrimPrefix(fault.Key, key+"."), fault.Message)
	} else if err != nil {
		return err
	}

	session := r.Host.Session(host.Setting{Task: task, Models: models, Log: zerolog.Nop(), Progress: r.Downloading})
	defer session.Close(ctx)
	broken := 0
	for _, result := range conformance.Check(ctx, kind, func(ctx context.Context, state []byte) (conformance.Component, error) {
		return session.Ready(ctx, kind, host.Choice{Plugin: choice.Plugin, Options: choice.Options, State: state})
	}) {
		outcome := fmt.Sprintf("ok    %s %s: %s", kind, name, result.Promise)
		if result.Err != nil {
			broken, outcome = broken+1, fmt.Sprintf("WRONG %s %s: %s: %v", kind, name, result.Promise, result.Err)
		}
		_, _ = fmt.Fprintln(a.stdout, report.Plain(outcome))
	}
	if broken > 0 {
		return fmt.Errorf("%s %s failed %d of its checks", kind, name, broken)
	}
	return nil
}
