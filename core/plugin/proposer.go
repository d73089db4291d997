package plugin

import (
	"context"

	"github.com/langkern/langkern/internal/contract"
)

// NewProposer returns a proposer. [Component] explains the arguments.
func NewProposer[O any](
	name, summary string, defaults O, open func(context.Context, Env, O) (Proposer, error),
) Component {
	return newComponent(KindProposer, name, summary, defaults, open)
}

// Proposer suggests the next text of a chain. It is the proposal distribution q(candidate | parent) of
// Metropolis-Hastings.
type Proposer interface {
	// Traits says what the proposer knows about q, and what it needs.
	Traits() ProposerTraits
	// Propose returns one candidate for each move, in order. The same move must give the same candidate, so draw
	// from the move's seed alone. The core may ask for moves that it never uses.
	Propose(ctx context.Context, moves []Move) ([]Candidate, error)
	// Density returns log q in both directions for each transition. It is called only if the traits set Scores.
	// Other proposers can return [errors.ErrUnsupported].
	Density(ctx context.Context, transitions []Transition) ([]Density, error)
}

// ProposerTraits say what an open proposer can do, and what it needs. The fields are:
//
//   - Q says what is known about the density that candidates are drawn from. It must be set. See [Q].
//   - Scores says that [Proposer.Density] works.
//   - Approximate says that this density is not quite the one that candidates are drawn from.
//   - OwnPrior says that a [QPrior] proposer has a prior of its own, and needs no seed prompts.
//   - Unlabelled says that the proposer ignores the label of a move.
//   - Shows is how many support vectors of each label it wants with every move.
type ProposerTraits = contract.ProposerTraits

// Q says what a proposer knows about its density q.
type Q = contract.Q

// These are the things that a proposer may know about q.
const (
	// QExact says that [Proposer.Density] computes q.
	QExact Q = contract.QExact
	// QSymmetric says that q(a | b) = q(b | a), so q cancels.
	QSymmetric Q = contract.QSymmetric
	// QPrior says that the proposer ignores the parent, and draws from the prior of the move's label.
	QPrior Q = contract.QPrior
	// QUnknown promises nothing.
	QUnknown Q = contract.QUnknown
)

// Move asks for one candidate. The fields are:
//
//   - Parent is the item to start from. It is empty for a [QPrior] proposer.
//   - Label is an index into the task's labels. It is the parent's label or, for [QPrior], the label to write.
//   - Edits counts the edits between the parent and the text that it descends from.
//   - Seed is the only source of randomness that the proposer may use.
//   - Support has the support vectors that the trait Shows asked for. The labels take turns in it.
type Move = contract.Move

// Example is an [Item] with its Label, which is an index into the task's labels.
type Example = contract.Example

// Candidate is a proposed [Item]. Its other fields are optional:
//
//   - Fault says why it cannot be used. The chain then records it and draws again.
//   - Edit marks a variant of the parent, which cross-validation keeps in the parent's fold.
//   - Path is whatever [Proposer.Density] needs to know about how it was made.
//   - Tokens is what it cost.
type Candidate = contract.Candidate

// Fault says why a candidate cannot be used. It is empty for one that can.
type Fault = contract.Fault

// These are the reasons why a candidate cannot be used.
const (
	// FaultCutOff says that the reply reached its limit of tokens.
	FaultCutOff Fault = contract.FaultCutOff
	// FaultDeclined says that the proposer or its model would not make the move.
	FaultDeclined Fault = contract.FaultDeclined
)

// Transition is a move that was proposed. It leads From one item To another, whose labels are FromLabel and ToLabel.
// Path is that of the [Candidate]. For a [QPrior] proposer, a label may be [AnyLabel].
type Transition = contract.Transition

// AnyLabel, as a label of a [Transition], asks for the density averaged over all labels.
const AnyLabel = contract.AnyLabel

// Density holds log q(To | From) as Forward, and log q(From | To) as Backward. Each is a [LogProb]. If there is no
// way back, the Sum of Backward is -Inf.
type Density = contract.Density

// LogProb holds the natural logarithm of a probability in Sum. Terms counts the probability's factors, for means per
// token, and 0 counts as 1. Tokens is what computing it cost.
type LogProb = contract.LogProb

// Prior is p₀(x | y), the distribution that seed texts are drawn from. It is a model's replies to a prompt that is
// chosen uniformly from those of label y. Model and Scorer name entries of the spec's models, Prompts has the prompts
// of each label, and Sampling says how replies are drawn.
//
// Its methods Propose and Density do the work of a [QPrior] proposer, given a [Generator] and a [Scorer].
// Its method Write does the same as Propose with prompts of your own.
type Prior = contract.Prior
