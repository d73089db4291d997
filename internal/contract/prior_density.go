package contract

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Density returns log p₀ of each transition's To as Forward, and of its From as Backward. It scores each text under
// every prompt of its label. With FirstTexts, any first text is taken to be one of them.
func (p Prior) Density(ctx context.Context, scorer Scorer, transitions []Transition) ([]Density, error) {
	if err := p.checkPrompts(); err != nil {
		return nil, err
	}
	if p.Edits() {
		return nil, errors.New("p₀ of an edited text is not known")
	}
	densities := make([]Density, len(transitions))
	for i, t := range transitions {
		forward, err := p.logProb(ctx, scorer, t.To, t.ToLabel)
		if err != nil {
			return nil, err
		}
		backward, err := p.logProb(ctx, scorer, t.From, t.FromLabel)
		if err != nil {
			return nil, err
		}
		densities[i] = Density{Forward: forward, Backward: backward}
	}
	return densities, nil
}

// logProb returns log p₀(item | label). For a pair, that is log p(first) + log p(second | first, label).
func (p Prior) logProb(ctx context.Context, scorer Scorer, item Item, label int) (LogProb, error) {
	groups := p.Prompts
	if label != AnyLabel {
		groups = p.Prompts[label : label+1]
	}
	if !p.drawsPairs() {
		return p.mixtureLogProb(ctx, scorer, groups, item.Text)
	}

	filled := make([][]Prompt, len(groups))
	for i, prompts := range groups {
		for _, prompt := range prompts {
			filled[i] = append(filled[i], prompt.withFirstText(item.Text))
		}
	}
	second, err := p.mixtureLogProb(ctx, scorer, filled, item.Text2)
	if err != nil {
		return LogProb{}, err
	}
	first, err := p.firstTextLogProb(ctx, scorer, item.Text)
	if err != nil {
		return LogProb{}, err
	}
	return LogProb{
		Sum:    first.Sum + second.Sum,
		Terms:  first.Terms + second.Terms,
		Tokens: first.Tokens + second.Tokens,
	}, nil
}

func (p Prior) firstTextLogProb(ctx context.Context, scorer Scorer, text string) (LogProb, error) {
	if len(p.FirstTexts) > 0 {
		return LogProb{Sum: -math.Log(float64(len(p.FirstTexts)))}, nil
	}
	return p.mixtureLogProb(ctx, scorer, [][]Prompt{p.FirstPrompts}, text)
}

// mixtureLogProb returns log Σ p(prompt)·p(text | prompt), where a group of prompts is drawn uniformly, and then one
// prompt of that group.
func (p Prior) mixtureLogProb(ctx context.Context, scorer Scorer, groups [][]Prompt, text string) (LogProb, error) {
	var requests []Continuation
	var logTerms []float64
	for _, prompts := range groups {
		logPrompt := -math.Log(float64(len(groups) * len(prompts)))
		for _, prompt := range prompts {
			requests = append(requests, p.Sampling.Whole(prompt, text))
			logTerms = append(logTerms, logPrompt)
		}
	}
	scores, err := scorer.Score(ctx, requests)
	if err != nil {
		return LogProb{}, fmt.Errorf("scoring under the seed prompts: %w", err)
	}

	var mixture LogProb
	for i, score := range scores {
		logText := score.LogProb()
		logTerms[i] += logText.Sum
		mixture.Terms = max(mixture.Terms, logText.Terms)
		mixture.Tokens += logText.Tokens
	}
	mixture.Sum = floats.LogSumExp(logTerms)
	return mixture, nil
}
