package chain

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// distanceFromTarget returns the total variation distance between the states that a chain was in and a target.
// The target is in proportion to the product of the factors.
func distanceFromTarget(trace []Row, factors ...[]float64) float64 {
	visits := make([]float64, stateCount)
	for _, row := range trace {
		visits[stateOf(row.Parent.Item)] += 1 / float64(len(trace))
	}
	target := slices.Repeat([]float64{1}, stateCount)
	for _, factor := range factors {
		floats.Mul(target, factor)
	}
	floats.Scale(1/floats.Sum(target), target)
	return floats.Distance(visits, target, 1) / 2
}

const stepsToConverge = 30000

func TestChainVisitsStatesAsOftenAsItsTargetSays(t *testing.T) {
	cases := map[string]struct {
		q      contract.Q
		change func(*Options)
		// The target is α times this, if it is set.
		factor []float64
	}{
		"Eq. 9":                      {contract.QExact, func(*Options) {}, nil},
		"with probability":           {contract.QExact, func(o *Options) { o.Probability = true }, toyProbability},
		"with the prior":             {contract.QExact, func(o *Options) { o.Prior = true }, toyPrior},
		"fresh":                      {contract.QPrior, func(*Options) {}, nil},
		"fresh with the prior":       {contract.QPrior, func(o *Options) { o.Prior = true }, toyPrior},
		"fresh under the alpha rule": {contract.QPrior, func(o *Options) { o.Accept = AcceptAlpha }, toyPrior},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			y := newToy(c.q, stepsToConverge)
			c.change(&y.Options)
			target := [][]float64{toyAlpha}
			if c.factor != nil {
				target = append(target, c.factor)
			}
			trace, _ := y.run(t)
			check.Near(t, "the distance from the target", distanceFromTarget(trace, target...), 0, 0.025)
		})
	}
}

func TestChainMissesItsTargetWithoutTheQTerms(t *testing.T) {
	changes := map[string]func(*Options){
		"a density that is wrongly called symmetric": func(o *Options) { o.Density = DensitySymmetric },
		"the alpha rule": func(o *Options) { o.Accept = AcceptAlpha },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			y := newToy(contract.QExact, stepsToConverge)
			change(&y.Options)
			trace, _ := y.run(t)
			if got := distanceFromTarget(trace, toyAlpha); got < 0.08 {
				t.Errorf("the distance from the target is %.3f, want at least 0.08", got)
			}
		})
	}
}

func TestSomeOutcomesDoNotDependOnChance(t *testing.T) {
	// This is positive for a fit to the two seeds, and negative for a fit to three examples.
	flipsOnRefit := func(f *toyFit, _ *machine.Point) float64 { return 2.5 - float64(len(f.examples)) }
	cases := map[string]struct {
		change   func(y *toy)
		reason   Reason
		accepted bool
		refits   int
	}{
		"a point beyond the margin is rejected with no refit": {
			change: func(y *toy) { y.machine.decision = constantDecision(1) },
			reason: ReasonOutsideMargin,
		},
		"all accepts a point beyond the margin": {
			change: func(y *toy) {
				y.machine.decision = constantDecision(1)
				y.Accept = AcceptAll
			},
			reason: ReasonUnconditional, accepted: true, refits: 1,
		},
		"margin accepts a support vector": {
			change: func(y *toy) { y.Accept = AcceptMargin },
			reason: ReasonUnconditional, accepted: true, refits: 1,
		},
		"margin rejects a point that gets no weight": {
			change: func(y *toy) {
				y.machine.alpha = []float64{1, 0, 0, 0, 0}
				y.Accept = AcceptMargin
			},
			reason: ReasonZeroAlpha, refits: 1,
		},
		"a point that takes all its parent's weight is accepted": {
			change: func(y *toy) { y.machine.alpha = []float64{0, 1, 1, 1, 1} },
			reason: ReasonParentDropped, accepted: true, refits: 1,
		},
		"a point that the refit misclassifies is rejected": {
			change: func(y *toy) { y.machine.decision = flipsOnRefit },
			reason: ReasonMisclassified, refits: 1,
		},
		"a task without classes has no margin and no wrong side": {
			change: func(y *toy) {
				y.machine.decision = constantDecision(5)
				y.Accept = AcceptMargin
				y.Label = LabelInherited
				y.Classification = false
			},
			reason: ReasonUnconditional, accepted: true, refits: 1,
		},
		"NaN is rejected": {
			change: func(y *toy) { y.machine.decision = constantDecision(math.NaN()) },
			reason: ReasonNaN, refits: 1,
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			y := newToy(contract.QExact, 1)
			c.change(y)
			trace, _ := y.run(t)

			wantLogAccept := math.Inf(-1)
			if c.accepted {
				wantLogAccept = math.Inf(1)
			}
			check.Equal(t, "reason", trace[0].Reason, c.reason)
			check.Equal(t, "accepted", trace[0].Accepted, c.accepted)
			check.Equal(t, "log A", *trace[0].LogAccept, wantLogAccept)
			check.Equal(t, "refits", y.learners[0].refits, c.refits)
			check.Equal(t, "transitions scored", y.proposer.scored, 0)
		})
	}
}

// unscoredProposer cannot score the move to any candidate.
type unscoredProposer struct{ *toyProposer }

func (p unscoredProposer) Density(ctx context.Context, moves []contract.Transition) ([]contract.Density, error) {
	densities, err := p.toyProposer.Density(ctx, moves)
	for i := range densities {
		densities[i].Forward.Sum = math.Inf(-1)
	}
	return densities, err
}

func TestAProposalThatCannotBeScoredIsRejected(t *testing.T) {
	y := newToy(contract.QExact, 1)
	y.Proposer = unscoredProposer{y.proposer}
	trace, _ := y.run(t)
	check.Equal(t, "reason", trace[0].Reason, ReasonUnscored)
	check.Equal(t, "accepted", trace[0].Accepted, false)
}

func TestPerTokenDensityTakesMeans(t *testing.T) {
	y := newToy(contract.QExact, 1)
	y.Density = DensityPerToken
	trace, _ := y.run(t)

	// The toy proposer says that the move forward has two tokens, and the move back has four.
	row := trace[0]
	forward := y.proposer.probabilities(row.Parent.Item)[stateOf(row.Item)]
	check.Near(t, "log q forward", *row.LogQForward, math.Log(forward)/2, 1e-12)
	check.Near(t, "log q backward", *row.LogQBackward, math.Log(1-forward)/4, 1e-12)
}

func TestRulesThatNeedAScorerAreRefusedWithoutOne(t *testing.T) {
	mh := Options{Steps: 1, Accept: AcceptMH, Density: DensityExact}
	withPrior := Options{Steps: 1, Accept: AcceptMH, Density: DensityExact, Prior: true}
	symmetric := Options{Steps: 1, Accept: AcceptMH, Density: DensitySymmetric}
	alpha := Options{Steps: 1, Accept: AcceptAlpha, Density: DensityExact}
	unknownQ := contract.ProposerTraits{Q: contract.QUnknown}
	fresh := contract.ProposerTraits{Q: contract.QPrior}

	check.Fails(t, mh.Check(unknownQ, true), "chain.density to symmetric", "chain.accept to alpha")
	check.Fails(t, mh.Check(fresh, true), "chain.prior to true")
	check.Fails(t, withPrior.Check(contract.ProposerTraits{Q: contract.QExact, Scores: true}, false), "seeds.model")

	check.OK(t, withPrior.Check(fresh, false))
	check.OK(t, mh.Check(contract.ProposerTraits{Q: contract.QSymmetric}, false))
	check.OK(t, symmetric.Check(unknownQ, false))
	check.OK(t, alpha.Check(unknownQ, false))
}
