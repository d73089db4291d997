package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/random"
)

// modelFlags choose one model. What they leave open is as in the default stack.
type modelFlags struct {
	model string
	sets  []string
}

func (f *modelFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.model, "model", "", "the model's `NAME` on huggingface.co, or its folder (default: that of stacks/local)")
	cmd.Flags().StringArrayVar(&f.sets, "set", nil, "set an option of the plugin as `KEY=VALUE`, or the plugin itself as plugin=NAME")
}

// withModel loads a model or an embedder, and prints what answer makes of each batch of input lines.
func withModel[T any](ctx context.Context, a *app, kind plugin.Kind, flags modelFlags, answer func(c *host.Component, lines []string) ([]T, error)) error {
	key, sets := "models.writer", flags.sets
	if kind == plugin.KindEmbedder {
		key = spec.FeatureKey(0)
	}
	if flags.model != "" {
		quoted, _ := json.Marshal(flags.model) // a string always encodes
		sets = append(sets, "model="+string(quoted))
	}
	document, err := spec.Alone(key, sets)
	if err != nil {
		return err
	}
	err = a.withRunner(ctx, func(r *runner.Runner) error {
		choice := document.Spec.Models["writer"]
		if kind == plugin.KindEmbedder {
			choice = document.Spec.Features[0].Embedder
		}
		if err := document.CheckOptions(key, kind, &choice, r.Describer(ctx)); err != nil {
			return err
		}
		session := r.Host.Session(host.Setting{Log: zerolog.Nop(), Progress: r.Downloading})
		defer session.Close(ctx)
		component, err := session.Ready(ctx, kind, choice.Choice())
		if err != nil {
			return document.Blame(key, err)
		}
		return answerLines(ctx, a.stdin, a.stdout, func(lines []string) ([]T, error) { return answer(component, lines) })
	})
	// The user wrote no spec, so the place in one would only confuse.
	if fault, ok := errors.AsType[*spec.Error](err); ok {
		return badInput("%s: %s", strings.TrimPrefix(fault.Key, key+"."), fault.Message)
	}
	return err
}

func (a *app) embedCommand() *cobra.Command {
	type output struct {
		Vector     []float32 `json:"vector"`
		Tokens     int       `json:"tokens"`
		Truncated  bool      `json:"truncated"`
		Unreadable bool      `json:"unreadable,omitempty"`
	}
	var flags modelFlags
	cmd := &cobra.Command{
		Use:     "embed",
		Short:   "Print a vector for each line of standard input",
		Example: "  echo 'A fine film.' | langkern embed --model intfloat/e5-small-v2",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withModel(cmd.Context(), a, plugin.KindEmbedder, flags, func(c *host.Component, lines []string) ([]output, error) {
				items := make([]plugin.Item, len(lines))
				for i, line := range lines {
					items[i].Text = line
				}
				embeddings, err := c.Embed(cmd.Context(), items)
				out := make([]output, len(embeddings))
				for i, e := range embeddings {
					out[i] = output(e)
				}
				return out, err
			})
		},
	}
	flags.register(cmd)
	a.cacheFlag(cmd, cacheOff)
	return cmd
}

// promptFlags say how a text becomes a prompt.
type promptFlags struct {
	chat          bool
	system, start string
}

func (f *promptFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.chat, "chat", false, "send the prompt as a user's message, instead of continuing it")
	cmd.Flags().StringVar(&f.system, "system", "", "the system message; implies --chat")
	cmd.Flags().StringVar(&f.start, "start", "", "how the reply begins")
}

func (f promptFlags) prompt(text string) plugin.Prompt {
	if f.chat || f.system != "" {
		return plugin.Prompt{System: f.system, User: text, Start: f.start}
	}
	return plugin.Prompt{Start: text + f.start}
}

func (a *app) generateCommand() *cobra.Command {
	type output struct {
		Prompt string        `json:"prompt"`
		Text   string        `json:"text"`
		Finish plugin.Finish `json:"finish"`
		Tokens int           `json:"tokens"`
	}
	var flags modelFlags
	var form promptFlags
	var sampling plugin.Sampling
	var seed uint64
	cmd := &cobra.Command{
		Use:     "generate",
		Short:   "Print a continuation of each line of standard input",
		Long:    "Print a continuation of each line of standard input. Repeat a line to get several.",
		Example: `  echo 'Write one sentence of a film review.' | langkern generate --chat --start '"' --stop '"'`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if s := sampling; s.MaxTokens < 1 || !(s.Temperature >= 0) || s.TopK < 0 || !(s.TopP >= 0 && s.TopP <= 1) {
				return badInput("--max-tokens must be at least 1, --temperature and --top-k at least 0, and --top-p from 0 to 1")
			}
			position := 0
			return withModel(cmd.Context(), a, plugin.KindModel, flags, func(c *host.Component, lines []string) ([]output, error) {
				batch := make([]plugin.Generation, len(lines))
				for i, line := range lines {
					batch[i] = plugin.Generation{Prompt: form.prompt(line), Sampling: sampling, Seed: random.Seed(seed, "line", position+i)}
				}
				position += len(lines)
				replies, err := c.Generate(cmd.Context(), batch)
				out := make([]output, len(replies))
				for i, reply := range replies {
					out[i] = output{Prompt: lines[i], Text: reply.Text, Finish: reply.Finish, Tokens: reply.OutputTokens}
				}
				return out, err
			})
		},
	}
	flags.register(cmd)
	a.cacheFlag(cmd, cacheOff)
	form.register(cmd)
	cmd.Flags().IntVar(&sampling.MaxTokens, "max-tokens", 64, "the longest reply")
	cmd.Flags().Float64Var(&sampling.Temperature, "temperature", 1, "0 takes the likeliest token")
	cmd.Flags().IntVar(&sampling.TopK, "top-k", 0, "draw from this many likeliest tokens (default all)")
	cmd.Flags().Float64Var(&sampling.TopP, "top-p", 0, "draw from the likeliest tokens that hold this much probability (default all)")
	cmd.Flags().StringArrayVar(&sampling.Stop, "stop", nil, "end a reply before this `TEXT`; may be repeated")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "the same seed and input give the same replies")
	return cmd
}

func (a *app) scoreCommand() *cobra.Command {
	type output struct {
		Text     string    `json:"text"`
		LogProb  float64   `json:"log_prob"`
		LogProbs []float64 `json:"log_probs"`
		Tokens   int       `json:"tokens"`
	}
	var flags modelFlags
	var form promptFlags
	var prompt string
	var temperature float64
	cmd := &cobra.Command{
		Use:     "score",
		Short:   "Print the log-probability of each line of standard input",
		Long:    "Print the natural logarithm of the probability of each line of standard input, and of each of its tokens.\nA line follows the prompt exactly as it is, so begin it with a space where one belongs.",
		Example: "  printf ' great\\n terrible\\n' | langkern score --prompt 'I loved it. The film was'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !(temperature >= 0) {
				return badInput("--temperature must be at least 0")
			}
			return withModel(cmd.Context(), a, plugin.KindModel, flags, func(c *host.Component, lines []string) ([]output, error) {
				batch := make([]plugin.Continuation, len(lines))
				for i, line := range lines {
					batch[i] = plugin.Continuation{Prompt: form.prompt(prompt), Text: line, Temperature: cmp.Or(temperature, 1)}
				}
				scores, err := c.Score(cmd.Context(), batch)
				out := make([]output, len(scores))
				for i, s := range scores {
					out[i] = output{Text: lines[i], LogProb: s.LogProb().Sum, LogProbs: append([]float64{}, s.LogProbs...), Tokens: len(s.LogProbs)}
				}
				return out, err
			})
		},
	}
	flags.register(cmd)
	a.cacheFlag(cmd, cacheOff)
	form.register(cmd)
	cmd.Flags().StringVar(&prompt, "prompt", "", "what comes before each line")
	cmd.Flags().Float64Var(&temperature, "temperature", 1, "divide the logits by this")
	return cmd
}
