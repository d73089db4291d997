package host

// This file counts the tokens of a call. Where a service does not report them, it estimates from above, so that
// a budget still holds.

import (
	"encoding/json"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

const (
	// maxChatOverhead allows for the tokens around a prompt: a chat template, a default system message, and
	// the words that ask for a reply's start.
	maxChatOverhead = 64
	// maxTextOverhead allows for the special tokens around one embedded text.
	maxTextOverhead = 4
	// highestTokenLimit keeps an absurd limit of tokens from overflowing a sum.
	highestTokenLimit = 1 << 30
)

// tokenCount is the tokens of one call.
type tokenCount struct {
	input, output int
	// estimated says that either number is an upper bound, and was not reported.
	estimated bool
}

// tokenCounter counts the tokens of one component's calls.
//
// Its methods completion, score, embedding and answer put their estimates into the reply, so that a trace shows what
// was charged. Given an empty reply, they bound what the request could have used.
type tokenCounter struct {
	// estimates says that a count of no tokens means that the count is missing, and has to be estimated.
	estimates bool
	options   lengthOptions
	task      contract.Task
}

// lengthOptions are the options by which a service's plugin makes a request or its reply longer.
type lengthOptions struct {
	Prefix      string          `json:"prefix"`
	Template    string          `json:"template"`
	ExtraTokens int             `json:"extra_tokens"`
	Extra       json.RawMessage `json:"extra"`
}

func newTokenCounter(def *definition) tokenCounter {
	counter := tokenCounter{task: def.task}
	_ = json.Unmarshal(def.choice.Options, &counter.options) // another plugin may give these names other types

	// The built-in engine counts exactly, and a free embedder such as a bag of words may have no tokens.
	usesTokens := def.kind == contract.KindModel || def.mayBeBilled()
	counter.estimates = def.traits.Service || (!def.plugin.builtin && usesTokens)
	return counter
}

func (t tokenCounter) completion(request contract.Generation, reply *contract.Completion) tokenCount {
	// A service that refuses a prompt before it writes anything is right to report no output.
	wroteNothing := reply.Finish == contract.FinishRefused && reply.Text == "" &&
		reply.PromptTokens > 0 && reply.OutputTokens == 0

	estimated := false
	if t.estimates && reply.PromptTokens <= 0 {
		reply.PromptTokens = t.maxPromptTokens(request.Prompt)
		estimated = true
	}
	if t.estimates && reply.OutputTokens <= 0 && !wroteNothing {
		// The text shows neither reasoning nor what followed a stop string, and a server may ignore the limit.
		reply.OutputTokens = max(t.replyLimit(request), maxTokensIn(reply.Text))
		estimated = true
	}

	reply.PromptTokens = max(0, reply.PromptTokens)
	reply.OutputTokens = max(0, reply.OutputTokens)
	return tokenCount{input: reply.PromptTokens, output: reply.OutputTokens, estimated: estimated}
}

func (t tokenCounter) score(request contract.Continuation, reply *contract.Score) tokenCount {
	// An empty text is scored without a call, and an empty prompt may have no tokens.
	hasLogProbs := len(reply.LogProbs) > 0
	neededNoCall := request.Text == "" && !hasLogProbs
	hadNoPrompt := request.Prompt == contract.Prompt{} && hasLogProbs
	mayBeZero := neededNoCall || hadNoPrompt
	missing := reply.PromptTokens < 0 || (reply.PromptTokens == 0 && !mayBeZero)

	estimated := t.estimates && missing
	if estimated {
		// Each log-probability counts as a token already.
		textTokens := maxTokensIn(request.Text) + maxTokensIn(request.Stop...)
		reply.PromptTokens = t.maxPromptTokens(request.Prompt) + max(0, textTokens-len(reply.LogProbs))
	}
	reply.PromptTokens = max(0, reply.PromptTokens)
	return tokenCount{input: reply.LogProb().Tokens, estimated: estimated}
}

func (t tokenCounter) embedding(item contract.Item, reply *contract.Embedding) tokenCount {
	estimated := t.estimates && reply.Tokens <= 0
	if estimated {
		reply.Tokens = maxTextOverhead + maxTokensIn(t.options.Prefix, item.Text, item.Text2)
	}
	reply.Tokens = max(0, reply.Tokens)
	return tokenCount{input: reply.Tokens, estimated: estimated}
}

func (t tokenCounter) answer(question contract.Question, reply *contract.Answer) tokenCount {
	estimated := t.estimates && reply.Tokens <= 0
	if estimated {
		reply.Tokens = t.maxPromptTokens(contract.Prompt{}) + maxTokensIn(t.textsOf(question)...)
	}
	reply.Tokens = max(0, reply.Tokens)
	return tokenCount{input: reply.Tokens, estimated: estimated}
}

// textsOf returns all that a judge may read to answer a question.
func (t tokenCounter) textsOf(question contract.Question) []string {
	texts := []string{t.task.Description, question.Text, question.Text2}
	for _, label := range question.Labels {
		texts = append(texts, t.task.Labels[label], t.task.LabelDescription(label))
	}
	return texts
}

func (t tokenCounter) maxPromptTokens(prompt contract.Prompt) int {
	fromOptions := maxTokensIn(t.options.Template, string(t.options.Extra))
	return maxChatOverhead + maxTokensIn(prompt.System, prompt.User, prompt.Start) + fromOptions
}

// replyLimit is the most tokens that a model is allowed for a reply, with any that it reasons in.
func (t tokenCounter) replyLimit(request contract.Generation) int {
	return max(request.Sampling.MaxTokens+t.options.ExtraTokens, tokenLimitIn(t.options.Extra))
}

// maxTokensIn bounds the tokens of some texts in any script. A tokenizer's smallest piece is one byte, and rare
// characters, digits and symbols do take about a token for each byte.
func maxTokensIn(texts ...string) int {
	tokens := 0
	for _, text := range texts {
		tokens += len(text)
	}
	return tokens
}

// tokenLimitFields are the names that services give to a reply's limit of tokens.
var tokenLimitFields = []string{
	"max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "n_predict",
}

// tokenLimitIn returns the highest limit of tokens in a JSON object, at any depth. It is 0 if there is none.
func tokenLimitIn(value json.RawMessage) int {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(value, &fields) // a value that is no object has no fields

	highest := 0
	for name, field := range fields {
		highest = max(highest, tokenLimitIn(field))
		if !slices.Contains(tokenLimitFields, name) {
			continue
		}
		var limit float64
		if err := json.Unmarshal(field, &limit); err == nil {
			highest = max(highest, int(min(limit, highestTokenLimit)))
		}
	}
	return highest
}
