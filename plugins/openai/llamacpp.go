package openai

// llama.cpp's server ignores echo. Its own routes can begin a reply, and can score text.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/langkern/langkern/core/plugin"
)

type llamaReply struct {
	Content       string
	StopType      string `json:"stop_type"`
	Prompt        int    `json:"tokens_evaluated"`
	Predicted     int    `json:"tokens_predicted"`
	Probabilities []struct {
		ID      int
		LogProb *float64
	} `json:"completion_probabilities"`
}

func (m model) llamaPrompt(ctx context.Context, p plugin.Prompt) (string, error) {
	if p.System+p.User == "" {
		return cmp.Or(p.Start, "\n"), nil
	}
	var laidOut struct{ Prompt string }
	err := m.PostPlain(ctx, "apply-template", map[string]any{"messages": messages(p.System, p.User)}, &laidOut)
	return laidOut.Prompt + p.Start, err
}

func (m model) llamaGenerate(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
	prompt, err := m.llamaPrompt(ctx, g.Prompt)
	if err != nil {
		return plugin.Completion{}, err
	}
	// The server's own defaults truncate, so every sampler is set.
	var r llamaReply
	s := g.Sampling
	err = m.Post(ctx, "completion", map[string]any{
		"prompt": prompt, "n_predict": s.MaxTokens + m.options.ExtraTokens, "stop": append([]string{}, s.Stop...), "seed": g.Seed >> 33,
		"temperature": s.Temperature, "top_k": s.TopK, "top_p": cmp.Or(s.TopP, 1), "min_p": 0,
	}, &r)
	c := plugin.Completion{Text: r.Content, Finish: plugin.FinishStop, PromptTokens: r.Prompt, OutputTokens: r.Predicted}
	if r.StopType == "limit" {
		c.Finish = plugin.FinishLength
	}
	return c, err
}

// llamaScore forces the text's tokens with a grammar. The probabilities that come back are those
// from before the grammar was applied.
func (m model) llamaScore(ctx context.Context, c plugin.Continuation) (plugin.Score, error) {
	prompt, err := m.llamaPrompt(ctx, c.Prompt)
	var text struct{ Tokens []int }
	if err == nil {
		err = m.PostPlain(ctx, "tokenize", map[string]any{"content": c.Text, "parse_special": false}, &text)
	}
	if err != nil {
		return plugin.Score{}, err
	}
	var grammar strings.Builder
	for _, id := range text.Tokens {
		fmt.Fprintf(&grammar, " <[%d]>", id)
	}
	var r llamaReply
	err = m.PostPlain(ctx, "completion", map[string]any{"prompt": prompt, "grammar": "root ::=" + grammar.String(), "n_predict": len(text.Tokens), "n_probs": 1}, &r)
	if err != nil {
		return plugin.Score{}, err
	}
	// The server leaves out a token that ends in the middle of a character.
	score, next := plugin.Score{PromptTokens: r.Prompt}, 0
	for _, id := range text.Tokens {
		if next < len(r.Probabilities) && r.Probabilities[next].ID == id {
			logProb := r.Probabilities[next].LogProb
			if logProb == nil {
				return plugin.Score{}, errNullLogProb
			}
			score.LogProbs = append(score.LogProbs, *logProb)
			next++
		}
	}
	if next == 0 || next < len(r.Probabilities) || r.Content != c.Text && strings.TrimSpace(r.Content) != strings.TrimSpace(c.Text) {
		return plugin.Score{}, errors.New("the server did not follow the grammar that spells the text, so it cannot score; it may be too old")
	}
	// Only a character of several bytes can be split, and each of its later bytes excuses one token.
	if len(text.Tokens)-next > len(c.Text)-utf8.RuneCountInString(c.Text) {
		return plugin.Score{}, fmt.Errorf("the server gave %d log-probabilities for %d tokens", next, len(text.Tokens))
	}
	return score, nil
}
