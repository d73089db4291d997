package plugin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/edit"
	"github.com/langkern/langkern/internal/random"
)

// Task is what the classifier is for.
type Task struct {
	Description string
	Labels      []string
	// Pair says that every item has two texts.
	Pair bool
	// Seed is the run's, for a component that draws something while it is fitted.
	Seed  uint64
	Prior Prior
}

// Prior is p₀(x | y): a writer's replies to a prompt drawn uniformly from those of label y. Seeds
// are drawn from it.
//
// A pair's first text is a reply to one of FirstPrompts, or one of FirstTexts, whatever the label.
// It takes the place of {text} in the label's prompt, whose reply is the second text.
type Prior struct {
	// Model names the entry of the spec's models that writes the seeds, if there is one, and Scorer
	// the one that scores for it, if that is another.
	Model, Scorer string
	Prompts       [][]Prompt
	Sampling      Sampling

	FirstPrompts []Prompt
	FirstTexts   []string

	// Edit, for each label, says how its texts are changed once they are written. It may be empty.
	Edit []Edit
}

// Edit is one small change to a text, or to a pair's second. With no Moves the text stays as it is.
type Edit = edit.Rules

// Edits reports whether any label's texts are changed, which leaves p₀ unknown.
func (p Prior) Edits() bool {
	return slices.ContainsFunc(p.Edit, func(e Edit) bool { return len(e.Moves) > 0 })
}

// Edited returns a text that was written for a move as its label's [Edit] leaves it.
func (p Prior) Edited(c Candidate, m Move) Candidate {
	if c.Fault != "" || m.Label >= len(p.Edit) || len(p.Edit[m.Label].Moves) == 0 {
		return c
	}
	text, ok := &c.Text, false
	if p.pairs() {
		text = &c.Text2
	}
	if *text, ok = p.Edit[m.Label].Draw(*text, m.Seed); !ok {
		c.Fault = FaultDeclined
	}
	return c
}

func (p Prior) pairs() bool { return len(p.FirstPrompts)+len(p.FirstTexts) > 0 }

func (p Prior) check() error {
	if len(p.Prompts) == 0 || slices.ContainsFunc(p.Prompts, func(prompts []Prompt) bool { return len(prompts) == 0 }) {
		return errors.New("every label needs a prompt in seeds.prompts")
	}
	return nil
}

func pick[T any](from []T, seed uint64) T { return from[random.New(seed, "prompt").IntN(len(from))] }

// Generation returns the request that draws a single text of the given label.
func (p Prior) Generation(label int, seed uint64) Generation {
	return Generation{Prompt: pick(p.Prompts[label], seed), Sampling: p.Sampling, Seed: seed}
}

func (p Prompt) after(first string) Prompt {
	r := strings.NewReplacer("{text}", first)
	return Prompt{System: r.Replace(p.System), User: r.Replace(p.User), Start: r.Replace(p.Start)}
}

// Propose draws one candidate for each move's label.
func (p Prior) Propose(ctx context.Context, writer Generator, moves []Move) ([]Candidate, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	out, err := p.Write(ctx, writer, moves, func(m Move, first string) Prompt {
		prompt := pick(p.Prompts[m.Label], m.Seed)
		if p.pairs() {
			return prompt.after(first)
		}
		return prompt
	})
	for i := range out {
		out[i] = p.Edited(out[i], moves[i])
	}
	return out, err
}

// Write draws one candidate for each move from a prompt of the caller's, with the prior's sampling.
// For pairs it draws the first texts, and the prompt writes the second.
func (p Prior) Write(ctx context.Context, writer Generator, moves []Move, prompt func(m Move, first string) Prompt) ([]Candidate, error) {
	request := func(m Move, first string) Generation {
		return Generation{Prompt: prompt(m, first), Sampling: p.Sampling, Seed: m.Seed}
	}
	if !p.pairs() {
		replies, err := writer.Generate(ctx, convert(moves, func(m Move) Generation { return request(m, "") }))
		return convert(replies, Completion.Candidate), err
	}
	out, err := p.firsts(ctx, writer, convert(moves, func(m Move) uint64 { return random.Seed(m.Seed, "first") }))
	if err != nil {
		return nil, err
	}
	var batch []Generation
	var usable []*Candidate
	for i, m := range moves {
		if out[i].Fault == "" && out[i].Text != "" {
			batch, usable = append(batch, request(m, out[i].Text)), append(usable, &out[i])
		}
	}
	replies, err := writer.Generate(ctx, batch)
	for i, second := range convert(replies, Completion.Candidate) {
		usable[i].Text2, usable[i].Fault, usable[i].Tokens = second.Text, second.Fault, usable[i].Tokens+second.Tokens
	}
	return out, err
}

func (p Prior) firsts(ctx context.Context, writer Generator, seeds []uint64) ([]Candidate, error) {
	if len(p.FirstTexts) > 0 {
		return convert(seeds, func(seed uint64) Candidate { return Candidate{Item: Item{Text: pick(p.FirstTexts, seed)}} }), nil
	}
	replies, err := writer.Generate(ctx, convert(seeds, func(seed uint64) Generation {
		return Generation{Prompt: pick(p.FirstPrompts, seed), Sampling: p.Sampling, Seed: seed}
	}))
	return convert(replies, Completion.Candidate), err
}

// Density returns log p₀ of each transition's To as Forward, and of its From as Backward. It
// scores both under every prompt of their labels. With FirstTexts, every first text counts as one
// of them.
func (p Prior) Density(ctx context.Context, writer Scorer, transitions []Transition) ([]Density, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if p.Edits() {
		return nil, errors.New("p₀ of an edited text is not known")
	}
	out := make([]Density, len(transitions))
	for i, t := range transitions {
		var err error
		if out[i].Forward, err = p.logProb(ctx, writer, t.To, t.ToLabel); err != nil {
			return nil, err
		}
		if out[i].Backward, err = p.logProb(ctx, writer, t.From, t.FromLabel); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (p Prior) logProb(ctx context.Context, writer Scorer, item Item, label int) (LogProb, error) {
	groups := p.Prompts
	if label != AnyLabel {
		groups = groups[label : label+1]
	}
	if !p.pairs() {
		return p.mixture(ctx, writer, groups, item.Text)
	}
	second, err := p.mixture(ctx, writer, convert(groups, func(prompts []Prompt) []Prompt {
		return convert(prompts, func(prompt Prompt) Prompt { return prompt.after(item.Text) })
	}), item.Text2)
	first := LogProb{Sum: -math.Log(float64(len(p.FirstTexts)))}
	if err == nil && len(p.FirstTexts) == 0 {
		first, err = p.mixture(ctx, writer, [][]Prompt{p.FirstPrompts}, item.Text)
	}
	return LogProb{Sum: first.Sum + second.Sum, Terms: first.Terms + second.Terms, Tokens: first.Tokens + second.Tokens}, err
}

// mixture is the probability of a text when a group is drawn uniformly, and then one of its prompts.
func (p Prior) mixture(ctx context.Context, writer Scorer, groups [][]Prompt, text string) (LogProb, error) {
	var logWeights []float64
	for _, prompts := range groups {
		logWeights = append(logWeights, slices.Repeat([]float64{-math.Log(float64(len(groups) * len(prompts)))}, len(prompts))...)
	}
	scores, err := writer.Score(ctx, convert(slices.Concat(groups...), func(prompt Prompt) Continuation {
		return p.Sampling.Whole(prompt, text)
	}))
	if err != nil {
		return LogProb{}, fmt.Errorf("scoring under the seed prompts: %w", err)
	}
	var out LogProb
	for i, score := range scores {
		lp := score.LogProb()
		logWeights[i] += lp.Sum
		out.Terms, out.Tokens = max(out.Terms, lp.Terms), out.Tokens+lp.Tokens
	}
	out.Sum = floats.LogSumExp(logWeights)
	return out, nil
}
