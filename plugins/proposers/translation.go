package proposers

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

type translationOptions struct {
	writerOptions
	BackModel string `json:"back_model" jsonschema_description:"The entry of models that translates back, if that is another"`
	sideOptions
	Language string `json:"language" jsonschema_description:"The texts' own language"`
	Pivot    string `json:"pivot" jsonschema_description:"The language to go through. The prompt has the two as {from} and {to}"`
	template
	plugin.Sampling
}

// translation is the back-translation proposer. It translates the parent x into a pivot text z in another language,
// and z back into the candidate x′. The candidate's path holds z. Taking z as a part of the move gives
//
//	forward = p(z | x)·p(x′ | z)        backward = p(z | x′)·p(x | z),
//
// which keeps the chain's detailed balance without a sum over every z.
type translation struct {
	translationOptions
	toPivot, fromPivot writer
}

func openTranslation(ctx context.Context, env plugin.Env, o translationOptions) (plugin.Proposer, error) {
	if err := o.checkHasText(); err != nil {
		return nil, err
	}
	toPivot, err := openWriter(ctx, env, o.writerOptions)
	if err != nil {
		return nil, err
	}
	fromPivot := toPivot
	if o.BackModel != "" {
		fromPivot, err = openWriter(ctx, env, writerOptions{Model: o.BackModel, Scorer: o.Scorer})
		if err != nil {
			return nil, plugin.Invalid("back_model", "%v", err)
		}
	}
	return translation{translationOptions: o, toPivot: toPivot, fromPivot: fromPivot}, nil
}

// Traits says that q is known only if the probabilities of both translations are.
func (t translation) Traits() plugin.ProposerTraits {
	there := t.toPivot.proposerTraits(t.Sampling)
	back := t.fromPivot.proposerTraits(t.Sampling)
	if !there.Scores || !back.Scores {
		return plugin.ProposerTraits{Q: plugin.QUnknown}
	}
	return plugin.ProposerTraits{Q: plugin.QExact, Scores: true, Approximate: there.Approximate || back.Approximate}
}

func (t translation) promptToPivot(text string) plugin.Prompt {
	return t.fill("{text}", text, "{from}", t.Language, "{to}", t.Pivot)
}

func (t translation) promptFromPivot(pivot string) plugin.Prompt {
	return t.fill("{text}", pivot, "{from}", t.Pivot, "{to}", t.Language)
}

func (t translation) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	candidates, err := t.translateToPivots(ctx, moves)
	if err != nil {
		return nil, err
	}

	// Only a whole pivot text is translated back.
	var usable []int
	var requests []plugin.Generation
	for i, candidate := range candidates {
		if candidate.Fault != "" || len(candidate.Path) == 0 {
			continue
		}
		usable = append(usable, i)
		requests = append(requests, plugin.Generation{
			Prompt:   t.promptFromPivot(string(candidate.Path)),
			Sampling: t.Sampling,
			Seed:     random.Seed(moves[i].Seed, "back"),
		})
	}
	replies, err := t.fromPivot.generator.Generate(ctx, requests)
	if err != nil {
		return nil, err
	}

	for j, i := range usable {
		back := replies[j].Candidate()
		candidates[i].Item = t.drawSide(moves[i]).with(back.Text)
		candidates[i].Fault = back.Fault
		candidates[i].Tokens += back.Tokens
	}
	return candidates, nil
}

// translateToPivots returns, for each move, a candidate that has its pivot text as its path, and no item yet.
func (t translation) translateToPivots(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	requests := make([]plugin.Generation, len(moves))
	for i, move := range moves {
		prompt := t.promptToPivot(t.drawSide(move).moving)
		requests[i] = plugin.Generation{Prompt: prompt, Sampling: t.Sampling, Seed: move.Seed}
	}
	replies, err := t.toPivot.generator.Generate(ctx, requests)
	if err != nil {
		return nil, err
	}

	candidates := make([]plugin.Candidate, len(moves))
	for i, reply := range replies {
		pivot := reply.Candidate()
		candidates[i] = plugin.Candidate{Fault: pivot.Fault, Tokens: pivot.Tokens, Path: []byte(pivot.Text), Edit: true}
	}
	return candidates, nil
}

func (t translation) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	// Each transition adds two requests to each batch: one for its forward density, and one for its backward.
	var there, back []plugin.Continuation
	logSides := make([]float64, len(transitions))
	for i, transition := range transitions {
		change := t.changedSide(transition)
		logSides[i] = change.logSide
		from, to := change.from.moving, change.to.moving
		pivot := string(transition.Path)
		there = append(there, t.Whole(t.promptToPivot(from), pivot), t.Whole(t.promptToPivot(to), pivot))
		back = append(back, t.Whole(t.promptFromPivot(pivot), to), t.Whole(t.promptFromPivot(pivot), from))
	}
	thereScores, err := t.toPivot.scorer.Score(ctx, there)
	if err != nil {
		return nil, err
	}
	backScores, err := t.fromPivot.scorer.Score(ctx, back)
	if err != nil {
		return nil, err
	}

	densities := make([]plugin.Density, len(transitions))
	for i, logSide := range logSides {
		densities[i].Forward = roundTripLogProb(logSide, thereScores[2*i], backScores[2*i])
		densities[i].Backward = roundTripLogProb(logSide, thereScores[2*i+1], backScores[2*i+1])
	}
	return densities, nil
}

// roundTripLogProb returns the log-probability of drawing a side, translating it, and translating that back.
func roundTripLogProb(logSide float64, thereScore, backScore plugin.Score) plugin.LogProb {
	there := thereScore.LogProb()
	back := backScore.LogProb()
	return plugin.LogProb{
		Sum:    logSide + there.Sum + back.Sum,
		Terms:  there.Terms + back.Terms,
		Tokens: there.Tokens + back.Tokens,
	}
}
