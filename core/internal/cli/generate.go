package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

// generateCommand is langkern generate.
type generateCommand struct {
	*app
	model    modelFlags
	template promptFlags
	sampling contract.Sampling
	seed     uint64

	// linesDone counts the lines of earlier batches. Each line's seed comes from its position in the whole input, so
	// the replies do not depend on how the lines fall into batches.
	linesDone int
}

// generateOutput is what generate prints for each line.
type generateOutput struct {
	Prompt string          `json:"prompt"`
	Text   string          `json:"text"`
	Finish contract.Finish `json:"finish"`
	Tokens int             `json:"tokens"`
}

func newGenerateCommand(a *app) *cobra.Command {
	c := &generateCommand{app: a}
	cmd := &cobra.Command{
		Use:     "generate",
		Short:   "Print a continuation of each line of standard input",
		Long:    "Print a continuation of each line of standard input. Repeat a line to get several.",
		Example: `  echo 'Write one sentence of a film review.' | langkern generate --chat --start '"' --stop '"'`,
		Args:    cobra.NoArgs,
		RunE:    c.run,
	}
	c.model.addTo(cmd)
	c.template.addTo(cmd)
	a.addCacheFlag(cmd, cacheOff)
	flags := cmd.Flags()
	flags.IntVar(&c.sampling.MaxTokens, "max-tokens", 64, "the longest reply")
	flags.Float64Var(&c.sampling.Temperature, "temperature", 1, "0 takes the likeliest token")
	flags.IntVar(&c.sampling.TopK, "top-k", 0, "draw from this many likeliest tokens (default all)")
	flags.Float64Var(&c.sampling.TopP, "top-p", 0,
		"draw from the likeliest tokens that hold this much probability (default all)")
	flags.StringArrayVar(&c.sampling.Stop, "stop", nil, "end a reply before this `TEXT`; may be repeated")
	flags.Uint64Var(&c.seed, "seed", 1, "the same seed and input give the same replies")
	return cmd
}

func (c *generateCommand) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	if !isValidSampling(c.sampling) {
		return badInput(
			"--max-tokens must be at least 1, --temperature and --top-k at least 0, and --top-p from 0 to 1")
	}
	return c.withModel(ctx, contract.KindModel, c.model, func(model *host.Component) error {
		return mapLines(ctx, c.stdin, c.stdout, func(lines []string) ([]generateOutput, error) {
			return c.generate(ctx, model, lines)
		})
	})
}

// isValidSampling reports whether every setting is in its range. NaN is in none.
func isValidSampling(s contract.Sampling) bool {
	return s.MaxTokens >= 1 && s.Temperature >= 0 && s.TopK >= 0 && s.TopP >= 0 && s.TopP <= 1
}

func (c *generateCommand) generate(
	ctx context.Context, model *host.Component, lines []string,
) ([]generateOutput, error) {
	requests := make([]contract.Generation, len(lines))
	for i, line := range lines {
		requests[i] = contract.Generation{
			Prompt:   c.template.prompt(line),
			Sampling: c.sampling,
			Seed:     random.Seed(c.seed, "line", c.linesDone+i),
		}
	}
	c.linesDone += len(lines)
	replies, err := model.AsModel().Generate(ctx, requests)
	if err != nil {
		return nil, err
	}

	outputs := make([]generateOutput, len(replies))
	for i, reply := range replies {
		outputs[i] = generateOutput{
			Prompt: lines[i],
			Text:   reply.Text,
			Finish: reply.Finish,
			Tokens: reply.OutputTokens,
		}
	}
	return outputs, nil
}
