package proposers

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

type translationOptions struct {
	writerOptions
	BackModel string `json:"back_model" jsonschema_description:"The entry of models that translates back, if that is another"`
	sides
	Language string `json:"language" jsonschema_description:"The texts' own language"`
	Pivot    string `json:"pivot" jsonschema_description:"The language to go through. The prompt has the two as {from} and {to}"`
	template
	plugin.Sampling
}

// translation goes from x through a pivot text z to x′. Taking z as part of the move gives
//
//	forward = p(z | x)·p(x′ | z)        backward = p(z | x′)·p(x | z),
//
// which keeps the chain's balance without summing over z.
type translation struct {
	translationOptions
	out, back writer
}

func openTranslation(ctx context.Context, env plugin.Env, o translationOptions) (_ plugin.Proposer, err error) {
	t := translation{translationOptions: o}
	if err := o.check(); err != nil {
		return nil, err
	}
	if t.out, err = o.open(ctx, env); err != nil || o.BackModel == "" {
		t.back = t.out
		return t, err
	}
	if t.back, err = (writerOptions{Model: o.BackModel, Scorer: o.Scorer}).open(ctx, env); err != nil {
		return nil, plugin.Invalid("back_model", "%v", err)
	}
	return t, nil
}

func (t translation) Traits() plugin.Traits {
	out, back := t.out.traits(t.Sampling), t.back.traits(t.Sampling)
	if !back.Scores {
		return back
	}
	out.Approximate = out.Scores && (out.Approximate || back.Approximate)
	return out
}

func (t translation) outward(text string) plugin.Prompt {
	return t.fill("{text}", text, "{from}", t.Language, "{to}", t.Pivot)
}

func (t translation) homeward(pivot string) plugin.Prompt {
	return t.fill("{text}", pivot, "{from}", t.Pivot, "{to}", t.Language)
}

func (t translation) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	batch := make([]plugin.Generation, len(moves))
	for i, m := range moves {
		batch[i] = plugin.Generation{Prompt: t.outward(t.draw(m).moving), Sampling: t.Sampling, Seed: m.Seed}
	}
	pivots, err := t.out.generator.Generate(ctx, batch)
	if err != nil {
		return nil, err
	}
	out := make([]plugin.Candidate, len(moves))
	var usable []int
	batch = nil
	for i, reply := range pivots {
		pivot := reply.Candidate()
		if out[i] = (plugin.Candidate{Fault: pivot.Fault, Tokens: pivot.Tokens, Path: []byte(pivot.Text), Edit: true}); pivot.Fault == "" && pivot.Text != "" {
			usable, batch = append(usable, i), append(batch, plugin.Generation{Prompt: t.homeward(pivot.Text), Sampling: t.Sampling, Seed: random.Seed(moves[i].Seed, "back")})
		}
	}
	replies, err := t.back.generator.Generate(ctx, batch)
	for j, reply := range replies {
		c, home := &out[usable[j]], reply.Candidate()
		c.Item, c.Fault, c.Tokens = t.draw(moves[usable[j]]).with(home.Text), home.Fault, c.Tokens+home.Tokens
	}
	return out, err
}

func (t translation) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	var outward, homeward []plugin.Continuation
	for _, move := range transitions {
		from, to, _ := t.moved(move)
		pivot := string(move.Path)
		outward = append(outward, t.Whole(t.outward(from.moving), pivot), t.Whole(t.outward(to.moving), pivot))
		homeward = append(homeward, t.Whole(t.homeward(pivot), to.moving), t.Whole(t.homeward(pivot), from.moving))
	}
	first, err := t.out.scorer.Score(ctx, outward)
	if err != nil {
		return nil, err
	}
	second, err := t.back.scorer.Score(ctx, homeward)
	out := make([]plugin.Density, len(second)/2)
	for i := range out {
		_, _, logChance := t.moved(transitions[i])
		both := func(j int) plugin.LogProb {
			a, b := first[j].LogProb(), second[j].LogProb()
			return plugin.LogProb{Sum: logChance + a.Sum + b.Sum, Terms: a.Terms + b.Terms, Tokens: a.Tokens + b.Tokens}
		}
		out[i] = plugin.Density{Forward: both(2 * i), Backward: both(2*i + 1)}
	}
	return out, err
}
