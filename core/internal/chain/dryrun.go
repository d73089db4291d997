package chain

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

// DryRun estimates what a run will ask of its models.
//
// It runs the method's own code for each stage on a few sample moves, against models that only count their calls.
// It takes the most costly sample of each stage, and multiplies that by how often the stage can happen.
type DryRun struct {
	// Measure does some work, and returns what the models were asked for meanwhile.
	Measure func(work func() error) (component.Usage, error)
	// Embed makes the calls that embedding the items would make.
	Embed func(ctx context.Context, items []contract.Item) error
	// LongestItem stands in for a seed, a parent or a support vector.
	LongestItem contract.Item

	// NoRetries is the estimate so far, if every draw is usable.
	NoRetries component.Usage
	// WorstCase is the estimate so far, if every seed and every step takes all the draws that it may.
	WorstCase component.Usage
}

// sampleCount is how many moves each stage is tried on. One is not enough, because prompts differ in length, and a
// mixture of proposers makes different calls for different moves.
const sampleCount = 24

// AddEmbedding counts embedding some items so many times.
func (d *DryRun) AddEmbedding(ctx context.Context, items []contract.Item, times int) error {
	usage, err := d.Measure(func() error {
		return d.Embed(ctx, items)
	})
	d.add(usage, times, times)
	return err
}

// AddWriter counts generating the seeds.
func (d *DryRun) AddWriter(ctx context.Context, w Writer, classes int) error {
	reply, err := mostCostly(d, sampleMoves(classes), func(m Move) error {
		_, err := w.write(ctx, []contract.Move{m.request(nil)})
		return err
	})
	// The last batch may be written and never read.
	batch := w.repliesFor(w.PerClass)
	d.add(reply, batch*classes, (w.maxReplies()+batch)*classes)
	return err
}

// AddChains counts the chains' steps. It needs only the config's options, classes, proposer and prior.
func (d *DryRun) AddChains(ctx context.Context, config Config) error {
	steps := config.Count * config.Steps
	source := newSource(config)
	support := d.sampleSupport(config)

	var proposals []*proposal
	drawing, err := mostCostly(d, sampleMoves(config.Classes), func(m Move) error {
		if source.usesParent() {
			m.Parent = d.LongestItem
		}
		candidates, err := config.Proposer.Propose(ctx, []contract.Move{m.request(support)})
		if err != nil || candidates[0].Fault != "" {
			return err
		}
		proposals = append(proposals, d.sampleProposal(m, candidates[0]))
		return d.Embed(ctx, []contract.Item{candidates[0].Item})
	})
	if err != nil {
		return err
	}
	d.add(drawing, steps, steps*mostDrawsPerStep(source))

	// Only a step's last draw can reach the rule.
	densities := newDensities(config)
	scoring, err := mostCostly(d, proposals, func(p *proposal) error {
		return densities.addTerms(ctx, []*proposal{p})
	})
	d.add(scoring, steps, steps)
	return err
}

// AddJudge counts so many questions to a judge, as if each were about the longest of some texts.
func (d *DryRun) AddJudge(ctx context.Context, judge Judge, texts []contract.Item, classes, questions int) error {
	size := func(item contract.Item) int { return len(item.Text) + len(item.Text2) }
	longest := slices.MaxFunc(texts, func(a, b contract.Item) int { return size(a) - size(b) })
	labels := make([]int, classes)
	for i := range labels {
		labels[i] = i
	}
	usage, err := d.Measure(func() error {
		_, err := judge.Judge(ctx, []contract.Question{{Item: longest, Labels: Shortlist(labels, judge.Traits())}})
		return err
	})
	d.add(usage, questions, questions)
	return err
}

// add counts some work, which a run does a number of times if all goes well, and a larger number at most.
func (d *DryRun) add(each component.Usage, usually, atMost int) {
	d.NoRetries = d.NoRetries.Add(each.Times(usually))
	d.WorstCase = d.WorstCase.Add(each.Times(atMost))
}

// mostCostly returns the most that the work uses on any one sample.
func mostCostly[T any](d *DryRun, samples []T, work func(T) error) (component.Usage, error) {
	var most component.Usage
	for _, sample := range samples {
		usage, err := d.Measure(func() error {
			return work(sample)
		})
		if err != nil {
			return component.Usage{}, err
		}
		most.Calls = max(most.Calls, usage.Calls)
		most.Tokens = max(most.Tokens, usage.Tokens)
		most.Dollars = max(most.Dollars, usage.Dollars)
	}
	return most, nil
}

func sampleMoves(classes int) []Move {
	moves := make([]Move, sampleCount)
	for i := range moves {
		moves[i] = Move{Label: i % classes, Seed: random.Seed(0, "rehearsal", i)}
	}
	return moves
}

// sampleSupport returns as many support vectors as the proposer can be shown.
func (d *DryRun) sampleSupport(config Config) []contract.Example {
	var support []contract.Example
	for i := range config.Proposer.Traits().Shows * config.Classes {
		support = append(support, contract.Example{Item: d.LongestItem, Label: i % config.Classes})
	}
	return support
}

// sampleProposal returns a candidate as it would reach the rule, with its parent's label.
func (d *DryRun) sampleProposal(m Move, c contract.Candidate) *proposal {
	parentPoint := &machine.Point{Point: contract.Point{Item: d.LongestItem}}
	parent := machine.Example{Point: parentPoint, Label: m.Label}
	return &proposal{
		Row:  Row{Parent: parent, Item: c.Item, Label: m.Label},
		draw: &draw{Candidate: c, move: m},
	}
}
