package chain

import (
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

// These say where an example came from.
const (
	SourceGiven     = "given"
	SourceFewShot   = "few-shot"
	SourceGenerated = "generated"
	SourceProposal  = "proposal"
)

// Seed is a labelled text that the chains start from.
type Seed struct {
	contract.Item
	Label int
	// Value, if set, is a labelled row's own target in a regression.
	Value  *float64
	Source string
}

// Seeds collects seeds from any mix of sources. It never takes the same text twice.
type Seeds struct {
	List []Seed
	// Drawn counts, for each label, the replies that the writer gave, whether they were usable or not.
	Drawn []int
	// Excluded, if set, reports whether a text must not become a seed.
	Excluded func(contract.Item) bool
	// ExcludedGenerated counts the generated texts that were excluded.
	ExcludedGenerated int

	randomSeed uint64
	seen       textSet
	// unusable counts, for each label, the generated texts that did not become seeds.
	unusable map[int]map[Reason]int
}

// NewSeeds returns an empty collection for a run.
func NewSeeds(randomSeed uint64, classes int) *Seeds {
	return &Seeds{
		Drawn:      make([]int, classes),
		randomSeed: randomSeed,
		seen:       textSet{},
		unusable:   map[int]map[Reason]int{},
	}
}

// Add takes a seed unless it is a repeat or is excluded. It reports whether it took the seed.
func (s *Seeds) Add(seed Seed) bool {
	if !s.seen.add(seed.Item) {
		return false
	}
	if s.Excluded != nil && s.Excluded(seed.Item) {
		if seed.Source == SourceGenerated {
			s.ExcludedGenerated++
		}
		return false
	}
	s.List = append(s.List, seed)
	return true
}

// AddFewShot draws k of a label's rows at random, and returns how many it found.
// A larger k draws the same rows as a smaller one, and then more.
func (s *Seeds) AddFewShot(label, k int, rows []Seed) int {
	found := 0
	order := random.New(s.randomSeed, "few-shot", label).Perm(len(rows))
	for _, i := range order {
		if found == k {
			break
		}
		if s.Add(rows[i]) {
			found++
		}
	}
	return found
}

// Items returns the seeds' texts.
func (s *Seeds) Items() []contract.Item {
	items := make([]contract.Item, len(s.List))
	for i, seed := range s.List {
		items[i] = seed.Item
	}
	return items
}
