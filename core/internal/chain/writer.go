package chain

import (
	"context"
	"regexp"
	"strings"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

// Writer generates seeds. It draws them from the prior p₀, by giving a language model each label's prompts.
type Writer struct {
	Model contract.Generator
	Prior contract.Prior
	// PerClass is how many seeds each label should get.
	PerClass int
	// Pair says that each item has two texts.
	Pair bool
	// List reads each reply as a list of single texts. Such a reply does not end at the prior's stop strings.
	List bool
	// IsEcho, if it is set, reports whether a text says nothing but its label.
	IsEcho func(text string, label int) bool
	// Batch is the most replies that are asked for at once. It does not change the result.
	Batch int
	// Progress is told how many seeds have been found, over all labels.
	Progress func(found int)
}

const (
	// textsPerList is how many texts a reply in the form of a list is expected to hold.
	textsPerList = 8
	// listLength is how many times longer than a single text a list may be.
	listLength = 10
)

// repliesFor returns how many replies to ask for when a label lacks some seeds. It is a little more than enough,
// because some replies will be unusable.
func (w Writer) repliesFor(lacking int) int {
	if lacking == 0 {
		return 0
	}
	enough := lacking
	if w.List {
		enough = (lacking + textsPerList - 1) / textsPerList
	}
	return enough + enough/8 + 1
}

// maxReplies is how many of a label's replies are read before the writer is given up.
func (w Writer) maxReplies() int {
	return 3*w.PerClass + 10
}

// AddGenerated takes each label's first PerClass usable texts. It returns how many it found for each label.
func (s *Seeds) AddGenerated(ctx context.Context, w Writer) ([]int, error) {
	g := &generation{
		seeds:   s,
		writer:  w,
		found:   make([]int, len(s.Drawn)),
		replies: map[replyID][]contract.Candidate{},
	}
	for index := range w.maxReplies() {
		for label := range g.found {
			if g.found[label] == w.PerClass {
				continue
			}
			reply, err := g.reply(ctx, replyID{label: label, index: index})
			if err != nil {
				return nil, err
			}
			g.take(label, reply)
		}
	}
	return g.found, nil
}

// generation is the state of [Seeds.AddGenerated].
type generation struct {
	seeds  *Seeds
	writer Writer
	// found counts the seeds of each label, and total those of all.
	found []int
	total int
	// replies has the texts of each reply that has been written.
	replies map[replyID][]contract.Candidate
}

// replyID numbers the replies of a label.
type replyID struct {
	label, index int
}

// take adds the usable texts of a reply to the seeds, until the label has enough.
func (g *generation) take(label int, reply []contract.Candidate) {
	g.seeds.Drawn[label]++
	for _, c := range reply {
		if g.found[label] == g.writer.PerClass {
			return
		}
		if reason := g.seeds.seen.screen(c, g.writer.Pair); reason != "" {
			g.seeds.countUnusable(label, c, reason)
			continue
		}
		if g.writer.IsEcho != nil && g.writer.IsEcho(c.Text, label) {
			g.seeds.countUnusable(label, c, ReasonEcho)
			continue
		}
		if !g.seeds.Add(Seed{Item: c.Item, Label: label, Source: SourceGenerated}) {
			g.seeds.countUnusable(label, c, ReasonHeldOut)
			continue
		}
		g.found[label]++
		g.total++
	}
}

// reply returns the texts of a reply. It has batches written until that reply is among them.
func (g *generation) reply(ctx context.Context, id replyID) ([]contract.Candidate, error) {
	for {
		if reply, written := g.replies[id]; written {
			return reply, nil
		}
		if err := g.writeBatch(ctx); err != nil {
			return nil, err
		}
	}
}

func (g *generation) writeBatch(ctx context.Context) error {
	ids := g.nextBatch()
	moves := make([]contract.Move, len(ids))
	for i, id := range ids {
		moves[i] = contract.Move{Label: id.label, Seed: textSeed(g.seeds.randomSeed, id.label, id.index)}
	}
	g.writer.Progress(g.total)
	replies, err := g.writer.write(ctx, moves)
	if err != nil {
		return err
	}
	for i, id := range ids {
		g.replies[id] = replies[i]
	}
	return nil
}

// nextBatch returns the replies that will be read next, and have not been written yet. The labels take turns.
func (g *generation) nextBatch() []replyID {
	w := g.writer
	var batch []replyID
	for ahead := range w.Batch {
		for label, drawn := range g.seeds.Drawn {
			if len(batch) == w.Batch {
				return batch
			}
			id := replyID{label: label, index: drawn + ahead}
			_, written := g.replies[id]
			if !written && ahead < w.repliesFor(w.PerClass-g.found[label]) {
				batch = append(batch, id)
			}
		}
	}
	return batch
}

// write returns the texts of each move's reply.
func (w Writer) write(ctx context.Context, moves []contract.Move) ([][]contract.Candidate, error) {
	if w.List {
		return w.writeLists(ctx, moves)
	}
	candidates, err := w.Prior.Propose(ctx, w.Model, moves)
	if err != nil {
		return nil, err
	}
	replies := make([][]contract.Candidate, len(candidates))
	for i, c := range candidates {
		replies[i] = []contract.Candidate{c}
	}
	return replies, nil
}

func (w Writer) writeLists(ctx context.Context, moves []contract.Move) ([][]contract.Candidate, error) {
	batch := make([]contract.Generation, len(moves))
	for i, m := range moves {
		batch[i] = w.Prior.Generation(m.Label, m.Seed)
		batch[i].Sampling.Stop = nil
		batch[i].Sampling.MaxTokens = listLength * w.Prior.Sampling.MaxTokens
	}
	completions, err := w.Model.Generate(ctx, batch)
	if err != nil {
		return nil, err
	}

	replies := make([][]contract.Candidate, len(completions))
	for i, completion := range completions {
		// The prompt may have begun the list's first line.
		list := batch[i].Prompt.Start + completion.Text
		for j, text := range listItems(list, completion.Finish) {
			candidate := contract.Candidate{Item: contract.Item{Text: text}}
			move := contract.Move{Label: moves[i].Label, Seed: random.Seed(moves[i].Seed, "item", j)}
			replies[i] = append(replies[i], w.Prior.Edited(candidate, move))
		}
		if len(replies[i]) == 0 {
			replies[i] = []contract.Candidate{withoutItems(completion)}
		}
	}
	return replies, nil
}

// withoutItems returns an unusable candidate that stands for a list with no items, so that its reason is counted.
func withoutItems(list contract.Completion) contract.Candidate {
	if candidate := list.Candidate(); candidate.Fault != "" {
		return candidate
	}
	return contract.Candidate{}
}

// listItemPattern matches a line that begins with a number or a bullet.
var listItemPattern = regexp.MustCompile(`^\s*(?:\d+[.):]|[-*•])\s+(.*)`)

// listItems returns the texts of a list's numbered or bulleted lines. Of a line that opens with a quotation, it
// takes only what is quoted.
func listItems(list string, finish contract.Finish) []string {
	lines := strings.Split(list, "\n")
	if finish != contract.FinishStop {
		lines = lines[:len(lines)-1] // The last line was cut off.
	}
	var texts []string
	for _, line := range lines {
		match := listItemPattern.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		text := strings.TrimSpace(match[1])
		if quoted, ok := strings.CutPrefix(text, `"`); ok {
			text, _, _ = strings.Cut(quoted, `"`)
		}
		texts = append(texts, strings.TrimSpace(text))
	}
	return texts
}
