package host

// This file estimates what calls would use, without making them. Other plugins run as usual, so the
// core need not know how often a proposer calls its model.

import (
	"encoding/json"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

const (
	// English has about four bytes in a token, so counting three errs on the high side.
	bytesPerToken = 3
	// chatTokens allows for a chat template, with a default system message.
	chatTokens = 40
)

// Rehearsal is [Host.Session] for a run whose models and embedders are neither loaded nor called.
// Each gives the longest reply that it could, and the session's usage counts that.
func (h *Host) Rehearsal(setting Setting) *Session {
	s := h.Session(setting)
	s.rehearsing = true
	return s
}

func (c *Component) rehearses() bool {
	return c.session.rehearsing && (c.Kind == plugin.KindModel || c.Kind == plugin.KindEmbedder)
}

func (op operation[In, Out]) rehearse(c *Component, batch []In) []Out {
	out := make([]Out, len(batch))
	for i, request := range batch {
		out[i] = op.standIn(c, request)
		if !c.needsNoModel() {
			c.session.spend(c.cost(op.count(c, request, &out[i])))
		}
	}
	return out
}

// needsNoModel reports whether the component is a built-in embedder such as a bag of words, whose calls a
// run does not count. Of an outside one, that is known only once it is loaded.
func (c *Component) needsNoModel() bool {
	var options struct{ Model string }
	_ = json.Unmarshal(c.Choice.Options, &options) // a built-in component's model is a string
	return c.process.builtin && options.Model == "" && !c.billed()
}

func tokensIn(texts ...string) (n int) {
	for _, text := range texts {
		n += (len(text) + bytesPerToken - 1) / bytesPerToken
	}
	return n
}

func promptTokens(p plugin.Prompt) int { return chatTokens + tokensIn(p.System, p.User, p.Start) }

// StandInText returns a text of about that many tokens.
func StandInText(tokens int) string {
	return strings.Repeat("ab ", max(0, min(tokens, 1<<16)-1)) + "ab"
}

func standInCompletion(c *Component, g plugin.Generation) plugin.Completion {
	return plugin.Completion{
		Text:         StandInText(g.Sampling.MaxTokens),
		Finish:       plugin.FinishStop,
		PromptTokens: promptTokens(g.Prompt),
		OutputTokens: c.replyLimit(g),
	}
}

func standInScore(_ *Component, c plugin.Continuation) plugin.Score {
	return plugin.Score{LogProbs: []float64{-1}, PromptTokens: promptTokens(c.Prompt) + tokensIn(c.Text)}
}

func standInEmbedding(c *Component, item plugin.Item) plugin.Embedding {
	e := plugin.Embedding{Vector: []float32{1}, Tokens: tokensIn(item.Text, item.Text2)}
	if !c.traits.Service {
		e.Tokens += tokensIn(string(c.Choice.Options)) // they hold any prompt that it puts around the text
	}
	return e
}
