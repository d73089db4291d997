package engine

import (
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// HiddenStates returns the hidden state at each prompt's last token, after the given fraction of the layers.
// Deeper layers are not computed. As in the hidden_states of transformers, the state is normalised only after the last
// layer.
func (d *Decoder) HiddenStates(
	ctx context.Context, prompts []plugin.Prompt, fraction float64,
) ([]plugin.Embedding, error) {
	d.acquire()
	defer d.release()
	depth := max(1, int(math.Round(fraction*float64(len(d.layers)))))

	// These tokens may lack the deeper layers, so they cannot go in the tree that Generate and Score use.
	tree := prefixTree{limit: d.prefixes.limit}
	sizeBefore := 0
	// pending has the last token of each prompt that is still to be computed.
	var pending []*token

	out := make([]plugin.Embedding, len(prompts))
	for i, prompt := range prompts {
		ids, err := d.EncodePrompt(prompt)
		if err != nil {
			return nil, err
		}
		if err := d.checkLength(len(ids), 0); err != nil {
			return nil, err
		}
		out[i].Tokens = len(ids)
		pending = append(pending, tree.insertLast(ids))
		if tree.size-sizeBefore < maxPendingTokens && i < len(prompts)-1 {
			continue
		}

		if err := d.compute(ctx, pending, depth); err != nil {
			return nil, err
		}
		firstPending := i + 1 - len(pending)
		for j, t := range pending {
			out[firstPending+j].Vector = slices.Clone(t.hidden)
		}
		tree.evict(tree.clock)
		sizeBefore = tree.size
		pending = nil
	}
	return out, nil
}
