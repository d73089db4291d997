package contract

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/edit"
	"github.com/langkern/langkern/internal/random"
)

// Prior is p₀(x | y), the distribution that seed texts are drawn from. To draw a text of label y, choose one of that
// label's prompts uniformly, and take a model's reply to it.
//
// A pair is drawn in two steps. Its first text is one of FirstTexts, or a reply to one of FirstPrompts, whatever the
// label. That text takes the place of {text} in the label's prompt, whose reply is the second text.
type Prior struct {
	// Model names the entry of the spec's models that writes the seeds, if there is one. Scorer names the entry that
	// scores for it, if that is another.
	Model, Scorer string
	// Prompts has the prompts of each label.
	Prompts  [][]Prompt
	Sampling Sampling

	FirstPrompts []Prompt
	FirstTexts   []string

	// Edit says, for each label, how its texts are changed once they are written. It may be empty.
	Edit []Edit
}

// Edit says which small change is made to a text, or to a pair's second text. With no Moves, none is made.
type Edit = edit.Rules

// Edits reports whether the texts of any label are changed, in which case p₀ is not known.
func (p Prior) Edits() bool {
	return slices.ContainsFunc(p.Edit, func(e Edit) bool { return len(e.Moves) > 0 })
}

// Edited applies the [Edit] of the move's label to a candidate that was written for that move. A text that allows no
// edit is declined.
func (p Prior) Edited(candidate Candidate, move Move) Candidate {
	labelIsEdited := move.Label < len(p.Edit) && len(p.Edit[move.Label].Moves) > 0
	if candidate.Fault != "" || !labelIsEdited {
		return candidate
	}

	text := &candidate.Text
	if p.drawsPairs() {
		text = &candidate.Text2
	}
	edited, ok := p.Edit[move.Label].Draw(*text, move.Seed)
	*text = edited
	if !ok {
		candidate.Fault = FaultDeclined
	}
	return candidate
}

// Generation returns the request that draws a single text of the given label.
func (p Prior) Generation(label int, seed uint64) Generation {
	return Generation{Prompt: pick(p.Prompts[label], seed), Sampling: p.Sampling, Seed: seed}
}

// Propose draws one candidate for each move's label.
func (p Prior) Propose(ctx context.Context, writer Generator, moves []Move) ([]Candidate, error) {
	if err := p.checkPrompts(); err != nil {
		return nil, err
	}
	promptFor := func(move Move, first string) Prompt {
		prompt := pick(p.Prompts[move.Label], move.Seed)
		if p.drawsPairs() {
			return prompt.withFirstText(first)
		}
		return prompt
	}
	candidates, err := p.Write(ctx, writer, moves, promptFor)
	if err != nil {
		return nil, err
	}
	for i := range candidates {
		candidates[i] = p.Edited(candidates[i], moves[i])
	}
	return candidates, nil
}

// Write draws one candidate for each move, with the prior's sampling and the caller's prompts. For a task of pairs
// it draws the first text itself, and passes it to promptFor, whose prompt writes the second.
func (p Prior) Write(
	ctx context.Context, writer Generator, moves []Move, promptFor func(move Move, first string) Prompt,
) ([]Candidate, error) {
	if p.drawsPairs() {
		return p.writePairs(ctx, writer, moves, promptFor)
	}
	requests := make([]Generation, len(moves))
	for i, move := range moves {
		requests[i] = Generation{Prompt: promptFor(move, ""), Sampling: p.Sampling, Seed: move.Seed}
	}
	return generateCandidates(ctx, writer, requests)
}

// writePairs draws a first text for each move, and then a second for each first text that is usable.
func (p Prior) writePairs(
	ctx context.Context, writer Generator, moves []Move, promptFor func(move Move, first string) Prompt,
) ([]Candidate, error) {
	pairs, err := p.drawFirstTexts(ctx, writer, moves)
	if err != nil {
		return nil, err
	}

	var requests []Generation
	var usable []*Candidate
	for i, move := range moves {
		pair := &pairs[i]
		if pair.Fault != "" || pair.Text == "" {
			continue
		}
		usable = append(usable, pair)
		request := Generation{Prompt: promptFor(move, pair.Text), Sampling: p.Sampling, Seed: move.Seed}
		requests = append(requests, request)
	}
	seconds, err := generateCandidates(ctx, writer, requests)
	if err != nil {
		return nil, err
	}

	for i, second := range seconds {
		usable[i].Text2 = second.Text
		usable[i].Fault = second.Fault
		usable[i].Tokens += second.Tokens
	}
	return pairs, nil
}

// drawFirstTexts returns, for each move, a candidate that has only the first text of a pair.
func (p Prior) drawFirstTexts(ctx context.Context, writer Generator, moves []Move) ([]Candidate, error) {
	seeds := make([]uint64, len(moves))
	for i, move := range moves {
		seeds[i] = random.Seed(move.Seed, "first")
	}

	if len(p.FirstTexts) > 0 {
		firsts := make([]Candidate, len(moves))
		for i, seed := range seeds {
			firsts[i].Text = pick(p.FirstTexts, seed)
		}
		return firsts, nil
	}

	requests := make([]Generation, len(moves))
	for i, seed := range seeds {
		requests[i] = Generation{Prompt: pick(p.FirstPrompts, seed), Sampling: p.Sampling, Seed: seed}
	}
	return generateCandidates(ctx, writer, requests)
}

func generateCandidates(ctx context.Context, writer Generator, requests []Generation) ([]Candidate, error) {
	replies, err := writer.Generate(ctx, requests)
	if err != nil {
		return nil, err
	}
	candidates := make([]Candidate, len(replies))
	for i, reply := range replies {
		candidates[i] = reply.Candidate()
	}
	return candidates, nil
}

func (p Prior) drawsPairs() bool { return len(p.FirstPrompts) > 0 || len(p.FirstTexts) > 0 }

func (p Prior) checkPrompts() error {
	isEmpty := func(prompts []Prompt) bool { return len(prompts) == 0 }
	if len(p.Prompts) == 0 || slices.ContainsFunc(p.Prompts, isEmpty) {
		return errors.New("every label needs a prompt in seeds.prompts")
	}
	return nil
}

// pick draws one of the choices uniformly.
func pick[T any](choices []T, seed uint64) T {
	return choices[random.New(seed, "prompt").IntN(len(choices))]
}

// withFirstText returns the prompt with a pair's first text in place of {text}.
func (p Prompt) withFirstText(first string) Prompt {
	r := strings.NewReplacer("{text}", first)
	return Prompt{System: r.Replace(p.System), User: r.Replace(p.User), Start: r.Replace(p.Start)}
}
