package proposers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

type mixtureOptions struct {
	Proposers []plugin.NestedProposer `json:"proposers" jsonschema:"required,minItems=1,maxItems=64"`
	Weights   []float64               `json:"weights" jsonschema_description:"One for each proposer; by default they are equal"`
}

// mixture hands each move to one of several proposers, its parts, which it draws by fixed weights.
//
// The weights ignore the current text, and each part keeps the chain's detailed balance by itself. So q is that of the
// chosen part, whose index is the first byte of the candidate's path. A part that draws from a prior writes a text of
// the parent's label.
type mixture struct {
	parts   []plugin.RemoteProposer
	weights []float64
}

func openMixture(ctx context.Context, env plugin.Env, o mixtureOptions) (plugin.Proposer, error) {
	weights := o.Weights
	if len(weights) == 0 {
		weights = slices.Repeat([]float64{1}, len(o.Proposers))
	}
	if len(weights) == 0 || len(weights) != len(o.Proposers) || slices.Min(weights) <= 0 {
		return nil, plugin.Invalid("weights", "needs a number above 0 for each of the %d proposers", len(o.Proposers))
	}

	parts := make([]plugin.RemoteProposer, len(o.Proposers))
	for i, nested := range o.Proposers {
		part, err := nested.Open(ctx, env.Core, fmt.Sprint("proposers.", i))
		if err != nil {
			return nil, err
		}
		parts[i] = part
	}
	return mixture{parts: parts, weights: weights}, nil
}

func (m mixture) Traits() plugin.ProposerTraits {
	traits := plugin.ProposerTraits{Scores: true}
	allSymmetric := true
	for _, part := range m.parts {
		t := part.Traits()
		symmetric := t.Q == plugin.QSymmetric
		allSymmetric = allSymmetric && symmetric
		// A symmetric part needs no density, because its q cancels.
		traits.Scores = traits.Scores && (t.Scores || symmetric)
		traits.Approximate = traits.Approximate || t.Approximate
		traits.Unlabelled = traits.Unlabelled || t.Unlabelled
		traits.Shows = max(traits.Shows, t.Shows)
	}

	switch {
	case allSymmetric:
		traits.Q = plugin.QSymmetric
	case traits.Scores:
		traits.Q = plugin.QExact
	default:
		traits.Q = plugin.QUnknown
	}
	return traits
}

func (m mixture) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	partOf := make([]int, len(moves))
	for i, move := range moves {
		partOf[i] = random.Choose(m.weights, random.New(move.Seed, "mixture").Float64())
	}
	return dispatch(ctx, len(m.parts), moves, partOf, m.proposeWithPart)
}

// proposeWithPart asks part k for candidates, and puts k at the front of their paths. It changes the moves.
func (m mixture) proposeWithPart(ctx context.Context, k int, moves []plugin.Move) ([]plugin.Candidate, error) {
	part := m.parts[k]
	for i := range moves {
		// The part gets a seed of its own, so that a mixture within this one does not repeat its choice.
		moves[i].Seed = random.Seed(moves[i].Seed, "part")
		if part.Traits().Q == plugin.QPrior {
			moves[i].Parent = plugin.Item{}
		}
	}
	candidates, err := part.Propose(ctx, moves)
	if err != nil {
		return nil, err
	}
	for i := range candidates {
		candidates[i].Path = append([]byte{byte(k)}, candidates[i].Path...)
	}
	return candidates, nil
}

func (m mixture) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	partOf := make([]int, len(transitions))
	for i, t := range transitions {
		if len(t.Path) == 0 || int(t.Path[0]) >= len(m.parts) {
			return nil, errors.New("a transition is not one that this mixture proposed")
		}
		partOf[i] = int(t.Path[0])
	}
	return dispatch(ctx, len(m.parts), transitions, partOf, m.densityOfPart)
}

// densityOfPart asks part k for the densities of transitions that it proposed. It changes the transitions.
func (m mixture) densityOfPart(ctx context.Context, k int, transitions []plugin.Transition) ([]plugin.Density, error) {
	part := m.parts[k]
	q := part.Traits().Q
	if q == plugin.QSymmetric {
		return make([]plugin.Density, len(transitions)), nil
	}
	for i, t := range transitions {
		transitions[i].Path = t.Path[1:]
		if q == plugin.QPrior {
			// Such a part writes for the parent's label, so each text is scored under the label of the other.
			transitions[i].FromLabel = t.ToLabel
			transitions[i].ToLabel = t.FromLabel
		}
	}
	return part.Density(ctx, transitions)
}

// dispatch gives request i to the part partOf[i], and returns the replies in the order of the requests. It makes one
// call for each part that has any requests, with a copy of them.
func dispatch[In, Out any](
	ctx context.Context, parts int, requests []In, partOf []int, call func(context.Context, int, []In) ([]Out, error),
) ([]Out, error) {
	replies := make([]Out, len(requests))
	for k := range parts {
		var batch []In
		var positions []int
		for i, request := range requests {
			if partOf[i] == k {
				batch = append(batch, request)
				positions = append(positions, i)
			}
		}
		if len(batch) == 0 {
			continue
		}

		batchReplies, err := call(ctx, k, batch)
		if err != nil {
			return nil, err
		}
		for j, reply := range batchReplies {
			replies[positions[j]] = reply
		}
	}
	return replies, nil
}
