package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/conformance"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
)

// specSlot is the key under which a spec has a component of one kind.
type specSlot struct {
	kind contract.Kind
	key  string
}

// specSlots say where a component goes in the small spec that is made to check it.
var specSlots = []specSlot{
	{contract.KindModel, "models.checked"},
	{contract.KindEmbedder, spec.FeatureKey(0)},
	{contract.KindProposer, "proposer"},
	{contract.KindJudge, "judge"},
	{contract.KindKernel, "kernel"},
	{contract.KindSolver, "solver"},
}

var errNoSuchComponent = errors.New("no such component")

// pluginsCheckCommand is langkern plugins check.
type pluginsCheckCommand struct {
	*app
	overrides []string
	kind      string
}

func newPluginsCheckCommand(a *app) *cobra.Command {
	c := &pluginsCheckCommand{app: a}
	cmd := &cobra.Command{
		Use:   "check NAME",
		Short: "Check that a component, or all of a plugin's, keep the protocol's promises",
		Example: `  langkern plugins check power --set power=3
  langkern plugins check power --set 'command=[python3, power.py]'`,
		Args: cobra.ExactArgs(1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.overrides, "set", nil, "set an option as `KEY=VALUE`; may be repeated")
	flags.StringVar(&c.kind, "kind", "",
		"check only the model, embedder, proposer, judge, kernel or solver of that name")
	return cmd
}

func (c *pluginsCheckCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	name := args[0]
	return c.withRunner(ctx, func(r *runner.Runner) error {
		candidates, err := candidateComponents(r.Host.List(ctx), name)
		if err != nil {
			return err
		}

		// results has an entry for each component that exists, which is nil if it passed.
		var results []error
		for _, slot := range specSlots {
			if c.kind != "" && contract.Kind(c.kind) != slot.kind {
				continue
			}
			for _, candidate := range candidates[slot.kind] {
				err := c.checkComponent(ctx, r, slot, candidate)
				if !errors.Is(err, errNoSuchComponent) {
					results = append(results, err)
				}
			}
		}
		if len(results) == 0 {
			return badInput("no plugin or component is named %q; see langkern plugins list", name)
		}
		return errors.Join(results...)
	})
}

// candidateComponents returns the names to try for each kind. A plugin's name stands for all its components, unless
// one of them has that name itself. Any other name is tried as every kind, since a plugin that is given as a command
// is in no listing.
func candidateComponents(listings []host.Listing, name string) (map[contract.Kind][]string, error) {
	candidates := map[contract.Kind][]string{}
	for _, slot := range specSlots {
		candidates[slot.kind] = []string{name}
	}
	for _, listing := range listings {
		if listing.Name != name {
			continue
		}
		if listing.Err != nil {
			return nil, listing.Err
		}
		if len(componentsNamed(listing, name)) == 0 {
			clear(candidates)
			for _, description := range listing.Components {
				candidates[description.Kind] = append(candidates[description.Kind], description.Name)
			}
		}
	}
	return candidates, nil
}

// checkComponent runs the conformance checks on one component, and prints their results. It returns
// errNoSuchComponent if no plugin has a component of that kind and name.
func (c *pluginsCheckCommand) checkComponent(ctx context.Context, r *runner.Runner, slot specSlot, name string) error {
	choice, config, err := c.configure(ctx, r, slot, name)
	if err != nil {
		return err
	}
	session := r.Host.Session(config)
	defer session.Close(ctx)
	open := func(ctx context.Context, state []byte) (any, error) {
		withState := component.Choice{Plugin: choice.Plugin, Options: choice.Options, State: state}
		opened, err := session.OpenAndLoad(ctx, slot.kind, withState)
		if err != nil {
			return nil, err
		}
		return opened.AsKind(), nil
	}

	failed := 0
	for _, result := range conformance.Check(ctx, slot.kind, open) {
		line := fmt.Sprintf("ok    %s %s: %s", slot.kind, name, result.Promise)
		if result.Err != nil {
			failed++
			line = fmt.Sprintf("WRONG %s %s: %s: %v", slot.kind, name, result.Promise, result.Err)
		}
		_, _ = fmt.Fprintln(c.stdout, report.Printable(line))
	}
	if failed > 0 {
		return fmt.Errorf("%s %s failed %d of its checks", slot.kind, name, failed)
	}
	return nil
}

// configure makes a small spec around the component, and checks the component's options. It returns the component with
// those options, and the configuration of its session, which has the task and the models that it may call.
func (c *pluginsCheckCommand) configure(
	ctx context.Context, r *runner.Runner, slot specSlot, name string,
) (choice component.Choice, config host.SessionConfig, err error) {
	overrides := append(slices.Clone(c.overrides), stringOverride("plugin", name))
	document, err := spec.LoadComponent(slot.key, overrides)
	if err != nil {
		return choice, config, err
	}
	task, err := document.PluginTask()
	if err != nil {
		return choice, config, err
	}

	models := map[string]component.Choice{}
	err = document.Spec.EachComponent(func(key string, _ contract.Kind, entry *spec.Component) error {
		if model, isModel := strings.CutPrefix(key, "models."); isModel {
			models[model] = entry.Choice()
		}
		if key != slot.key {
			return nil
		}
		if err := document.CheckOptions(key, slot.kind, entry, r.Describer(ctx)); err != nil {
			return err
		}
		choice = entry.Choice()
		return nil
	})
	if err != nil {
		return choice, config, explainOptionError(err, slot, name)
	}
	return choice, host.SessionConfig{Task: task, Models: models, Log: zerolog.Nop(), Progress: r.Downloading}, nil
}

// explainOptionError rewords an error in the small spec, which the user never sees, as one in the component's options.
func explainOptionError(err error, slot specSlot, name string) error {
	specErr, inSpec := errors.AsType[*spec.Error](err)
	if !inSpec {
		return err
	}
	if specErr.Key == slot.key+".plugin" {
		return errNoSuchComponent
	}
	option := strings.TrimPrefix(specErr.Key, slot.key+".")
	return badInput("%s %s: %s: %s", slot.kind, name, option, specErr.Message)
}
