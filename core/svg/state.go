package svg

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
)

// State is all that the chains know between two steps. Later steps do not change it. Randomness has
// no state, since it follows from positions. The zero value is the start.
type State struct {
	// Steps is how many have been taken.
	Steps  int
	Chains []ChainState
	Ahead  []Draw
}

// ChainState is one chain's part of a [State].
type ChainState struct {
	Examples       []machine.Example
	Fit, Reference Fit
	Current        []int
	Calm           int
}

// Draw is a proposal that was drawn for a later step. Point is nil if it was screened out.
type Draw struct {
	Step      int
	Move      Move
	Candidate plugin.Candidate
	Point     *machine.Point
}

func (r *run) state(steps int) State {
	s := State{Steps: steps}
	for _, c := range r.chains {
		s.Chains = append(s.Chains, ChainState{slices.Clip(c.examples), c.learner.Fit(), c.frozen, slices.Clone(c.current), c.calm})
	}
	for step, draws := range r.ahead {
		for move, d := range draws {
			s.Ahead = append(s.Ahead, Draw{step, move, d.Candidate, d.point})
		}
	}
	return s
}

// start makes the chains, as From has them or else from the seeds.
func (r *run) start(ctx context.Context) error {
	for i := range r.Count {
		var from ChainState
		if r.From.Steps > 0 {
			from = r.From.Chains[i]
		}
		learner, err := r.Machine.Learner(ctx, from.Fit)
		if err != nil {
			return err
		}
		if from.Fit == nil {
			r.chains = append(r.chains, r.newChain(i, learner))
			continue
		}
		r.chains = append(r.chains, &chain{
			index: i, learner: learner, examples: slices.Clone(from.Examples), texts: textsOf(from.Examples),
			current: slices.Clone(from.Current), frozen: from.Reference, calm: from.Calm,
		})
	}
	for _, d := range r.From.Ahead {
		r.hold(d.Step, d.Move, &draw{Candidate: d.Candidate, point: d.Point})
	}
	return nil
}
