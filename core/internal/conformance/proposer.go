package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

type proposer interface {
	contract.Proposer
	Traits() contract.ProposerTraits
}

type proposerChecks struct{ proposer proposer }

func proposerPromises(ctx context.Context, open Opener) ([]promise, error) {
	opened, err := openAs[proposer](ctx, open, nil)
	if err != nil {
		return nil, err
	}
	c := proposerChecks{opened}
	return []promise{
		{"it declares what it knows of q", true, c.declaredQ},
		{"a candidate depends on its own move alone", true, c.independentCandidates},
		{"what it proposes has a density, and the way back is the reverse move's", opened.Traits().Scores, c.densities},
	}, nil
}

// sampleMoves returns a move for each of the sample texts, with what the proposer's traits ask for.
func (c proposerChecks) sampleMoves() []contract.Move {
	const labels = 2
	traits := c.proposer.Traits()
	moves := make([]contract.Move, len(sampleTexts))
	for i, text := range sampleTexts {
		moves[i] = contract.Move{Label: i % labels, Seed: uint64(i)}
		if traits.Q != contract.QPrior {
			moves[i].Parent.Text = text
		}
		for j := range min(labels*traits.Shows, len(sampleTexts)) {
			example := contract.Example{Item: contract.Item{Text: sampleTexts[j]}, Label: j % labels}
			moves[i].Support = append(moves[i].Support, example)
		}
	}
	return moves
}

func (c proposerChecks) declaredQ(context.Context) error {
	traits := c.proposer.Traits()
	known := []contract.Q{contract.QExact, contract.QSymmetric, contract.QPrior, contract.QUnknown}
	if !slices.Contains(known, traits.Q) {
		return fmt.Errorf("q is %q", traits.Q)
	}
	if traits.Q == contract.QExact && !traits.Scores {
		return errors.New("q is exact, but it has no density")
	}
	return nil
}

func (c proposerChecks) independentCandidates(ctx context.Context) error {
	moves := c.sampleMoves()
	together, err := c.proposer.Propose(ctx, moves)
	if err != nil {
		return err
	}
	for _, i := range []int{1, 4} {
		alone, err := c.proposer.Propose(ctx, moves[i:i+1])
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(alone[0], together[i]) {
			return fmt.Errorf("it proposed %q in a batch, and %q alone", together[i].Text, alone[0].Text)
		}
	}
	return nil
}

func (c proposerChecks) densities(ctx context.Context) error {
	moves := c.sampleMoves()
	candidates, err := c.proposer.Propose(ctx, moves)
	if err != nil {
		return err
	}
	for i, candidate := range candidates {
		if candidate.Fault != "" || candidate.Text == "" {
			continue
		}
		proposed := contract.Transition{
			From:      contract.Item{Text: sampleTexts[i]},
			To:        candidate.Item,
			FromLabel: moves[i].Label,
			ToLabel:   moves[i].Label,
			Path:      candidate.Path,
		}
		if err := c.densityBothWays(ctx, proposed); err != nil {
			return err
		}
	}
	return nil
}

// densityBothWays checks that a proposed transition is possible, and that its backward density is the forward density
// of the reverse transition.
func (c proposerChecks) densityBothWays(ctx context.Context, proposed contract.Transition) error {
	reverse := proposed
	reverse.From = proposed.To
	reverse.To = proposed.From
	densities, err := c.proposer.Density(ctx, []contract.Transition{proposed, reverse})
	if err != nil {
		return err
	}

	text := proposed.To.Text
	forward := densities[0].Forward.Sum
	possible := math.Inf(-1) < forward && forward <= 0
	if !possible {
		return fmt.Errorf("it proposed %q with log q = %v", text, forward)
	}
	backward := densities[0].Backward.Sum
	reverseForward := densities[1].Forward.Sum
	if !near(backward, reverseForward, 1e-3) {
		return fmt.Errorf("the way back from %q has log q = %v, but as a move %v", text, backward, reverseForward)
	}
	return nil
}
