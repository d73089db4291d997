package svg

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// proposal is a draw on its way through a step.
type proposal struct {
	Row
	chain   *chain
	draw    *draw
	example machine.Example
	parent  int
}

// step is Algorithm 1, once for every chain. The chains do not affect each other here; they go
// through its stages together so that models are called in batches.
func (r *run) step(ctx context.Context, step int) error {
	if err := r.draw(ctx, step); err != nil {
		return err
	}
	defer r.release(step)
	attempts := make([][]*proposal, len(r.chains))
	err := r.each(func(c *chain) error {
		c.calm++
		for attempt := range Attempts {
			move := r.move(c, step, attempt)
			p := r.begin(c, step, attempt, r.ahead[step][move])
			attempts[c.index] = append(attempts[c.index], p)
			if p.Reason = c.texts.screen(p.draw.Candidate, r.Pair); p.Reason == "" {
				return r.examine(ctx, p, move.Label)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	all := slices.Concat(attempts...)
	undecided := slices.DeleteFunc(slices.Clone(all), func(p *proposal) bool { return p.Reason != "" })
	if err := r.score(ctx, undecided); err != nil {
		return err
	}
	for _, p := range undecided {
		p.weigh()
	}
	for _, p := range all {
		c := p.chain
		if p.Accepted {
			c.learner.Keep()
			c.current[step%len(c.current)] = len(c.examples)
			c.examples, c.texts[Key(p.Item)], c.calm, p.draw.kept = append(c.examples, p.example), true, 0, true
		}
		p.Stats = c.learner.Fit().Stats()
		if err := r.Record(p.Row); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) begin(c *chain, step, attempt int, d *draw) *proposal {
	parent := r.parent(c, step, attempt)
	return &proposal{chain: c, draw: d, parent: parent, Row: Row{
		Chain: c.index, Step: step, Attempt: attempt, Parent: c.examples[parent], Item: d.Item, Label: -1,
		U:      random.New(r.Seed, "accept", c.index, step, attempt).Float64(),
		Tokens: d.Tokens, Propose: d.propose, Embed: d.embed,
	}}
}

// examine labels a proposal and refits with it. It leaves Reason empty if Eq. 9 has to decide.
func (r *run) examine(ctx context.Context, p *proposal, inherited int) error {
	defer func(began time.Time) { p.Solve = time.Since(began) }(time.Now())
	f, g, x := p.chain.learner.Fit(), p.chain.frozen, p.draw.point
	if r.Reference == ReferenceOwn {
		g = f
	}
	reference := g.Judge(x)
	if p.Label = inherited; r.Label == LabelPredicted {
		p.Label = reference.Label
	}
	if p.DecisionReference = new(reference.DecisionFor(p.Label)); r.Label == LabelAgreed && reference.Label != p.Label {
		p.Reason = ReasonDisagreed
		return nil
	}

	// The short cut: a point beyond the margin would get no weight, so there is nothing to refit.
	if own := f.Judge(x); r.Accept != AcceptAll && !r.Unclassified && r.Machine.Sparse() && own.Margins[p.Label] >= 1 {
		p.Decision, p.AlphaNew = new(own.DecisionFor(p.Label)), new(0.0)
		p.force(false, ReasonOutsideMargin)
		return nil
	}

	p.example = machine.Example{Point: x, Label: p.Label, Source: SourceProposal, Steps: p.Step + 1}
	if p.draw.Edit {
		p.example.Origin, p.example.Edits = p.Parent.Root(), p.Parent.Edits+1
	}
	refit, err := p.chain.learner.Try(ctx, p.example)
	if err != nil {
		return err
	}
	after := refit.Judge(x)
	p.Decision, p.AlphaNew, p.AlphaParent = new(after.DecisionFor(p.Label)), new(refit.Alpha(len(p.chain.examples))), new(refit.Alpha(p.parent))
	switch {
	case r.Accept == AcceptAll:
		p.force(true, ReasonUnconditional)
	case math.IsNaN(*p.AlphaNew + *p.AlphaParent + after.Decision):
		p.force(false, ReasonNaN)
	case *p.AlphaNew == 0:
		p.force(false, ReasonZeroAlpha)
	case after.Label != p.Label && !r.Unclassified:
		p.force(false, ReasonMisclassified)
	case r.Accept == AcceptMargin:
		p.force(true, ReasonUnconditional)
	case *p.AlphaParent == 0:
		p.force(true, ReasonParentDropped)
	case r.Probability:
		p.LogPLabel, p.LogPParent = &reference.LogProbs[p.Label], &g.Judge(p.Parent.Point).LogProbs[p.Parent.Label]
	}
	return nil
}

// score fills in the q and p₀ terms.
func (r *run) score(ctx context.Context, proposals []*proposal) error {
	if r.Accept != AcceptMH || len(proposals) == 0 {
		return nil
	}
	began := time.Now()
	needDensity, needPrior := r.Needs(r.q)
	priorDensity := r.PriorDensity
	if r.q == plugin.QPrior {
		priorDensity = r.Proposer.Density
	}
	// A predicted label says nothing about which label's prompts wrote the text.
	anyLabel := r.Label == LabelPredicted
	q, prior := make([]plugin.Density, len(proposals)), make([]plugin.Density, len(proposals))
	var err error
	if needDensity {
		if q, err = r.Proposer.Density(ctx, transitions(proposals, anyLabel && r.q == plugin.QPrior)); err != nil {
			return err
		}
	}
	if needPrior {
		if prior, err = priorDensity(ctx, transitions(proposals, anyLabel)); err != nil {
			return err
		}
	}
	for i, p := range proposals {
		value := func(lp plugin.LogProb) float64 {
			if p.Tokens += lp.Tokens; r.Density == DensityPerToken {
				return lp.Sum / float64(max(1, lp.Terms))
			}
			return lp.Sum
		}
		p.LogQForward, p.LogQBackward = new(value(q[i].Forward)), new(value(q[i].Backward))
		if r.Prior {
			p.LogPriorRatio = new(value(prior[i].Forward) - value(prior[i].Backward))
		}
		p.Score = time.Since(began) / time.Duration(len(proposals))
	}
	return nil
}

func transitions(proposals []*proposal, anyLabel bool) []plugin.Transition {
	out := make([]plugin.Transition, len(proposals))
	for i, p := range proposals {
		out[i] = plugin.Transition{From: p.Parent.Item, To: p.Item, FromLabel: p.Parent.Label, ToLabel: p.Label, Path: p.draw.Path}
		if anyLabel {
			out[i].FromLabel, out[i].ToLabel = plugin.AnyLabel, plugin.AnyLabel
		}
	}
	return out
}
