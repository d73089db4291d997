package host

import (
	"testing"

	"github.com/langkern/langkern/internal/contract"
)

// modelCounter returns the counter of a built-in model with these options. It is a service, or else the local engine.
func modelCounter(service bool, options string) tokenCounter {
	def := builtinDefinition(contract.KindModel, "m", "", options)
	def.traits.Service = service
	return newTokenCounter(def)
}

func TestOnlyAMissingCountOfACompletionIsEstimated(t *testing.T) {
	// The prompt has five characters, and 15 bytes.
	request := contract.Generation{Prompt: contract.Prompt{User: "สวัสด"}, Sampling: contract.Sampling{MaxTokens: 8}}
	const prompt = maxChatOverhead + 15
	const extra = `{"generationConfig":{"maxOutputTokens":900}}`
	service := modelCounter(true, `{}`)
	type reply = contract.Completion

	for _, c := range []struct {
		name    string
		counter tokenCounter
		reply   reply
		want    tokenCount
	}{
		{"reported", service, reply{PromptTokens: 3, OutputTokens: 2}, tokenCount{3, 2, false}},
		{"no counts", service, reply{Text: "Hi"}, tokenCount{prompt, 8, true}},
		{"negative input", service, reply{PromptTokens: -3, OutputTokens: 2}, tokenCount{prompt, 2, true}},
		{"negative output", service, reply{PromptTokens: 3, OutputTokens: -2}, tokenCount{3, 8, true}},
		{"past its limit", service, reply{Text: "twelve bytes", PromptTokens: 3}, tokenCount{3, 12, true}},
		{"refused", service, reply{Finish: contract.FinishRefused, PromptTokens: 3}, tokenCount{3, 0, false}},
		{
			"with room to reason", modelCounter(true, `{"extra_tokens": 100}`),
			reply{PromptTokens: 3}, tokenCount{3, 108, true},
		},
		{
			"with a limit of its own", modelCounter(true, `{"extra": `+extra+`}`),
			reply{}, tokenCount{prompt + len(extra), 900, true},
		},
		{"local", modelCounter(false, `{}`), reply{PromptTokens: 3}, tokenCount{3, 0, false}},
	} {
		got := c.counter.completion(request, &c.reply)
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
		if c.reply.PromptTokens != got.input {
			t.Errorf("%s: the reply has %d prompt tokens, want %d", c.name, c.reply.PromptTokens, got.input)
		}
		if c.reply.OutputTokens != got.output {
			t.Errorf("%s: the reply has %d output tokens, want %d", c.name, c.reply.OutputTokens, got.output)
		}
	}
}

func TestOnlyAMissingCountOfAScoreIsEstimated(t *testing.T) {
	prompt := contract.Prompt{Start: "It was"}
	two := []float64{-1, -1}
	for _, c := range []struct {
		name    string
		request contract.Continuation
		reply   contract.Score
		want    tokenCount
	}{
		{
			"reported", contract.Continuation{Prompt: prompt, Text: " fine"},
			contract.Score{LogProbs: two, PromptTokens: 3}, tokenCount{input: 5},
		},
		{
			"missing", contract.Continuation{Prompt: prompt, Text: " fine"},
			contract.Score{LogProbs: two}, tokenCount{input: maxChatOverhead + len("It was fine"), estimated: true},
		},
		{"no text", contract.Continuation{Prompt: prompt}, contract.Score{}, tokenCount{}},
		{"no prompt", contract.Continuation{Text: "Fine"}, contract.Score{LogProbs: two}, tokenCount{input: 2}},
	} {
		if got := modelCounter(true, `{}`).score(c.request, &c.reply); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestAnEmbedderIsEstimatedOnlyIfItMayBeBilled(t *testing.T) {
	item := contract.Item{Text: "包裹"}
	outside := builtinDefinition(contract.KindEmbedder, "e", "", `{"prefix": "query: "}`)
	outside.plugin.builtin = false
	if got := newTokenCounter(outside).embedding(item, &contract.Embedding{Tokens: -1}); got != (tokenCount{}) {
		t.Errorf("with no price got %+v, want no tokens", got)
	}
	outside.controls.Price.Input = 1
	want := tokenCount{input: maxTextOverhead + len("query: ") + 6, estimated: true}
	if got := newTokenCounter(outside).embedding(item, &contract.Embedding{}); got != want {
		t.Errorf("with a price got %+v, want %+v", got, want)
	}
}
