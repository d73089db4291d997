package chain

import (
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

// source says where a chain's candidates come from. It makes the requests, and the proposer answers them.
type source interface {
	// move returns the request for one attempt at a step. The same state of the chain, step and attempt
	// must always give the same move.
	move(c *chain, step, attempt int) Move
	// usesParent reports whether a candidate is written from the chain's current point.
	usesParent() bool
}

// Move asks for one candidate. The same move always gives the same candidate.
//
// It is a [contract.Move] without the support vectors, so it can be the key of a map. Checkpoints store it under
// the names of its fields.
type Move struct {
	Parent contract.Item
	Label  int
	Edits  int
	Seed   uint64
}

// request returns the move as the proposer takes it.
func (m Move) request(support []contract.Example) contract.Move {
	return contract.Move{Parent: m.Parent, Label: m.Label, Edits: m.Edits, Seed: m.Seed, Support: support}
}

func newSource(config Config) source {
	if config.Proposer.Traits().Q == contract.QPrior {
		return newPriorSource(config)
	}
	return parentSource{seed: config.Seed, chooseParent: newParentChooser(config)}
}

// parentSource has each candidate written from the current point, as in the paper: x′ is drawn from q(· | xₜ).
type parentSource struct {
	seed         uint64
	chooseParent parentChooser
}

func (parentSource) usesParent() bool { return true }

func (s parentSource) move(c *chain, step, attempt int) Move {
	parent := c.examples[s.chooseParent(c, step, attempt)]
	return Move{
		Parent: parent.Item,
		Label:  parent.Label,
		Edits:  parent.Edits,
		Seed:   random.Seed(s.seed, "move", c.index, step, attempt),
	}
}

// priorSource draws a label y at random, and has a fresh text written for it: x′ is drawn from p₀(· | y).
//
// Each label's texts are numbered, and first attempts carry on from the number at which the seeds stopped. So runs
// that differ only in their rule, or in their number of seeds, ask for the same texts and share them in the cache.
type priorSource struct {
	seed    uint64
	classes int
	chains  int
	// firstMoves has the moves of first attempts so far, in order of step and then of chain.
	firstMoves []Move
	// nextIndex has the number of each label's next text for a first attempt.
	nextIndex []int
}

// firstRetryIndex is where the numbers of the texts for later attempts begin. First attempts never get that far.
const firstRetryIndex = 1 << 30

func newPriorSource(config Config) *priorSource {
	nextIndex := make([]int, config.Classes)
	copy(nextIndex, config.Drawn)
	return &priorSource{seed: config.Seed, classes: config.Classes, chains: config.Count, nextIndex: nextIndex}
}

func (*priorSource) usesParent() bool { return false }

func (s *priorSource) move(c *chain, step, attempt int) Move {
	position := step*s.chains + c.index
	if attempt == 0 {
		return s.firstMove(position)
	}
	label := s.drawLabel(c.index, step, attempt)
	index := firstRetryIndex + position*maxAttempts + attempt
	return Move{Label: label, Seed: textSeed(s.seed, label, index)}
}

// firstMove returns the first attempt's move at a position. The number of its text depends on the labels at all
// earlier positions, so it works those out first.
func (s *priorSource) firstMove(position int) Move {
	for i := len(s.firstMoves); i <= position; i++ {
		label := s.drawLabel(i%s.chains, i/s.chains, 0)
		s.firstMoves = append(s.firstMoves, Move{Label: label, Seed: textSeed(s.seed, label, s.nextIndex[label])})
		s.nextIndex[label]++
	}
	return s.firstMoves[position]
}

func (s *priorSource) drawLabel(chain, step, attempt int) int {
	return random.New(s.seed, "label", chain, step, attempt).IntN(s.classes)
}

// textSeed returns the random seed of a label's text with some number. Seeds and proposals share one numbering.
func textSeed(seed uint64, label, index int) uint64 {
	return random.Seed(seed, "text", label, index)
}

// parentChooser returns the place of the current point xₜ among a chain's examples.
type parentChooser func(c *chain, step, attempt int) int

func newParentChooser(config Config) parentChooser {
	if config.Parent == ParentAlpha {
		// The classes take turns, and each offers a support vector in proportion to its weight.
		return func(c *chain, step, attempt int) int {
			class := (c.index + step) % config.Classes
			u := random.New(config.Seed, "parent", c.index, step, attempt).Float64()
			return c.drawSupportVector(class, u)
		}
	}
	return func(c *chain, step, _ int) int {
		return c.currentPoint(step)
	}
}
