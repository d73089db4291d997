// Package svg is Support Vector Generation itself: the seeds, the step, the acceptance rule and the
// chains. It reaches models and machines through interfaces, and has no way to reach files or
// evaluation data. docs/method.md gives the mathematics.
package svg

import (
	"context"
	"errors"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
)

// Options are the spec's keys under chain.
type Options struct {
	Count       int    `json:"count" jsonschema:"minimum=1,maximum=256"`
	Steps       int    `json:"steps" jsonschema:"minimum=0,maximum=100000"`
	Refresh     int    `json:"refresh" jsonschema:"minimum=1"`
	Accept      string `json:"accept" jsonschema:"enum=mh,enum=alpha,enum=margin,enum=all,enum=none"`
	Prior       bool   `json:"prior"`
	Probability bool   `json:"probability"`
	Density     string `json:"density" jsonschema:"enum=exact,enum=per-token,enum=symmetric"`
	Parent      string `json:"parent" jsonschema:"enum=last,enum=alpha"`
	Label       string `json:"label" jsonschema:"enum=predicted,enum=inherited,enum=agreed"`
	Reference   string `json:"reference" jsonschema:"enum=previous,enum=own"`
	// Combine and MaxSupport say what the runner makes of the chains' results.
	Combine    string `json:"combine" jsonschema:"enum=pool,enum=average"`
	MaxSupport int    `json:"max_support" jsonschema:"minimum=0"`
}

// The values of the options.
const (
	AcceptMH     = "mh"
	AcceptAlpha  = "alpha"
	AcceptMargin = "margin"
	AcceptAll    = "all"
	AcceptNone   = "none"

	DensityExact     = "exact"
	DensityPerToken  = "per-token"
	DensitySymmetric = "symmetric"

	ParentLast  = "last"
	ParentAlpha = "alpha"

	LabelPredicted = "predicted"
	LabelInherited = "inherited"
	LabelAgreed    = "agreed"

	ReferencePrevious = "previous"
	ReferenceOwn      = "own"

	CombinePool    = "pool"
	CombineAverage = "average"
)

// Runs reports whether the chains take any step.
func (o Options) Runs() bool { return o.Accept != AcceptNone && o.Steps > 0 }

// Needs says which densities the rule has to compute with a proposer of the given kind.
func (o Options) Needs(q plugin.Q) (density, prior bool) {
	if !o.Runs() || o.Accept != AcceptMH {
		return false, false
	}
	if o.Density == DensitySymmetric || q == plugin.QSymmetric {
		return false, o.Prior
	}
	if q == plugin.QPrior && o.Prior {
		return false, false // q is p₀, so the two ratios cancel
	}
	return true, o.Prior
}

// Check refuses a rule that needs a density which nothing can compute. seedsScore says whether the
// model that writes the seeds can score.
func (o Options) Check(proposer plugin.Traits, seedsScore bool) error {
	density, prior := o.Needs(proposer.Q)
	switch {
	case density && proposer.Q == plugin.QPrior && !proposer.Scores:
		return errors.New("mh needs q, and the proposer's model cannot score text; set chain.prior to true, which cancels q, or set seeds.scorer, or set chain.accept to alpha")
	case density && !proposer.Scores:
		return errors.New("mh needs q, which this proposer and its model cannot give; give it a scorer, or set chain.density to symmetric, or chain.accept to alpha, or use the fresh proposer with chain.prior true")
	case prior && proposer.Q == plugin.QPrior && !proposer.Scores, prior && proposer.Q != plugin.QPrior && !seedsScore:
		return errors.New("mh with chain.prior needs p₀, and so a seeds.model or seeds.scorer that can score text; use one, or set chain.prior to false, or chain.accept to alpha")
	}
	return nil
}

// Fit is a machine fitted to a chain's examples. It never changes.
type Fit interface {
	// Alpha takes an index into the examples.
	Alpha(i int) float64
	Judge(p *machine.Point) machine.Verdict
	Stats() machine.Stats
}

// Learner keeps one chain's examples fitted. Different learners are called at the same time.
type Learner interface {
	Fit() Fit
	// Try returns the fit with one more example, and Keep adopts the last one tried.
	Try(ctx context.Context, e machine.Example) (Fit, error)
	Keep()
	// Tune searches for C, refits and calibrates.
	Tune(ctx context.Context) error
}

// Machine turns texts into points, and fits them.
type Machine interface {
	Place(ctx context.Context, items []plugin.Item) ([]*machine.Point, error)
	// Forget is told of each point that joined no chain.
	Forget(p *machine.Point)
	// Learner returns a new learner that goes on from a fit, or with nil is tuned to the seeds.
	Learner(ctx context.Context, from Fit) (Learner, error)
	// Sparse says that a point with margin 1 or more gets no weight.
	Sparse() bool
}

// Config is a run of the chains.
type Config struct {
	Options
	Seed    uint64
	Classes int
	// Pair says that items have two texts.
	Pair bool
	// Unclassified says that the task is no classification, so a point has no side to be wrong on.
	// Options must then inherit labels, and leave out the probability.
	Unclassified bool
	Seeds        []machine.Example
	Machine      Machine
	Proposer     plugin.Proposer
	// PriorDensity gives p₀ where Needs asks for it and the proposer does not draw from it.
	PriorDensity func(context.Context, []plugin.Transition) ([]plugin.Density, error)
	// Drawn is how many texts of each label the seeds took from the prior.
	Drawn []int
	// Batch is the most proposals that are drawn at once. It does not change the result.
	Batch int
	// Record gets every proposal, in order of step, chain and attempt.
	Record func(Row) error
	// Progress gets how many of all the chains' steps are done. A step whose proposal has been drawn
	// counts already, since drawing takes most of the time.
	Progress func(steps int)
	// Reached, if set, gets the state after each step, and its error ends the run. Given one of those
	// states as From, a run goes on exactly as that one did.
	Reached func(State) error
	From    State
}
