package chain

// Options are the spec's keys under chain. docs/method.md explains each one.
type Options struct {
	// Count is the number of chains.
	Count int `json:"count" jsonschema:"minimum=1,maximum=256"`
	// Steps is how many steps each chain takes.
	Steps int `json:"steps" jsonschema:"minimum=0,maximum=100000"`
	// Refresh is the number of steps between two searches for C. The reference classifiers are renewed then too.
	Refresh int `json:"refresh" jsonschema:"minimum=1"`
	// Accept names the acceptance rule.
	Accept string `json:"accept" jsonschema:"enum=mh,enum=alpha,enum=margin,enum=all,enum=none"`
	// Prior adds the terms of the prior p₀ to the acceptance ratio.
	Prior bool `json:"prior"`
	// Probability adds the reference classifier's probabilities of the labels to the acceptance ratio.
	Probability bool `json:"probability"`
	// Density says how the proposer's density q enters the acceptance ratio.
	Density string `json:"density" jsonschema:"enum=exact,enum=per-token,enum=symmetric"`
	// Parent says which example a step starts from.
	Parent string `json:"parent" jsonschema:"enum=last,enum=alpha"`
	// Label says who labels a candidate.
	Label string `json:"label" jsonschema:"enum=predicted,enum=inherited,enum=agreed"`
	// Reference says which fit is a chain's reference classifier g.
	Reference string `json:"reference" jsonschema:"enum=previous,enum=own"`
	// Combine says how the chains' results become one classifier.
	Combine string `json:"combine" jsonschema:"enum=pool,enum=average"`
	// MaxSupport, if it is not 0, is the most support vectors that the final classifier may have.
	MaxSupport int `json:"max_support" jsonschema:"minimum=0"`
	// Pick says which candidates the judge is asked about. It is empty in a run with no judge.
	Pick string `json:"pick,omitempty" jsonschema:"enum=margin,enum=random"`
}

// These are the values of the options.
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

	PickMargin = "margin"
	PickRandom = "random"

	CombinePool    = "pool"
	CombineAverage = "average"
)

// Runs reports whether the chains take any step. If they take none, the classifier is the fit to the seeds.
func (o Options) Runs() bool {
	return o.Accept != AcceptNone && o.Steps > 0
}
