package chain

import (
	"context"

	"github.com/langkern/langkern/internal/random"
)

// step is the paper's Algorithm 1. It takes every chain one step forward.
//
// The chains do not affect each other within a step. They go through its stages together only so that models are
// called in batches. A stage may settle a proposal, and the later stages then pass it by.
func (s *sampler) step(ctx context.Context, t int) error {
	// 1. Propose a text x′ from the current point xₜ.
	// 2. Screen it, and propose again if it is unusable.
	proposals, err := s.propose(ctx, t)
	if err != nil {
		return err
	}

	err = solveInParallel(undecided(proposals), func(p *proposal) error {
		// 3. Give it a label y′.
		s.label(p)
		if p.decided() {
			return nil
		}
		// 4. Fit the classifier again with (x′, y′), to learn its weight α′(x′).
		return s.refit(ctx, p)
	})
	if err != nil {
		return err
	}

	// 5. Accept it or reject it.
	if err := s.rule.decide(ctx, undecided(proposals)); err != nil {
		return err
	}
	return s.commit(proposals)
}

// propose returns the proposals of a step, in order of chain and attempt. Each chain draws until it has a candidate
// that passes the screen, or has used all its attempts.
func (s *sampler) propose(ctx context.Context, t int) ([]*proposal, error) {
	if err := s.prefetcher.prepare(ctx, t); err != nil {
		return nil, err
	}
	var proposals []*proposal
	for _, c := range s.chains {
		c.stepsSinceAccept++
		for attempt := range maxAttempts {
			move := s.source.move(c, t, attempt)
			p := newProposal(c, t, attempt, s.chooseParent(c, t, attempt), s.prefetcher.get(t, move))
			p.U = random.New(s.Seed, "accept", c.index, t, attempt).Float64()
			p.Reason = c.texts.screen(p.draw.Candidate, s.Pair)
			proposals = append(proposals, p)
			if !p.decided() {
				break
			}
		}
	}
	return proposals, nil
}

// label asks the labeller for y′, and records what the reference classifier g makes of the text.
func (s *sampler) label(p *proposal) {
	p.reference = s.referenceOf(p.chain)
	p.referencePrediction = p.reference.Predict(p.draw.point)

	label, ok := s.labeller.label(p)
	p.Label = label
	p.DecisionReference = new(p.referencePrediction.DecisionFor(label))
	if !ok {
		p.Reason = ReasonDisagreed
	}
}

// refit fits the chain's examples together with the proposal, and records the weights of x′ and xₜ in that fit.
// The chain keeps its present fit until the proposal is accepted.
func (s *sampler) refit(ctx context.Context, p *proposal) error {
	// A sparse solver gives no weight to a point beyond the margin, so the refit's outcome is known already.
	if s.rule.needsWeight() && s.Classification && s.Machine.Sparse() {
		before := p.chain.learner.Fit().Predict(p.draw.point)
		if before.Margins[p.Label] >= 1 {
			p.Decision = new(before.DecisionFor(p.Label))
			p.AlphaNew = new(0.0)
			p.reject(ReasonOutsideMargin)
			return nil
		}
	}

	fit, err := p.chain.learner.Try(ctx, p.example())
	if err != nil {
		return err
	}
	p.refitPrediction = fit.Predict(p.draw.point)
	p.Decision = new(p.refitPrediction.DecisionFor(p.Label))
	p.AlphaNew = new(fit.Alpha(len(p.chain.examples)))
	p.AlphaParent = new(fit.Alpha(p.parentIndex))
	return nil
}

// commit adds the accepted proposals to their chains, and records every proposal.
func (s *sampler) commit(proposals []*proposal) error {
	for _, p := range proposals {
		if p.Accepted {
			p.chain.add(p.example(), p.Step)
			p.draw.kept = true
		}
		p.Stats = p.chain.learner.Fit().Stats()
		if err := s.Record(p.Row); err != nil {
			return err
		}
	}
	return nil
}
