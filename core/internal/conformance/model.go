package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/contract"
)

// model is what every open model has. Its traits say whether it is also a generator, a scorer or both.
type model interface {
	Traits() contract.ModelTraits
}

type modelChecks struct{ model model }

func modelPromises(ctx context.Context, open Opener) ([]promise, error) {
	opened, err := openAs[model](ctx, open, nil)
	if err != nil {
		return nil, err
	}
	traits := opened.Traits()
	if !traits.Generates && !traits.Scores {
		return nil, errors.New("a model must generate or score")
	}

	c := modelChecks{opened}
	repeatable := traits.Generates && !traits.Service // A service may ignore the seed.
	return []promise{
		{"a reply ends before a stop string", traits.Generates, c.stopStrings},
		{"a reply keeps to its limit, and depends on its own request and seed alone", repeatable, c.repeatableReplies},
		{"a score is a log-probability of the whole text", traits.Scores, c.scores},
	}, nil
}

func (c modelChecks) generate(ctx context.Context, requests []contract.Generation) ([]contract.Completion, error) {
	generator, err := as[contract.Generator](c.model)
	if err != nil {
		return nil, err
	}
	return inBatches(ctx, c.model.Traits().Batch, generator.Generate, requests)
}

func (c modelChecks) score(ctx context.Context, requests []contract.Continuation) ([]contract.Score, error) {
	scorer, err := as[contract.Scorer](c.model)
	if err != nil {
		return nil, err
	}
	return inBatches(ctx, c.model.Traits().Batch, scorer.Score, requests)
}

func sampleGenerations(sampling contract.Sampling) []contract.Generation {
	requests := make([]contract.Generation, 4)
	for i := range requests {
		prompt := contract.Prompt{Start: sampleTexts[i] + " And then"}
		requests[i] = contract.Generation{Prompt: prompt, Sampling: sampling, Seed: uint64(i)}
	}
	return requests
}

// stopStrings stops at the two commonest letters, which almost any reply would otherwise have.
func (c modelChecks) stopStrings(ctx context.Context) error {
	sampling := contract.Sampling{Temperature: 1, MaxTokens: 16, Stop: []string{"e", "t"}}
	replies, err := c.generate(ctx, sampleGenerations(sampling))
	if err != nil {
		return err
	}
	for _, reply := range replies {
		if reply.Finish != contract.FinishRefused && strings.ContainsAny(reply.Text, "et") {
			return fmt.Errorf("it wrote %q", reply.Text)
		}
	}
	return nil
}

func (c modelChecks) repeatableReplies(ctx context.Context) error {
	const maxTokens = 8
	requests := sampleGenerations(contract.Sampling{Temperature: 1, MaxTokens: maxTokens})
	together, err := c.generate(ctx, requests)
	if err != nil {
		return err
	}
	for i, reply := range together {
		alone, err := c.generate(ctx, requests[i:i+1])
		if err != nil {
			return err
		}
		if reply != alone[0] {
			return fmt.Errorf("it wrote %q in a batch, and %q alone", reply.Text, alone[0].Text)
		}
		if reply.OutputTokens > maxTokens {
			return fmt.Errorf("it wrote %d tokens of %d", reply.OutputTokens, maxTokens)
		}
	}

	for i := range requests {
		requests[i].Seed += 100
	}
	reseeded, err := c.generate(ctx, requests)
	if err != nil {
		return err
	}
	if slices.Equal(reseeded, together) {
		return errors.New("other seeds gave the same replies")
	}
	return nil
}

// scores relies on more words making a text less probable. That is not so for a mean per token.
func (c modelChecks) scores(ctx context.Context) error {
	prompt := contract.Prompt{Start: "The weather"}
	requests := []contract.Continuation{
		{Prompt: prompt, Text: " was cold"},
		{Prompt: prompt, Text: " was cold and the film was long"},
	}
	together, err := c.score(ctx, requests)
	if err != nil {
		return err
	}
	short := together[0].LogProb().Sum
	long := together[1].LogProb().Sum
	plausible := long < short && short < 0
	if !plausible {
		return fmt.Errorf("a text scored %v, and the same with more words %v", short, long)
	}

	alone, err := c.score(ctx, requests[1:])
	if err != nil {
		return err
	}
	if longAlone := alone[0].LogProb().Sum; !near(longAlone, long, 1e-2) {
		return fmt.Errorf("it scored %v in a batch, and %v alone", long, longAlone)
	}
	return nil
}
