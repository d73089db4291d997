package openai

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// echoed is a text's tokens with their log-probabilities. The first token has none.
type echoed struct {
	LogProbs struct {
		Tokens []string
		Values []*float64 `json:"token_logprobs"`
	}
}

var errNoEcho = plugin.Invalid("api", "the server did not return log-probabilities for the text that it was given: it ignores echo. "+
	"For llama.cpp set api to llama.cpp; otherwise set it to chat, and name another model as the scorer")

var errNullLogProb = errors.New("the server returned null, or nothing, in place of a token's log-probability")

// read asks for a text's own tokens, and checks that they came.
func (m model) read(ctx context.Context, text string) (tokens []string, values []*float64, _ error) {
	var r reply
	// Not every server takes a limit of 0.
	if err := m.Post(ctx, "completions", map[string]any{"model": m.Model, "prompt": text, "echo": true, "logprobs": 1, "max_tokens": 1}, &r); err != nil {
		return nil, nil, err
	}
	if _, err := r.completion(); err != nil {
		return nil, nil, err
	}
	own := r.Choices[0].LogProbs
	if len(r.Prompt) > 0 && len(r.Prompt[0].LogProbs.Tokens) > 0 {
		own = r.Prompt[0].LogProbs
	}
	if len(own.Tokens) != len(own.Values) {
		return nil, nil, errNoEcho
	}
	// Pieces of characters do not spell the text; then the count has to do.
	for n := range own.Tokens {
		if spelt := strings.Join(own.Tokens[:n+1], ""); strings.HasSuffix(spelt, text) || (n+1 == r.Usage.Prompt && n > 0) {
			return own.Tokens[:n+1], own.Values[:n+1], nil
		}
	}
	return nil, nil, errNoEcho
}

// echo scores a text by having it echoed after its prompt. A token that straddles the two counts as the text's.
func (m model) echo(ctx context.Context, c plugin.Continuation) (plugin.Score, error) {
	prompt := cmp.Or(m.plain(c.Prompt), "\n") // the text's first token needs something before it
	tokens, values, err := m.read(ctx, prompt+c.Text)
	if err != nil {
		return plugin.Score{}, err
	}
	first, spelt := len(tokens), ""
	for first > 0 && len(spelt) < len(c.Text) {
		first--
		spelt = tokens[first] + spelt
	}
	if !strings.HasSuffix(spelt, c.Text) {
		before, _, err := m.read(ctx, prompt)
		if first = min(len(before), len(tokens)-1); err != nil {
			return plugin.Score{}, err
		}
	}
	score := plugin.Score{PromptTokens: first}
	for _, value := range values[first:] {
		if value == nil {
			return plugin.Score{}, errNullLogProb
		}
		score.LogProbs = append(score.LogProbs, *value)
	}
	return score, nil
}
