package runner

import (
	"context"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
	"github.com/langkern/langkern/internal/random"
)

// trials is how many moves a proposer is tried on. A mixture makes different calls for each.
const trials = 24

// Estimate lists a shard's runs with what each may use. It loads no model, and writes nothing.
func (s *Sweep) Estimate(ctx context.Context, o Options) ([]report.Estimate, error) {
	from, to := o.Shard.bounds(len(s.Jobs))
	summary, err := s.SummaryIn(o.Folder)
	if err != nil {
		return nil, err
	}
	var out []report.Estimate
	var e report.Estimate
	for i := from; i < to; i++ {
		if variant := s.Jobs[i].Variant; i == from || variant != s.Jobs[i-1].Variant {
			p, err := s.Plan(ctx, variant)
			if err == nil {
				e.Clean, e.Most, err = p.estimate(ctx)
			}
			if e.Name = s.Summary.Variants[variant].Name; err != nil {
				return nil, err
			}
		}
		e.Run = summary.Runs[i]
		earlier, err := result.Whole(o.Folder.In(e.Run.Dir))
		if err != nil {
			return nil, &result.FolderError{Err: err}
		}
		e.Done = earlier != nil
		out = append(out, e)
	}
	return out, nil
}

// rehearsal measures pieces of a run against stand-ins for its models.
type rehearsal struct {
	*Plan
	session *host.Session
	used    components
	err     error
}

// estimate returns what one run uses if every reply has its greatest length and none is cached: when
// each draw is usable, and when every step and seed takes all the draws that it may.
func (p *Plan) estimate(ctx context.Context) (clean, most host.Usage, _ error) {
	r := &rehearsal{Plan: p, session: p.runner.Host.Rehearsal(p.setting(p.Spec.Seed))}
	defer r.session.Close(ctx)
	if r.used, r.err = p.load(ctx, r.session); r.err != nil {
		return clean, most, r.err
	}
	add := func(u host.Usage, usually, atMost int) {
		clean, most = clean.Add(times(u, usually)), most.Add(times(u, atMost))
	}
	s, classes := p.Spec, len(p.task.Labels)
	item := plugin.Item{Text: host.StandInText(s.Seeds.MaxTokens)}
	if p.task.Pair {
		item.Text2 = item.Text
	}

	seeds := (s.Seeds.PerClass + s.Seeds.FewShot) * classes
	for _, texts := range s.Seeds.Texts {
		seeds += len(texts)
	}
	add(r.embed(ctx, item), seeds+classes, seeds+classes) // each label has a text too
	if data := p.Data[spec.EvalKey]; data != nil {
		add(r.embed(ctx, data.Items...), 1, 1)
	}
	if per := s.Seeds.PerClass; per > 0 {
		writer := svg.Writer{Model: r.used["models."+s.Seeds.Model], Prior: p.task.Prior, List: s.Seeds.Format == spec.FormatList}
		replies := svg.Replies(per, writer.List)
		add(r.largest(func(m plugin.Move) (err error) {
			_, err = writer.Write(ctx, []plugin.Move{m})
			return err
		}), replies*classes, (svg.MostReplies(per)+replies)*classes)
	}
	if proposer := r.used["proposer"]; proposer != nil {
		steps, draws := s.Chain.Count*s.Chain.Steps, svg.Attempts
		if proposer.Traits().Q != plugin.QPrior {
			draws *= 2 // for those drawn ahead from a point that the chain then left
		}
		draw, score := r.step(ctx, proposer, item)
		add(draw, steps, steps*draws)
		add(score, steps, steps)
	}
	return clean, most, r.err
}

func times(u host.Usage, n int) host.Usage {
	return host.Usage{Calls: n * u.Calls, Tokens: n * u.Tokens, Dollars: float64(n) * u.Dollars}
}

// measure returns what some work uses.
func (r *rehearsal) measure(work func() error) host.Usage {
	if r.session.SetUsage(host.Usage{}); r.err == nil {
		r.err = work()
	}
	return r.session.Usage()
}

// largest returns the most that work uses on any of several moves.
func (r *rehearsal) largest(work func(plugin.Move) error) (most host.Usage) {
	for i := range trials {
		u := r.measure(func() error {
			return work(plugin.Move{Label: i % len(r.task.Labels), Seed: random.Seed(0, "rehearsal", i)})
		})
		most = host.Usage{Calls: max(most.Calls, u.Calls), Tokens: max(most.Tokens, u.Tokens), Dollars: max(most.Dollars, u.Dollars)}
	}
	return most
}

func (r *rehearsal) embed(ctx context.Context, items ...plugin.Item) host.Usage {
	return r.measure(func() error { return machine.Rehearse(ctx, blocksOf(r.Spec, r.used), items) })
}

// step returns what drawing and placing a proposal uses, and what scoring it does.
func (r *rehearsal) step(ctx context.Context, proposer *host.Component, parent plugin.Item) (draw, score host.Usage) {
	q, chain := proposer.Traits().Q, r.Spec.Chain
	var transitions []plugin.Transition
	draw = r.largest(func(m plugin.Move) error {
		if q != plugin.QPrior {
			m.Parent = parent
		}
		for i := range proposer.Traits().Shows * len(r.task.Labels) {
			m.Support = append(m.Support, plugin.Example{Item: parent, Label: i % len(r.task.Labels)})
		}
		candidates, err := proposer.Propose(ctx, []plugin.Move{m})
		if err != nil || candidates[0].Fault != "" {
			return err
		}
		transitions = append(transitions, plugin.Transition{From: parent, To: candidates[0].Item, FromLabel: m.Label, ToLabel: m.Label, Path: candidates[0].Path})
		return machine.Rehearse(ctx, blocksOf(r.Spec, r.used), []plugin.Item{candidates[0].Item})
	})
	density, prior := chain.Needs(q)
	if len(transitions) == 0 || (!density && !prior) {
		return draw, score
	}
	next := 0
	return draw, r.largest(func(plugin.Move) (err error) {
		own := transitions[next%len(transitions)]
		mixed := own
		if next++; chain.Label == svg.LabelPredicted {
			mixed.FromLabel, mixed.ToLabel = plugin.AnyLabel, plugin.AnyLabel
		}
		switch {
		case q == plugin.QPrior:
			_, err = proposer.Density(ctx, []plugin.Transition{mixed})
			return err
		case density:
			_, err = proposer.Density(ctx, []plugin.Transition{own})
		}
		if prior && err == nil {
			_, err = r.task.Prior.Density(ctx, r.used["models."+r.Spec.Seeds.ScoredBy()], []plugin.Transition{mixed})
		}
		return err
	})
}
