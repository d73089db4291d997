package svg

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// Where an example came from.
const (
	SourceGiven     = "given"
	SourceFewShot   = "few-shot"
	SourceGenerated = "generated"
	SourceProposal  = "proposal"
)

// Seed is a labelled text that the chains start from.
type Seed struct {
	plugin.Item
	Label int
	// Value, if set, is a labelled row's own target in a regression.
	Value  *float64
	Source string
}

// Seeds collects seeds from any mix of sources. No text is taken twice.
type Seeds struct {
	List []Seed
	// Drawn is how many texts of each label were taken from the prior, usable or not.
	Drawn []int
	// Barred, if set, tells the texts that must not become seeds. BarredGenerated counts the generated ones.
	Barred          func(plugin.Item) bool
	BarredGenerated int

	seed uint64
	seen textSet
}

// NewSeeds returns an empty collection for a run.
func NewSeeds(seed uint64, classes int) *Seeds {
	return &Seeds{Drawn: make([]int, classes), seed: seed, seen: textSet{}}
}

// Add takes a text, unless it is a repeat or is barred, and reports whether it did.
func (s *Seeds) Add(seed Seed) bool {
	key := Key(seed.Item)
	if s.seen[key] {
		return false
	}
	s.seen[key] = true
	if s.Barred != nil && s.Barred(seed.Item) {
		if seed.Source == SourceGenerated {
			s.BarredGenerated++
		}
		return false
	}
	s.List = append(s.List, seed)
	return true
}

// FewShot draws k of a label's rows, and returns how many it found. A larger k extends a smaller.
func (s *Seeds) FewShot(label, k int, rows []Seed) (found int) {
	for _, i := range random.New(s.seed, "few-shot", label).Perm(len(rows)) {
		if found < k && s.Add(rows[i]) {
			found++
		}
	}
	return found
}

// textSeed is the seed of a label's index-th text from the prior, for seeds and proposals alike.
func textSeed(seed uint64, label, index int) uint64 { return random.Seed(seed, "text", label, index) }

// Writer says how seeds are generated.
type Writer struct {
	Model    plugin.Generator
	Prior    plugin.Prior
	PerClass int
	Pair     bool
	// List reads each reply as a list of single texts, and does not stop it at the prior's stop strings.
	List bool
	// Batch is the most replies asked for at once. It does not change the result.
	Batch    int
	Progress func(found int)
}

// Replies is how many are asked for when a label lacks some seeds: a little more than enough, since
// some will be unusable.
func Replies(lacking int, list bool) int {
	if list {
		lacking = (lacking + 7) / 8
	}
	return lacking + lacking/8 + min(lacking, 1)
}

// MostReplies is how many replies a label is given to yield its seeds.
func MostReplies(perClass int) int { return 3*perClass + 10 }

// Generate takes each label's first PerClass usable texts, and returns how many it found of each.
func (s *Seeds) Generate(ctx context.Context, w Writer) ([]int, error) {
	found, total := make([]int, len(s.Drawn)), 0
	type position struct{ label, index int }
	replies := map[position][]plugin.Candidate{}
	draw := func() error {
		var batch []plugin.Move
		var positions []position
		for ahead := 0; ahead < w.Batch; ahead++ {
			for label, index := range s.Drawn {
				at := position{label, index + ahead}
				if _, have := replies[at]; !have && ahead < Replies(w.PerClass-found[label], w.List) && len(batch) < w.Batch {
					batch, positions = append(batch, plugin.Move{Label: label, Seed: textSeed(s.seed, label, at.index)}), append(positions, at)
				}
			}
		}
		w.Progress(total)
		got, err := w.Write(ctx, batch)
		for i, reply := range got {
			replies[positions[i]] = reply
		}
		return err
	}

	for index := 0; index < MostReplies(w.PerClass); index++ {
		for label := range found {
			if found[label] == w.PerClass {
				continue
			}
			reply, have := replies[position{label, index}]
			for ; !have; reply, have = replies[position{label, index}] {
				if err := draw(); err != nil {
					return nil, err
				}
			}
			s.Drawn[label]++
			for _, c := range reply {
				usable := found[label] < w.PerClass && s.seen.screen(c, w.Pair) == ""
				if usable && s.Add(Seed{Item: c.Item, Label: label, Source: SourceGenerated}) {
					found[label]++
					total++
				}
			}
		}
	}
	return found, nil
}

// Write returns the texts of each move's reply.
func (w Writer) Write(ctx context.Context, moves []plugin.Move) (out [][]plugin.Candidate, _ error) {
	if !w.List {
		candidates, err := w.Prior.Propose(ctx, w.Model, moves)
		return slices.Collect(slices.Chunk(candidates, 1)), err
	}
	batch := make([]plugin.Generation, len(moves))
	for i, m := range moves {
		batch[i] = w.Prior.Generation(m.Label, m.Seed)
		batch[i].Sampling.Stop, batch[i].Sampling.MaxTokens = nil, 10*w.Prior.Sampling.MaxTokens
	}
	replies, err := w.Model.Generate(ctx, batch)
	for i, reply := range replies {
		reply.Text = batch[i].Prompt.Start + reply.Text
		texts := listed(reply)
		for j, c := range texts {
			texts[j] = w.Prior.Edited(c, plugin.Move{Label: moves[i].Label, Seed: random.Seed(moves[i].Seed, "item", j)})
		}
		out = append(out, texts)
	}
	return out, err
}

var listItem = regexp.MustCompile(`^\s*(?:\d+[.):]|[-*•])\s+(.*)`)

// listed returns a reply's numbered or bulleted lines.
func listed(reply plugin.Completion) []plugin.Candidate {
	lines := strings.Split(reply.Text, "\n")
	if reply.Finish != plugin.FinishStop {
		lines = lines[:len(lines)-1]
	}
	var out []plugin.Candidate
	for _, line := range lines {
		if m := listItem.FindStringSubmatch(line); m != nil {
			text := strings.TrimSpace(m[1])
			if quoted, ok := strings.CutPrefix(text, `"`); ok {
				text, _, _ = strings.Cut(quoted, `"`)
			}
			out = append(out, plugin.Candidate{Item: plugin.Item{Text: strings.TrimSpace(text)}})
		}
	}
	return out
}
