package contract

import "context"

// Proposer suggests a chain's next text.
type Proposer interface {
	Propose(ctx context.Context, moves []Move) ([]Candidate, error)
	// Density is called only if [ProposerTraits.Scores] is set.
	Density(ctx context.Context, transitions []Transition) ([]Density, error)
}

// Q says what a proposer knows about q(candidate | parent), the density that it draws from.
type Q string

const (
	// QExact says that Density computes q.
	QExact Q = "exact"
	// QSymmetric says that q(a | b) = q(b | a).
	QSymmetric Q = "symmetric"
	// QPrior says that the proposer ignores the parent, and draws from the prior of the move's label.
	QPrior Q = "prior"
	// QUnknown promises nothing.
	QUnknown Q = "unknown"
)

// AnyLabel, as a label of a [Transition], asks for the density averaged over all labels.
const AnyLabel = -1

// Move asks for one candidate. The same move gives the same candidate. The core may ask for moves
// that it never uses.
type Move struct {
	// Parent is empty for a [QPrior] proposer.
	Parent Item
	// Label is an index into [Task.Labels]. It is the parent's label or, for [QPrior], the label to write.
	Label int
	// Edits counts the edits between the parent and the text that it descends from.
	Edits int
	Seed  uint64
	// Support has up to [ProposerTraits.Shows] support vectors of each label, and the labels take turns in it. They
	// are drawn in proportion to α, from those that the chain got right when its reference was last renewed.
	Support []Example
}

// Example is an item with its label, which is an index into [Task.Labels].
type Example struct {
	Item
	Label int
}

// Fault says why a candidate cannot be used. The chain records it and draws again.
type Fault string

const (
	// FaultCutOff is a reply that reached its limit of tokens.
	FaultCutOff Fault = "cut_off"
	// FaultDeclined is a move that the proposer or its model would not make.
	FaultDeclined Fault = "declined"
)

// Candidate is a proposed item.
type Candidate struct {
	Item
	Fault Fault
	// Edit marks a variant of the parent, which cross-validation keeps in the parent's fold.
	Edit bool
	// Path is whatever Density needs to know about how the candidate came to be.
	Path []byte
	// Tokens is what proposing it cost.
	Tokens int
}

// Transition is a move that was proposed. For a [QPrior] proposer its labels may be [AnyLabel].
type Transition struct {
	From, To           Item
	FromLabel, ToLabel int
	// Path is that of the [Candidate].
	Path []byte
}

// Density holds log q(To | From) as Forward, and log q(From | To) as Backward. A move with no way back has -Inf.
type Density struct {
	Forward, Backward LogProb
}
