package host

// This file estimates what the calls to models, embedders and judges would use, without making them. Other components
// run as usual, and so does a judge that delegates. So the core need not know how often they call their models.

import (
	"encoding/json"
	"strings"

	"github.com/langkern/langkern/internal/contract"
)

const (
	// English has about four bytes in a token, so counting three errs on the high side.
	bytesPerToken = 3
	// usualChatOverhead allows for a chat template with a default system message, in tokens.
	usualChatOverhead = 40
	// longestPlaceholder bounds the tokens of a placeholder text.
	longestPlaceholder = 1 << 16
)

// DryRunSession is [Host.Session] for a dry run, whose models and embedders are neither loaded nor called. Each
// answers with a placeholder that is as long as a reply can be, and the session's usage counts that.
func (h *Host) DryRunSession(config SessionConfig) *Session {
	s := h.Session(config)
	s.dryRun = true
	return s
}

// PlaceholderText returns a placeholder text of about that many tokens.
func PlaceholderText(tokens int) string {
	tokens = max(1, min(tokens, longestPlaceholder))
	return strings.Repeat("ab ", tokens-1) + "ab"
}

// placeholders makes up one component's replies in a dry run.
type placeholders struct {
	tokens tokenCounter
	// optionTokens allows for any prompt that a local embedder puts around each text. It is among the options.
	optionTokens int
	// uncounted says that a real run would not count the calls.
	uncounted bool
	// tokenless says that a judge's calls use no tokens. A built-in one that does not delegate only reads a file.
	tokenless bool
}

func newPlaceholders(def *definition, tokens tokenCounter) *placeholders {
	p := &placeholders{tokens: tokens, tokenless: def.plugin.builtin && !def.mayBeBilled()}
	if !def.traits.Service {
		p.optionTokens = usualTokensIn(string(def.choice.Options))
	}

	// A built-in embedder that names no model, such as a bag of words, is not counted. Whether an outside one
	// is counted would be known only by loading it.
	var options struct{ Model string }
	_ = json.Unmarshal(def.choice.Options, &options) // a built-in component's model is a string
	isBuiltinEmbedder := def.plugin.builtin && def.kind == contract.KindEmbedder
	p.uncounted = isBuiltinEmbedder && options.Model == "" && !def.mayBeBilled()
	return p
}

// answerWithPlaceholders counts each request as a call. It asks neither the cache nor the budget.
func answerWithPlaceholders[Request, Reply any](p *pipeline, op operation[Request, Reply], requests []Request) []Reply {
	replies := make([]Reply, len(requests))
	for i, request := range requests {
		replies[i] = op.placeholder(p.placeholders, request)
		if p.placeholders.uncounted {
			continue
		}
		count := op.countTokens(p.tokens, request, &replies[i])
		p.account.total.add(p.account.cost(count))
	}
	return replies
}

func (p *placeholders) completion(request contract.Generation) contract.Completion {
	return contract.Completion{
		Text:         PlaceholderText(request.Sampling.MaxTokens),
		Finish:       contract.FinishStop,
		PromptTokens: usualPromptTokens(request.Prompt),
		OutputTokens: p.tokens.replyLimit(request),
	}
}

func (p *placeholders) score(request contract.Continuation) contract.Score {
	tokens := usualPromptTokens(request.Prompt) + usualTokensIn(request.Text)
	return contract.Score{LogProbs: []float64{-1}, PromptTokens: tokens}
}

func (p *placeholders) embedding(item contract.Item) contract.Embedding {
	tokens := usualTokensIn(item.Text, item.Text2) + p.optionTokens
	return contract.Embedding{Vector: []float32{1}, Tokens: tokens}
}

func (p *placeholders) answer(question contract.Question) contract.Answer {
	answer := contract.AnswerFromLogits(make([]float64, len(question.Labels)))
	if !p.tokenless {
		answer.Tokens = usualChatOverhead + usualTokensIn(p.tokens.textsOf(question)...)
	}
	return answer
}

// usualTokensIn estimates the tokens of English texts. Unlike [maxTokensIn], it is not a bound.
func usualTokensIn(texts ...string) int {
	tokens := 0
	for _, text := range texts {
		tokens += (len(text) + bytesPerToken - 1) / bytesPerToken
	}
	return tokens
}

func usualPromptTokens(prompt contract.Prompt) int {
	return usualChatOverhead + usualTokensIn(prompt.System, prompt.User, prompt.Start)
}
