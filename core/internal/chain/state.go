package chain

import (
	"slices"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// State is all that the chains know between two steps. The zero value is the start.
//
// Later steps do not change a State, and it is cheap to make. It has no random number generator, because each random
// number follows from the run's seed and the place where it is used.
type State struct {
	// Steps is how many steps each chain has taken.
	Steps  int
	chains []chainState
	// prefetched has the candidates that were drawn for later steps.
	prefetched []prefetchedDraw
}

// chainState has the fields of a [chain] that cannot be worked out again.
type chainState struct {
	examples         []machine.Example
	fit              Fit
	previousChainFit Fit
	current          []int
	stepsSinceAccept int
}

type prefetchedDraw struct {
	step      int
	move      Move
	candidate contract.Candidate
	// point is nil if the candidate is unusable.
	point *machine.Point
}

func (s *sampler) state(steps int) State {
	state := State{Steps: steps}
	for _, c := range s.chains {
		state.chains = append(state.chains, chainState{
			examples:         slices.Clip(c.examples),
			fit:              c.learner.Fit(),
			previousChainFit: c.previousChainFit,
			current:          slices.Clone(c.current),
			stepsSinceAccept: c.stepsSinceAccept,
		})
	}
	for step, draws := range s.prefetcher.draws {
		for _, d := range draws {
			saved := prefetchedDraw{step: step, move: d.move, candidate: d.Candidate, point: d.point}
			state.prefetched = append(state.prefetched, saved)
		}
	}
	return state
}

// resume puts the chains and the prefetcher in a state.
func (s *sampler) resume(state State) {
	for i, c := range state.chains {
		s.chains = append(s.chains, &chain{
			index:            i,
			examples:         slices.Clone(c.examples),
			texts:            textsOf(c.examples),
			learner:          s.Learners[i],
			current:          slices.Clone(c.current),
			previousChainFit: c.previousChainFit,
			stepsSinceAccept: c.stepsSinceAccept,
		})
	}
	for _, d := range state.prefetched {
		s.prefetcher.put(d.step, &draw{Candidate: d.candidate, move: d.move, point: d.point})
	}
}
