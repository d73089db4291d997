package plugin

import "context"

// Proposer suggests a chain's next text.
type Proposer interface {
	// Traits declares Q, and whether Density works (Scores) and is Approximate.
	Traits() Traits
	Propose(ctx context.Context, moves []Move) ([]Candidate, error)
	// Density is called only if the traits say Scores.
	Density(ctx context.Context, transitions []Transition) ([]Density, error)
}

// Q is what a proposer knows about its density q.
type Q string

const (
	// QExact is a q that Density computes.
	QExact Q = "exact"
	// QSymmetric has q(a | b) = q(b | a).
	QSymmetric Q = "symmetric"
	// QPrior ignores the parent, and draws from the prior of the move's label.
	QPrior Q = "prior"
	// QUnknown promises nothing.
	QUnknown Q = "unknown"
)

// AnyLabel asks for a density averaged over the labels.
const AnyLabel = -1

// Move asks for one candidate. The same move gives the same candidate. The core may ask for moves
// that it never uses.
type Move struct {
	// Parent is empty for a [QPrior] proposer.
	Parent Item
	// Label indexes [Task.Labels]: the parent's label or, for [QPrior], the one to write.
	Label int
	// Edits counts the edits between the parent and the text that it descends from.
	Edits int
	Seed  uint64
	// Support has up to [Traits.Shows] support vectors of each label, drawn in proportion to α from those
	// that the chain got right when its reference was last renewed. The labels take turns.
	Support []Example
}

// Example is an item with its label, which indexes [Task.Labels].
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
	Path   []byte
	Tokens int
}

// Transition is a move that was proposed. For a [QPrior] proposer its labels may be [AnyLabel].
type Transition struct {
	From, To           Item
	FromLabel, ToLabel int
	Path               []byte
}

// Density holds log q(To | From) and log q(From | To). A move with no way back has -Inf.
type Density struct {
	Forward, Backward LogProb
}
