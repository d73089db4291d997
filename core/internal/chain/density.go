package chain

import (
	"context"
	"errors"
	"time"

	"github.com/langkern/langkern/internal/contract"
)

// DensityFunc returns the log-density of each transition, in both directions.
type DensityFunc func(context.Context, []contract.Transition) ([]contract.Density, error)

// Needs says which densities the rule has to compute, when the proposer has the given kind of q.
func (o Options) Needs(q contract.Q) (needsQ, needsPrior bool) {
	switch {
	case !o.Runs() || o.Accept != AcceptMH:
		return false, false
	case o.Density == DensitySymmetric || q == contract.QSymmetric:
		return false, o.Prior
	case q == contract.QPrior && o.Prior:
		return false, false // Here q is p₀, so the two ratios cancel.
	}
	return true, o.Prior
}

// Check refuses a rule that needs a density which nothing can compute. seedsScore says whether the model that
// writes the seeds can score text, or has another model to do it.
func (o Options) Check(proposer contract.ProposerTraits, seedsScore bool) error {
	needsQ, needsPrior := o.Needs(proposer.Q)
	drawsFromPrior := proposer.Q == contract.QPrior
	hasPrior := seedsScore
	if drawsFromPrior {
		hasPrior = proposer.Scores
	}

	switch {
	case needsQ && !proposer.Scores && drawsFromPrior:
		return errors.New("mh needs q, and the proposer's model cannot score text; " +
			"set chain.prior to true, which cancels q, or set seeds.scorer, or set chain.accept to alpha")
	case needsQ && !proposer.Scores:
		return errors.New("mh needs q, which this proposer and its model cannot give; " +
			"give it a scorer, or set chain.density to symmetric, or chain.accept to alpha, " +
			"or use the fresh proposer with chain.prior true")
	case needsPrior && !hasPrior:
		return errors.New("mh with chain.prior needs p₀, and so a seeds.model or seeds.scorer that can score text; " +
			"use one, or set chain.prior to false, or chain.accept to alpha")
	}
	return nil
}

// densities computes the q and p₀ terms of the acceptance ratio. These are the terms that cost calls to a model.
type densities struct {
	q, prior density
	// withPrior says that the ratio has the p₀ terms, even if they cancel.
	withPrior bool
	// perToken takes the mean log-probability of a text's tokens in place of their sum.
	perToken bool
}

// density is q or p₀.
type density struct {
	// compute is nil if the density's terms cancel, or are not used.
	compute DensityFunc
	// anyLabel averages the density over the labels.
	anyLabel bool
}

func newDensities(config Config) *densities {
	q := config.Proposer.Traits().Q
	needsQ, needsPrior := config.Needs(q)
	// A predicted label does not say which label's prompts wrote the text, so p₀ has to count them all.
	anyLabel := !newLabeller(config.Options).inherits()

	proposer := density{compute: config.Proposer.Density}
	prior := density{compute: config.PriorDensity, anyLabel: anyLabel}
	if q == contract.QPrior {
		proposer.anyLabel = anyLabel
		prior = proposer
	}

	d := &densities{withPrior: config.Prior, perToken: config.Density == DensityPerToken}
	if needsQ {
		d.q = proposer
	}
	if needsPrior {
		d.prior = prior
	}
	return d
}

// addTerms fills in the proposals' q and p₀ terms, with one batch of calls for each density.
func (d *densities) addTerms(ctx context.Context, proposals []*proposal) error {
	if len(proposals) == 0 {
		return nil
	}
	began := time.Now()
	q, err := d.q.of(ctx, proposals)
	if err != nil {
		return err
	}
	prior, err := d.prior.of(ctx, proposals)
	if err != nil {
		return err
	}

	for i, p := range proposals {
		p.LogQForward = new(d.value(q[i].Forward))
		p.LogQBackward = new(d.value(q[i].Backward))
		if d.withPrior {
			p.LogPriorRatio = new(d.value(prior[i].Forward) - d.value(prior[i].Backward))
		}
		p.Tokens += tokensOf(q[i]) + tokensOf(prior[i])
		p.Score = timeEach(began, len(proposals))
	}
	return nil
}

// of returns the density of each proposal's move from xₜ to x′ and back. If it is not needed, all are zero.
func (d density) of(ctx context.Context, proposals []*proposal) ([]contract.Density, error) {
	if d.compute == nil {
		return make([]contract.Density, len(proposals)), nil
	}
	transitions := make([]contract.Transition, len(proposals))
	for i, p := range proposals {
		transitions[i] = contract.Transition{
			From:      p.Parent.Item,
			To:        p.Item,
			FromLabel: p.Parent.Label,
			ToLabel:   p.Label,
			Path:      p.draw.Path,
		}
		if d.anyLabel {
			transitions[i].FromLabel = contract.AnyLabel
			transitions[i].ToLabel = contract.AnyLabel
		}
	}
	return d.compute(ctx, transitions)
}

func (d *densities) value(p contract.LogProb) float64 {
	if d.perToken {
		return p.Sum / float64(max(1, p.Terms))
	}
	return p.Sum
}

// tokensOf returns what it cost to compute a density.
func tokensOf(d contract.Density) int {
	return d.Forward.Tokens + d.Backward.Tokens
}
