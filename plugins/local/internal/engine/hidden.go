package engine

import (
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

// HiddenStates returns the hidden state at each prompt's last token, after the given fraction of the layers.
// Deeper layers are not computed. As in the hidden_states of transformers, the state is normalised only after the last
// layer.
func (d *Decoder) HiddenStates(
	ctx context.Context, prompts []plugin.Prompt, fraction float64,
) ([]plugin.Embedding, error) {
	out := make([]plugin.Embedding, len(prompts))
	sequences := make([]tokenizer.Encoding, len(prompts))
	for i, prompt := range prompts {
		ids, err := d.EncodePrompt(prompt)
		if err != nil {
			return nil, err
		}
		if err := d.checkLength(len(ids), 0); err != nil {
			return nil, err
		}
		sequences[i].IDs = ids
		out[i].Tokens = len(ids)
	}

	depth := max(1, int(math.Round(fraction*float64(len(d.network.Layers)))))
	err := d.eachStatesAt(ctx, depth, sequences, func(i int, states [][]float32) {
		out[i].Vector = slices.Clone(states[len(states)-1])
	})
	return out, err
}

func (d *Decoder) eachStates(
	ctx context.Context, sequences []tokenizer.Encoding, use func(i int, states [][]float32),
) error {
	return d.eachStatesAt(ctx, len(d.network.Layers), sequences, use)
}

// eachStatesAt calls use with the states of each sequence's tokens, after the first depth layers.
func (d *Decoder) eachStatesAt(
	ctx context.Context, depth int, sequences []tokenizer.Encoding, use func(i int, states [][]float32),
) error {
	d.acquire()
	defer d.release()

	// These tokens may lack the deeper layers, so they cannot go in the tree that Generate and Score use.
	tree := prefixTree{limit: d.prefixes.limit}
	sizeBefore := 0
	// pending has the last token of each sequence that is still to be computed.
	var pending []*token

	for i, sequence := range sequences {
		pending = append(pending, tree.insertLast(sequence.IDs))
		if tree.size-sizeBefore < maxPendingTokens && i < len(sequences)-1 {
			continue
		}

		if err := d.compute(ctx, pending, depth); err != nil {
			return err
		}
		firstPending := i + 1 - len(pending)
		for j, last := range pending {
			states := make([][]float32, last.Position+1)
			for t := &last.Token; t != nil; t = t.Previous {
				states[t.Position] = t.Hidden
			}
			use(firstPending+j, states)
		}
		tree.evict(tree.clock)
		sizeBefore = tree.size
		pending = nil
	}
	return nil
}
