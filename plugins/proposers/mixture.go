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

// mixture draws a proposer by weights that ignore the current text. Each keeps the chain's balance by
// itself, so q is the chosen one's, whose number is the first byte of the path. One that draws from a
// prior writes for the parent's label.
type mixture struct {
	parts   []*plugin.Remote
	weights []float64
}

func openMixture(ctx context.Context, env plugin.Env, o mixtureOptions) (plugin.Proposer, error) {
	m := mixture{weights: o.Weights}
	if len(m.weights) == 0 {
		m.weights = slices.Repeat([]float64{1}, len(o.Proposers))
	}
	if len(m.weights) == 0 || len(m.weights) != len(o.Proposers) || slices.Min(m.weights) <= 0 {
		return nil, plugin.Invalid("weights", "needs a number above 0 for each of the %d proposers", len(o.Proposers))
	}
	for i, part := range o.Proposers {
		opened, err := part.Open(ctx, env.Core, fmt.Sprint("proposers.", i), nil)
		if err != nil {
			return nil, err
		}
		m.parts = append(m.parts, opened)
	}
	return m, nil
}

func (m mixture) Traits() plugin.Traits {
	out, symmetric := plugin.Traits{Q: plugin.QExact, Scores: true}, true
	for _, part := range m.parts {
		t := part.Traits()
		out.Scores, out.Shows = out.Scores && (t.Scores || t.Q == plugin.QSymmetric), max(out.Shows, t.Shows)
		out.Approximate, out.Unlabelled, symmetric = out.Approximate || t.Approximate, out.Unlabelled || t.Unlabelled, symmetric && t.Q == plugin.QSymmetric
	}
	if symmetric {
		out.Q = plugin.QSymmetric
	} else if !out.Scores {
		out.Q = plugin.QUnknown
	}
	return out
}

// dispatch sends each part, in one batch, the requests that are its own.
func dispatch[In, Out any](m mixture, requests []In, owner func(In) int, call func(k int, own []In) ([]Out, error)) ([]Out, error) {
	out := make([]Out, len(requests))
	for k := range m.parts {
		var own []In
		var at []int
		for i, request := range requests {
			if owner(request) == k {
				own, at = append(own, request), append(at, i)
			}
		}
		if len(own) == 0 {
			continue
		}
		replies, err := call(k, own)
		if err != nil {
			return nil, err
		}
		for j, reply := range replies {
			out[at[j]] = reply
		}
	}
	return out, nil
}

func (m mixture) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	owner := func(move plugin.Move) int {
		return random.Choose(m.weights, random.New(move.Seed, "mixture").Float64())
	}
	return dispatch(m, moves, owner, func(k int, own []plugin.Move) ([]plugin.Candidate, error) {
		for i := range own {
			// A mixture within this one must not repeat its choice.
			if own[i].Seed = random.Seed(own[i].Seed, "part"); m.parts[k].Traits().Q == plugin.QPrior {
				own[i].Parent = plugin.Item{}
			}
		}
		candidates, err := m.parts[k].Propose(ctx, own)
		for i := range candidates {
			candidates[i].Path = append([]byte{byte(k)}, candidates[i].Path...)
		}
		return candidates, err
	})
}

func (m mixture) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	if slices.ContainsFunc(transitions, func(t plugin.Transition) bool { return len(t.Path) == 0 || int(t.Path[0]) >= len(m.parts) }) {
		return nil, errors.New("a transition is not one that this mixture proposed")
	}
	return dispatch(m, transitions, func(t plugin.Transition) int { return int(t.Path[0]) }, func(k int, own []plugin.Transition) ([]plugin.Density, error) {
		q := m.parts[k].Traits().Q
		if q == plugin.QSymmetric {
			return make([]plugin.Density, len(own)), nil
		}
		for i, t := range own {
			if own[i].Path = t.Path[1:]; q == plugin.QPrior {
				own[i].FromLabel, own[i].ToLabel = t.ToLabel, t.FromLabel // each end is written for the other's label
			}
		}
		return m.parts[k].Density(ctx, own)
	})
}
