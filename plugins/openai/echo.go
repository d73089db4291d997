package openai

// This file scores text through the route completions. With the parameter echo, a server returns the prompt's own
// tokens with their log-probabilities. So a text is scored by sending it as the end of a prompt.

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// tokenLogProbs has a text's tokens with their log-probabilities. That of the first token is nil.
type tokenLogProbs struct {
	Tokens []string
	Values []*float64 `json:"token_logprobs"`
}

var errNoEcho = plugin.Invalid("api",
	"the server did not return log-probabilities for the text that it was given: it ignores echo. "+
		"For llama.cpp set api to llama.cpp; otherwise set it to chat, and name another model as the scorer")

var errNullLogProb = errors.New("the server returned null, or nothing, in place of a token's log-probability")

// scoreByEcho scores a text after a prompt. A token that straddles the two counts as the text's.
func (m model) scoreByEcho(ctx context.Context, prompt plugin.Prompt, text string) (plugin.Score, error) {
	before := cmp.Or(m.promptText(prompt), "\n") // The text's first token needs something before it.
	echoed, err := m.echo(ctx, before+text)
	if err != nil {
		return plugin.Score{}, err
	}

	first, found := firstTokenOfSuffix(echoed.Tokens, text)
	if !found {
		// The text starts where the prompt ends, so count the tokens of the prompt alone.
		promptAlone, err := m.echo(ctx, before)
		if err != nil {
			return plugin.Score{}, err
		}
		first = min(len(promptAlone.Tokens), len(echoed.Tokens)-1)
	}

	score := plugin.Score{PromptTokens: first}
	for _, logProb := range echoed.Values[first:] {
		if logProb == nil {
			return plugin.Score{}, errNullLogProb
		}
		score.LogProbs = append(score.LogProbs, *logProb)
	}
	return score, nil
}

// firstTokenOfSuffix returns the index of the token in which a suffix of the tokens' text begins. It reports false if
// the tokens do not spell that suffix, as happens when they hold pieces of characters.
func firstTokenOfSuffix(tokens []string, suffix string) (int, bool) {
	first := len(tokens)
	spelt := ""
	for first > 0 && len(spelt) < len(suffix) {
		first--
		spelt = tokens[first] + spelt
	}
	return first, strings.HasSuffix(spelt, suffix)
}

// echo returns the tokens of a text with their log-probabilities, or an error if the server did not echo them.
func (m model) echo(ctx context.Context, text string) (tokenLogProbs, error) {
	r, err := m.post(ctx, "completions", map[string]any{
		"model":      m.Model,
		"prompt":     text,
		"echo":       true,
		"logprobs":   1,
		"max_tokens": 1, // Not every server takes a limit of 0.
	})
	if err != nil {
		return tokenLogProbs{}, err
	}
	echoed := r.Choices[0].LogProbs
	if len(r.Prompt) > 0 && len(r.Prompt[0].LogProbs.Tokens) > 0 {
		echoed = r.Prompt[0].LogProbs
	}
	if len(echoed.Tokens) != len(echoed.Values) {
		return tokenLogProbs{}, errNoEcho
	}

	// The token that the model wrote may follow those of the text, so find where the text ends. Tokens that hold
	// pieces of characters do not spell the text, and then the server's count has to do.
	spelt := ""
	for i, token := range echoed.Tokens {
		spelt += token
		count := i + 1
		reachesServersCount := count == r.Usage.Prompt && count > 1
		if strings.HasSuffix(spelt, text) || reachesServersCount {
			return tokenLogProbs{Tokens: echoed.Tokens[:count], Values: echoed.Values[:count]}, nil
		}
	}
	return tokenLogProbs{}, errNoEcho
}
