package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/contract"
)

// embedCommand is langkern embed.
type embedCommand struct {
	*app
	model modelFlags
}

// embedOutput is what embed prints for each line.
type embedOutput struct {
	Vector     []float32 `json:"vector"`
	Tokens     int       `json:"tokens"`
	Truncated  bool      `json:"truncated"`
	Unreadable bool      `json:"unreadable,omitempty"`
}

func newEmbedCommand(a *app) *cobra.Command {
	c := &embedCommand{app: a}
	cmd := &cobra.Command{
		Use:     "embed",
		Short:   "Print a vector for each line of standard input",
		Example: "  echo 'A fine film.' | langkern embed --model intfloat/e5-small-v2",
		Args:    cobra.NoArgs,
		RunE:    c.run,
	}
	c.model.addTo(cmd)
	a.addCacheFlag(cmd, cacheOff)
	return cmd
}

func (c *embedCommand) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	return c.withModel(ctx, contract.KindEmbedder, c.model, func(embedder *host.Component) error {
		return mapLines(ctx, c.stdin, c.stdout, func(lines []string) ([]embedOutput, error) {
			return c.embed(ctx, embedder, lines)
		})
	})
}

func (c *embedCommand) embed(ctx context.Context, embedder *host.Component, lines []string) ([]embedOutput, error) {
	items := make([]contract.Item, len(lines))
	for i, line := range lines {
		items[i].Text = line
	}
	embeddings, err := embedder.AsEmbedder().Embed(ctx, items)
	if err != nil {
		return nil, err
	}

	outputs := make([]embedOutput, len(embeddings))
	for i, embedding := range embeddings {
		outputs[i] = embedOutput(embedding)
	}
	return outputs, nil
}
