package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// wordSwap swaps two neighbouring words of the parent.
type wordSwap struct{}

func openWordSwap(context.Context, plugin.Env, struct{}) (plugin.Proposer, error) {
	return wordSwap{}, nil
}

// Traits says that q is symmetric: swapping the same two words again is the way back, and is just as likely.
func (wordSwap) Traits() plugin.ProposerTraits { return plugin.ProposerTraits{Q: plugin.QSymmetric} }

func (wordSwap) Propose(_ context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	candidates := make([]plugin.Candidate, len(moves))
	for i, move := range moves {
		words := strings.Fields(move.Parent.Text)
		if len(words) < 2 {
			candidates[i].Fault = plugin.FaultDeclined
			continue
		}
		j := move.Seed % uint64(len(words)-1)
		words[j], words[j+1] = words[j+1], words[j]
		item := plugin.Item{Text: strings.Join(words, " "), Text2: move.Parent.Text2}
		candidates[i] = plugin.Candidate{Item: item, Edit: true}
	}
	return candidates, nil
}

// Density is never called, because the traits do not set Scores.
func (wordSwap) Density(context.Context, []plugin.Transition) ([]plugin.Density, error) {
	return nil, errors.ErrUnsupported
}

// This proposer swaps two words, and has no options.
func ExampleNewProposer() {
	// A plugin's main function passes the component to Serve.
	component := plugin.NewProposer("word-swap", "Swaps two neighbouring words", struct{}{}, openWordSwap)
	fmt.Println(component.Kind, component.Name)

	// The core then opens it, and sends it batches of moves.
	ctx := context.Background()
	proposer, _ := openWordSwap(ctx, plugin.Env{}, struct{}{})
	candidates, _ := proposer.Propose(ctx, []plugin.Move{
		{Parent: plugin.Item{Text: "a very good film"}, Seed: 1},
		{Parent: plugin.Item{Text: "dull"}, Seed: 2},
	})
	fmt.Println(candidates[0].Text)
	fmt.Println(candidates[1].Fault)
	// Output:
	// proposer word-swap
	// a good very film
	// declined
}
