package engine

import (
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// Hidden returns the state at each prompt's last token, after the given share of the layers. Only
// at full depth is it normalised, as in transformers' hidden_states. Deeper layers are not computed.
func (d *Decoder) Hidden(ctx context.Context, prompts []plugin.Prompt, depth float64) ([]plugin.Embedding, error) {
	defer d.occupy()()
	layers := max(1, int(math.Round(depth*float64(len(d.layers)))))
	// These tokens stop short of the last layer, so they cannot join those that generation shares.
	tree := prefixTree{limit: d.prefixes.limit}
	out := make([]plugin.Embedding, len(prompts))
	var tips []*token
	for i, held := 0, 0; i < len(prompts); i++ {
		ids, err := d.EncodePrompt(prompts[i])
		if err == nil {
			err = d.checkLength(len(ids), 0)
		}
		if err != nil {
			return nil, err
		}
		tips, out[i].Tokens = append(tips, tree.path(ids)[len(ids)-1]), len(ids)
		if tree.size-held < scoreTokens && i < len(prompts)-1 {
			continue
		}
		if err := d.compute(ctx, tips, layers); err != nil {
			return nil, err
		}
		for j, t := range tips {
			out[i+1-len(tips)+j].Vector = slices.Clone(t.state)
		}
		tree.trim(tree.clock)
		tips, held = nil, tree.size
	}
	return out, nil
}
