package chain

import (
	"context"
	"math"
)

// rule says whether a proposal joins its chain.
type rule interface {
	// decide accepts or rejects proposals that have been labelled and refitted.
	decide(ctx context.Context, proposals []*proposal) error
	// needsWeight reports whether a proposal that gets no weight is always rejected.
	needsWeight() bool
}

func newRule(config Config) rule {
	margin := marginRule{hasClasses: config.Classification}
	switch config.Accept {
	case AcceptAll:
		return allRule{}
	case AcceptMargin:
		return margin
	case AcceptAlpha:
		return metropolisRule{margin: margin, withProbability: config.Probability}
	default:
		return metropolisRule{margin: margin, withProbability: config.Probability, densities: newDensities(config)}
	}
}

// allRule accepts every proposal. It is the control that the other rules are compared with.
type allRule struct{}

func (allRule) needsWeight() bool { return false }

func (allRule) decide(_ context.Context, proposals []*proposal) error {
	for _, p := range proposals {
		p.accept(ReasonUnconditional)
	}
	return nil
}

// marginRule accepts a proposal that becomes a support vector on the right side of the boundary.
type marginRule struct {
	// hasClasses is false in regression and one-class tasks, where a point has no wrong side to be on.
	hasClasses bool
}

func (marginRule) needsWeight() bool { return true }

func (r marginRule) decide(_ context.Context, proposals []*proposal) error {
	for _, p := range proposals {
		if reason := r.objection(p); reason != "" {
			p.reject(reason)
		} else {
			p.accept(ReasonUnconditional)
		}
	}
	return nil
}

// objection returns why the refit rules a proposal out, or "" if it does not.
func (r marginRule) objection(p *proposal) Reason {
	switch {
	case math.IsNaN(*p.AlphaNew + *p.AlphaParent + p.refitPrediction.Decision):
		return ReasonNaN
	case *p.AlphaNew == 0:
		return ReasonZeroAlpha
	case r.hasClasses && p.refitPrediction.Label != p.Label:
		return ReasonMisclassified
	}
	return ""
}

// metropolisRule takes the proposals that the margin rule would accept, and accepts each with probability
// min(1, A). [Terms.LogAccept] defines A.
//
// With densities it is the paper's Metropolis-Hastings rule, mh. Without them it is the rule alpha.
type metropolisRule struct {
	margin marginRule
	// withProbability adds the reference classifier's probabilities of the labels to A.
	withProbability bool
	// densities, if set, adds the q and p₀ terms to A.
	densities *densities
}

func (metropolisRule) needsWeight() bool { return true }

func (r metropolisRule) decide(ctx context.Context, proposals []*proposal) error {
	for _, p := range proposals {
		if reason := r.margin.objection(p); reason != "" {
			p.reject(reason)
		} else if *p.AlphaParent == 0 {
			p.accept(ReasonParentDropped) // A divides by α′(xₜ), so it is infinite.
		}
	}

	proposals = undecided(proposals)
	if r.densities != nil {
		if err := r.densities.addTerms(ctx, proposals); err != nil {
			return err
		}
	}
	for _, p := range proposals {
		// A model gives no probability to a text that it refuses to score. A would divide by that.
		if p.LogQForward != nil && math.IsInf(*p.LogQForward, -1) {
			p.reject(ReasonUnscored)
			continue
		}
		if r.withProbability {
			parentPrediction := p.reference.Predict(p.Parent.Point)
			p.LogPLabel = &p.referencePrediction.LogProbs[p.Label]
			p.LogPParent = &parentPrediction.LogProbs[p.Parent.Label]
		}
		acceptAtRandom(p)
	}
	return nil
}

// acceptAtRandom accepts a proposal if its uniform random number u is below min(1, A).
func acceptAtRandom(p *proposal) {
	logA := p.Terms.LogAccept()
	if math.IsNaN(logA) {
		p.reject(ReasonNaN)
		return
	}
	p.LogAccept = &logA
	p.Accepted = p.U < math.Exp(min(0, logA))
	if p.Accepted {
		p.Reason = ReasonAccepted
	} else {
		p.Reason = ReasonRejected
	}
}
