package host

import (
	"testing"

	"github.com/langkern/langkern/core/plugin"
)

// builtinModel returns a component with these options, which is a service or else the local engine.
func builtinModel(service bool, options string) *Component {
	return &Component{
		Kind:    plugin.KindModel,
		Choice:  Choice{Options: []byte(options)},
		process: &process{builtin: true},
		traits:  plugin.Traits{Service: service},
	}
}

func TestOnlyAMissingCountOfACompletionIsEstimated(t *testing.T) {
	// The prompt has five characters, and 15 bytes.
	request := plugin.Generation{Prompt: plugin.Prompt{User: "สวัสด"}, Sampling: plugin.Sampling{MaxTokens: 8}}
	const prompt = chatAllowance + 15
	service := builtinModel(true, `{}`)
	const extra = `{"generationConfig":{"maxOutputTokens":900}}`
	for _, c := range []struct {
		name      string
		component *Component
		reply     plugin.Completion
		want      tokenCount
	}{
		{"reported", service, plugin.Completion{PromptTokens: 3, OutputTokens: 2}, tokenCount{3, 2, false}},
		{"no counts", service, plugin.Completion{Text: "Hi"}, tokenCount{prompt, 8, true}},
		{"negative input", service, plugin.Completion{PromptTokens: -3, OutputTokens: 2}, tokenCount{prompt, 2, true}},
		{"negative output", service, plugin.Completion{PromptTokens: 3, OutputTokens: -2}, tokenCount{3, 8, true}},
		{"past its limit", service, plugin.Completion{Text: "twelve bytes", PromptTokens: 3}, tokenCount{3, 12, true}},
		{"refused", service, plugin.Completion{Finish: plugin.FinishRefused, PromptTokens: 3}, tokenCount{3, 0, false}},
		{
			"with room to reason", builtinModel(true, `{"extra_tokens": 100}`),
			plugin.Completion{PromptTokens: 3}, tokenCount{3, 108, true},
		},
		{
			"with a limit of its own", builtinModel(true, `{"extra": `+extra+`}`),
			plugin.Completion{}, tokenCount{prompt + len(extra), 900, true},
		},
		{"local", builtinModel(false, `{}`), plugin.Completion{PromptTokens: 3}, tokenCount{3, 0, false}},
	} {
		got := countCompletion(c.component, request, &c.reply)
		if got != c.want || c.reply.PromptTokens != got.input || c.reply.OutputTokens != got.output {
			t.Errorf("%s: got %+v and the reply %+v, want %+v", c.name, got, c.reply, c.want)
		}
	}
}

func TestOnlyAMissingCountOfAScoreIsEstimated(t *testing.T) {
	prompt := plugin.Prompt{Start: "It was"}
	two := []float64{-1, -1}
	for _, c := range []struct {
		name    string
		request plugin.Continuation
		reply   plugin.Score
		want    tokenCount
	}{
		{
			"reported", plugin.Continuation{Prompt: prompt, Text: " fine"},
			plugin.Score{LogProbs: two, PromptTokens: 3}, tokenCount{input: 5},
		},
		{
			"missing", plugin.Continuation{Prompt: prompt, Text: " fine"},
			plugin.Score{LogProbs: two}, tokenCount{input: chatAllowance + len("It was fine"), estimated: true},
		},
		{"no text", plugin.Continuation{Prompt: prompt}, plugin.Score{}, tokenCount{}},
		{"no prompt", plugin.Continuation{Text: "Fine"}, plugin.Score{LogProbs: two}, tokenCount{input: 2}},
	} {
		if got := countScore(builtinModel(true, `{}`), c.request, &c.reply); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestAnEmbedderIsEstimatedOnlyIfItMayBeBilled(t *testing.T) {
	item := plugin.Item{Text: "包裹"}
	outside := &Component{Kind: plugin.KindEmbedder, process: &process{}}
	outside.Choice.Options = []byte(`{"prefix": "query: "}`)
	if got := countEmbedding(outside, item, &plugin.Embedding{Tokens: -1}); got != (tokenCount{}) {
		t.Errorf("with no price got %+v, want no tokens", got)
	}
	outside.controls.Price.Input = 1
	want := tokenCount{input: textAllowance + len("query: ") + 6, estimated: true}
	if got := countEmbedding(outside, item, &plugin.Embedding{}); got != want {
		t.Errorf("with a price got %+v, want %+v", got, want)
	}
}
