package cli

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/contract"
)

// scoreCommand is langkern score.
type scoreCommand struct {
	*app
	model       modelFlags
	template    promptFlags
	prompt      string
	temperature float64
}

// scoreOutput is what score prints for each line.
type scoreOutput struct {
	Text     string    `json:"text"`
	LogProb  float64   `json:"log_prob"`
	LogProbs []float64 `json:"log_probs"`
	Tokens   int       `json:"tokens"`
}

func newScoreCommand(a *app) *cobra.Command {
	c := &scoreCommand{app: a}
	cmd := &cobra.Command{
		Use:   "score",
		Short: "Print the log-probability of each line of standard input",
		Long: `Print the natural logarithm of the probability of each line of standard input, and of each of its tokens.
A line follows the prompt exactly as it is, so begin it with a space where one belongs.`,
		Example: `  printf ' great\n terrible\n' | langkern score --prompt 'I loved it. The film was'`,
		Args:    cobra.NoArgs,
		RunE:    c.run,
	}
	c.model.addTo(cmd)
	c.template.addTo(cmd)
	a.addCacheFlag(cmd, cacheOff)
	cmd.Flags().StringVar(&c.prompt, "prompt", "", "what comes before each line")
	cmd.Flags().Float64Var(&c.temperature, "temperature", 1, "divide the logits by this")
	return cmd
}

func (c *scoreCommand) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	if c.temperature < 0 || math.IsNaN(c.temperature) {
		return badInput("--temperature must be at least 0")
	}
	if c.temperature == 0 {
		c.temperature = 1 // Logits cannot be divided by 0, so they are left as they are.
	}
	return c.withModel(ctx, contract.KindModel, c.model, func(model *host.Component) error {
		return mapLines(ctx, c.stdin, c.stdout, func(lines []string) ([]scoreOutput, error) {
			return c.score(ctx, model, lines)
		})
	})
}

func (c *scoreCommand) score(ctx context.Context, model *host.Component, lines []string) ([]scoreOutput, error) {
	prompt := c.template.prompt(c.prompt)
	requests := make([]contract.Continuation, len(lines))
	for i, line := range lines {
		requests[i] = contract.Continuation{Prompt: prompt, Text: line, Temperature: c.temperature}
	}
	scores, err := model.AsModel().Score(ctx, requests)
	if err != nil {
		return nil, err
	}

	outputs := make([]scoreOutput, len(scores))
	for i, score := range scores {
		outputs[i] = scoreOutput{
			Text:     lines[i],
			LogProb:  score.LogProb().Sum,
			LogProbs: append([]float64{}, score.LogProbs...), // An empty line prints [], and not null.
			Tokens:   len(score.LogProbs),
		}
	}
	return outputs, nil
}
