package cli

// This file has what embed, generate and score share. Each of them loads one model, with no spec.

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
)

// modelFlags choose one language model or embedder. What they leave open is as in the default stack.
type modelFlags struct {
	name      string
	overrides []string
}

func (f *modelFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "model", "",
		"the model's `NAME` on huggingface.co, or its folder (default: that of stacks/local)")
	cmd.Flags().StringArrayVar(&f.overrides, "set", nil,
		"set an option of the plugin as `KEY=VALUE`, or the plugin itself as plugin=NAME")
}

// stringOverride returns KEY="VALUE", for --set. The quotes keep a value such as 123 or [a] from being read as YAML.
func stringOverride(key, value string) string {
	quoted, _ := json.Marshal(value) // A string always encodes.
	return key + "=" + string(quoted)
}

// withModel loads a language model or an embedder, and hands it to work.
func (a *app) withModel(
	ctx context.Context, kind contract.Kind, flags modelFlags, work func(*host.Component) error,
) error {
	key := "models.writer"
	if kind == contract.KindEmbedder {
		key = spec.FeatureKey(0)
	}
	overrides := flags.overrides
	if flags.name != "" {
		overrides = append(overrides, stringOverride("model", flags.name))
	}
	document, err := spec.LoadComponent(key, overrides)
	if err != nil {
		return err
	}
	entry := document.Spec.Models["writer"]
	if kind == contract.KindEmbedder {
		entry = document.Spec.Features[0].Embedder
	}

	err = a.withRunner(ctx, func(r *runner.Runner) error {
		if err := document.CheckOptions(key, kind, &entry, r.Describer(ctx)); err != nil {
			return err
		}
		session := r.Host.Session(host.SessionConfig{Log: zerolog.Nop(), Progress: r.Downloading})
		defer session.Close(ctx)
		model, err := session.OpenAndLoad(ctx, kind, entry.Choice())
		if err != nil {
			return document.LocateError(key, err)
		}
		return work(model)
	})

	// The user wrote no spec, so the error names only the option, and not its place in one.
	if specErr, inSpec := errors.AsType[*spec.Error](err); inSpec {
		return badInput("%s: %s", strings.TrimPrefix(specErr.Key, key+"."), specErr.Message)
	}
	return err
}

// promptFlags say how a text becomes a prompt.
type promptFlags struct {
	chat   bool
	system string
	start  string
}

func (f *promptFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.chat, "chat", false, "send the prompt as a user's message, instead of continuing it")
	cmd.Flags().StringVar(&f.system, "system", "", "the system message; implies --chat")
	cmd.Flags().StringVar(&f.start, "start", "", "how the reply begins")
}

func (f promptFlags) prompt(text string) contract.Prompt {
	if f.chat || f.system != "" {
		return contract.Prompt{System: f.system, User: text, Start: f.start}
	}
	return contract.Prompt{Start: text + f.start}
}
