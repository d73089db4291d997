package plugin

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/random"
)

// Task is what the classifier is for.
type Task struct {
	Description string
	Labels      []string
	Prior       Prior
}

// Prior is p₀(x | y): a writer's replies to a prompt drawn uniformly from those of label y. Seeds
// are drawn from it.
type Prior struct {
	// Model names the entry of the spec's models that writes the seeds, if there is one.
	Model    string
	Prompts  [][]Prompt
	Sampling Sampling
}

// Generation returns the request that draws a text of the given label.
func (p Prior) Generation(label int, seed uint64) Generation {
	prompts := p.Prompts[label]
	return Generation{Prompt: prompts[random.New(seed, "prompt").IntN(len(prompts))], Sampling: p.Sampling, Seed: seed}
}

// Propose draws one candidate for each move's label.
func (p Prior) Propose(ctx context.Context, writer Generator, moves []Move) ([]Candidate, error) {
	replies, err := writer.Generate(ctx, convert(moves, func(m Move) Generation { return p.Generation(m.Label, m.Seed) }))
	return convert(replies, Completion.Candidate), err
}

// Density returns log p₀ of each transition's To as Forward, and of its From as Backward. It
// scores both texts under every prompt of their labels.
func (p Prior) Density(ctx context.Context, writer Scorer, transitions []Transition) ([]Density, error) {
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
	var logWeights []float64
	for _, prompts := range groups {
		logWeights = append(logWeights, slices.Repeat([]float64{-math.Log(float64(len(groups) * len(prompts)))}, len(prompts))...)
	}
	scores, err := writer.Score(ctx, convert(slices.Concat(groups...), func(prompt Prompt) Continuation {
		return p.Sampling.Whole(prompt, item.Text)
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
