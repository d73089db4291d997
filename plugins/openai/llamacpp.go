package openai

// This file uses the routes that llama.cpp's server has beside OpenAI's. That server ignores echo, but its own routes
// can begin a reply, and can score text. Every request names the model, which a server in router mode needs.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
	"github.com/langkern/langkern/plugins/internal/thinking"
)

// llamaReply is what the route completion returns.
type llamaReply struct {
	Content       string
	StopType      string `json:"stop_type"`
	PromptTokens  int    `json:"tokens_evaluated"`
	OutputTokens  int    `json:"tokens_predicted"`
	Probabilities []struct {
		ID      int
		LogProb *float64
	} `json:"completion_probabilities"`
}

// llamaPrompt lays out a prompt as text, by the chat template of the server's model.
func (m model) llamaPrompt(ctx context.Context, p plugin.Prompt) (string, error) {
	if p.System == "" && p.User == "" {
		return cmp.Or(p.Start, "\n"), nil
	}
	variables := map[string]any{"enable_thinking": false}
	if own, ok := m.Extra["chat_template_kwargs"].(map[string]any); ok {
		maps.Copy(variables, own)
	}
	request := map[string]any{
		"model":                m.Model,
		"messages":             chatMessages(p.System, p.User),
		"chat_template_kwargs": variables,
	}
	var r struct{ Prompt string }
	if err := m.PostWithoutExtra(ctx, "apply-template", request, &r); err != nil {
		return "", err
	}
	return r.Prompt + thinking.Closing(r.Prompt) + p.Start, nil
}

func (m model) generateByLlamaCpp(ctx context.Context, g plugin.Generation) (plugin.Completion, error) {
	prompt, err := m.llamaPrompt(ctx, g.Prompt)
	if err != nil {
		return plugin.Completion{}, err
	}

	// The server's own defaults leave out unlikely tokens, so every sampler is set.
	request := map[string]any{
		"model":       m.Model,
		"prompt":      prompt,
		"n_predict":   m.options.TokenLimit(g),
		"stop":        append([]string{}, g.Sampling.Stop...), // A nil slice would be sent as null.
		"seed":        service.ShortSeed(g.Seed),
		"temperature": g.Sampling.Temperature,
		"top_k":       g.Sampling.TopK,
		"top_p":       cmp.Or(g.Sampling.TopP, 1),
		"min_p":       0,
	}
	var r llamaReply
	if err := m.Post(ctx, "completion", request, &r); err != nil {
		return plugin.Completion{}, err
	}

	finish := plugin.FinishStop
	if r.StopType == "limit" {
		finish = plugin.FinishLength
	}
	return plugin.Completion{
		Text:         r.Content,
		Finish:       finish,
		PromptTokens: r.PromptTokens,
		OutputTokens: r.OutputTokens,
	}, nil
}

// scoreByLlamaCpp makes the model write the text, with a grammar that allows only the text's tokens. The server
// returns the probabilities from before the grammar was applied, which are the model's own.
func (m model) scoreByLlamaCpp(ctx context.Context, p plugin.Prompt, text string) (plugin.Score, error) {
	prompt, err := m.llamaPrompt(ctx, p)
	if err != nil {
		return plugin.Score{}, err
	}
	tokens, err := m.llamaTokenize(ctx, text)
	if err != nil {
		return plugin.Score{}, err
	}

	request := map[string]any{
		"model":     m.Model,
		"prompt":    prompt,
		"grammar":   grammarFor(tokens),
		"n_predict": len(tokens),
		"n_probs":   1,
	}
	var r llamaReply
	if err := m.PostWithoutExtra(ctx, "completion", request, &r); err != nil {
		return plugin.Score{}, err
	}
	return r.scoreOf(text, tokens)
}

func (m model) llamaTokenize(ctx context.Context, text string) ([]int, error) {
	request := map[string]any{"model": m.Model, "content": text, "parse_special": false}
	var r struct{ Tokens []int }
	if err := m.PostWithoutExtra(ctx, "tokenize", request, &r); err != nil {
		return nil, err
	}
	return r.Tokens, nil
}

// grammarFor returns a grammar that matches only these tokens, such as "root ::= <[7]> <[8]>".
func grammarFor(tokens []int) string {
	var grammar strings.Builder
	grammar.WriteString("root ::=")
	for _, id := range tokens {
		fmt.Fprintf(&grammar, " <[%d]>", id)
	}
	return grammar.String()
}

var errGrammarIgnored = errors.New(
	"the server did not follow the grammar that spells the text, so it cannot score; it may be too old")

// scoreOf reads the score from a reply that was forced to be the text, whose tokens are given.
func (r llamaReply) scoreOf(text string, tokens []int) (plugin.Score, error) {
	// The server leaves out a token that ends in the middle of a character, so it may list only some of the tokens.
	var logProbs []float64
	unmatched := r.Probabilities
	for _, id := range tokens {
		if len(unmatched) == 0 || unmatched[0].ID != id {
			continue
		}
		if unmatched[0].LogProb == nil {
			return plugin.Score{}, errNullLogProb
		}
		logProbs = append(logProbs, *unmatched[0].LogProb)
		unmatched = unmatched[1:]
	}

	wroteText := strings.TrimSpace(r.Content) == strings.TrimSpace(text)
	if len(logProbs) == 0 || len(unmatched) > 0 || !wroteText {
		return plugin.Score{}, errGrammarIgnored
	}

	// Only a character of several bytes can be split, and each byte after its first excuses one missing token.
	excused := len(text) - utf8.RuneCountInString(text)
	if missing := len(tokens) - len(logProbs); missing > excused {
		err := fmt.Errorf("the server gave %d log-probabilities for %d tokens", len(logProbs), len(tokens))
		return plugin.Score{}, err
	}
	return plugin.Score{LogProbs: logProbs, PromptTokens: r.PromptTokens}, nil
}
