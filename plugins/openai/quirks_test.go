package openai

// These tests are of the ways in which real servers and models differ from the plain API.

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/plugins/internal/service"
	"github.com/langkern/langkern/plugins/internal/service/servicetest"
)

type request = servicetest.Request

func always(status int, body string) func(request) (int, string) {
	return func(request) (int, string) { return status, body }
}

func chatBody(content, reasoning, finish string) string {
	const format = `{"choices": [{"message": {"content": %q, "reasoning": %q}, "finish_reason": %q}],
		"usage": {"prompt_tokens": 10, "completion_tokens": 5}}`
	return fmt.Sprintf(format, content, reasoning, finish)
}

func openAt(t *testing.T, options string) plugin.RemoteModel {
	return plugintest.New(t, Components()...).Model("openai", options, plugin.Env{})
}

func write(t *testing.T, m plugin.Generator, start string) (plugin.Completion, error) {
	replies, err := m.Generate(t.Context(), []plugin.Generation{{
		Prompt:   plugin.Prompt{User: "Write.", Start: start},
		Sampling: plugin.Sampling{Temperature: 0.9, MaxTokens: 50, Stop: []string{`"`, "\n"}},
	}})
	if err != nil {
		return plugin.Completion{}, err
	}
	return replies[0], nil
}

func TestAModelThatThinksGetsRoomWithNoOption(t *testing.T) {
	const outOfTokens = `{"error": {"message":
		"Could not finish the message because max_tokens or model output limit was reached."}}`
	for name, cramped := range map[string]func(request) (int, string){
		"Ollama stops in the thinking": always(http.StatusOK, chatBody("", "", "stop")),
		"the limit is reached":         always(http.StatusOK, chatBody("A fi", "Hm.", "length")),
		"the thinking is in the text":  always(http.StatusOK, chatBody("<think>", "", "stop")),
		"OpenAI answers 400":           always(http.StatusBadRequest, outOfTokens),
	} {
		t.Run(name, func(t *testing.T) {
			s := servicetest.New(t, func(r request) (int, string) {
				if r.Body["stop"] != nil || r.Body["max_tokens"].(float64) < 1000 {
					return cramped(r)
				}
				return http.StatusOK, chatBody("<think>\nHm.\n</think>\n\nA fine film.\nMore.", "", "stop")
			})
			m := openAt(t, s.Options("m", ""))
			first := check.Must(write(t, m, ""))(t)
			second := check.Must(write(t, m, ""))(t)
			check.Equal(t, "the first text", first.Text, "A fine film.")
			check.Equal(t, "the second text", second.Text, "A fine film.")
			check.Equal(t, "the requests", len(s.Requests()), 3)
			check.Equal(t, "whether the wasted request is counted", first.OutputTokens > second.OutputTokens, true)
		})
	}
}

func TestALongReplyWithNoThinkingIsNotAskedForAgain(t *testing.T) {
	s := servicetest.New(t, always(http.StatusOK, chatBody("On and on", "", "length")))
	reply := check.Must(write(t, openAt(t, s.Options("m", "")), ""))(t)
	check.Equal(t, "the finish", reply.Finish, plugin.FinishLength)
	check.Equal(t, "the requests", len(s.Requests()), 1)
}

func TestAnyRepeatedEndOfTheStartIsRemoved(t *testing.T) {
	const start = `"It rains." In French: "`
	for _, content := range []string{start + `Il pleut."`, `In French: "Il pleut."`, `“Il pleut.”`, `Il pleut."`} {
		s := servicetest.New(t, always(http.StatusOK, chatBody(content, "", "stop")))
		reply := check.Must(write(t, openAt(t, s.Options("m", "")), start))(t)
		check.Equal(t, "the text of "+content, reply.Text, "Il pleut.")
	}
}

func TestAnErrorAboutOneTextIsARefusal(t *testing.T) {
	for _, answer := range []func(request) (int, string){
		always(403, `{"error": {"code": 403, "metadata": {"reasons": ["hate"], "flagged_input": "Write."}}}`),
		always(400, `{"error": {"message": "Your prompt was flagged", "code": "invalid_prompt"}}`),
		always(400, `{"error": {"message": "Too many tokens", "code": "context_length_exceeded"}}`),
		always(400, `{"error": {"message": "This model's maximum context length is 4096 tokens."}}`),
	} {
		s := servicetest.New(t, answer)
		for _, api := range []string{apiChat, apiCompletions, apiLlamaCpp} {
			m := openAt(t, s.Options("m", fmt.Sprintf(`, "api": %q`, api)))
			check.Equal(t, "the finish", check.Must(write(t, m, ""))(t).Finish, plugin.FinishRefused)
			if api != apiChat {
				scores := check.Must(m.Score(t.Context(), []plugin.Continuation{{Text: "a"}}))(t)
				check.Equal(t, "the score", scores[0].LogProb().Sum, math.Inf(-1))
			}
		}
	}
}

func TestOnlyReservedCreditIsWaitedFor(t *testing.T) {
	for source, want := range map[string]bool{"openrouter_in_flight_budget": true, "openrouter_credits": false} {
		body := fmt.Sprintf(`{"error": {"code": 402, "metadata": {"limit_source": %q}}}`, source)
		s := servicetest.New(t, always(http.StatusPaymentRequired, body))
		_, err := write(t, openAt(t, s.Options("m", "")), "")
		check.Equal(t, "whether "+source+" may pass", service.IsTransient(err), want)
	}
}

func TestARefusedTemperatureIsLeftOutOnlyWithANote(t *testing.T) {
	s := servicetest.New(t, func(r request) (int, string) {
		for _, name := range []string{"stop", "temperature"} {
			if r.Body[name] != nil {
				return 400, fmt.Sprintf(`{"error": {"code": "unsupported_parameter", "param": %q}}`, name)
			}
		}
		return http.StatusOK, chatBody("Fine.", "", "stop")
	})
	known := openAt(t, s.Options("gpt-5-mini", ""))
	check.Equal(t, "the text", check.Must(write(t, known, ""))(t).Text, "Fine.")
	check.Equal(t, "the notes", len(check.Must(known.Load(t.Context(), nil))(t).Notes), 1)

	_, err := write(t, openAt(t, s.Options("my-deployment", "")), "")
	check.Fails(t, err, "leave temperature out of the option send")
}

func TestExactSamplingLeavesNothingToTheServer(t *testing.T) {
	s := servicetest.New(t, always(http.StatusOK, `{"choices": [{"text": "Fine."}]}`))
	m := openAt(t, s.Options("m", `, "api": "completions", "exact_sampling": true, "send": ["top_p", "top_k"]`))
	check.Must(m.Generate(t.Context(), []plugin.Generation{{Sampling: plugin.Sampling{TopK: 7, MaxTokens: 1}}}))(t)
	for name, want := range map[string]any{"top_k": 7.0, "top_p": 1.0, "min_p": 0.0, "repetition_penalty": 1.0} {
		check.Equal(t, name, s.Requests()[0].Body[name], want)
	}
}

// llamaRouter is llama.cpp in router mode, with a template that always opens the model's thinking.
func llamaRouter(r request) (int, string) {
	if r.Body["model"] != "m" {
		return 400, `{"error": {"message": "model name is missing from the request"}}`
	}
	switch r.Path {
	case "/apply-template":
		return 200, `{"prompt": "<assistant><think>\n"}`
	case "/tokenize":
		return 200, `{"tokens": [7]}`
	case "/embeddings":
		return 200, `[{"index": 0, "embedding": [[1, 0]]}]`
	case "/v1/embeddings":
		return 200, oneVector
	}
	return 200, `{"content": "a", "completion_probabilities": [{"id": 7, "logprob": -1}]}`
}

func TestLlamaCppWritesScoresAndEmbedsAtOneAddress(t *testing.T) {
	s := servicetest.New(t, llamaRouter)
	m := openAt(t, s.Options("m", `, "api": "llama.cpp"`))
	check.Must(write(t, m, `"`))(t)
	check.DeepEqual(t, "the template's variables", s.Requests()[0].Body["chat_template_kwargs"],
		any(map[string]any{"enable_thinking": false}))
	check.Equal(t, "the prompt", s.Requests()[1].Body["prompt"], any("<assistant><think>\n\n</think>\n\n\""))

	check.Must(m.Score(t.Context(), []plugin.Continuation{{Prompt: plugin.Prompt{User: "Write."}, Text: "a"}}))(t)
	check.OK(t, embedOne(t, plugintest.New(t, Components()...).Embedder("openai", s.Options("m", ""), plugin.Env{})))
}

func TestOnlyATextThatIsTooLongIsCut(t *testing.T) {
	s := servicetest.New(t, func(r request) (int, string) {
		var data []string
		for i, text := range r.Body["input"].([]any) {
			size := len(text.(string))
			if size > 20_000 {
				return 400, `{"error": {"message": "This model's maximum context length is 8192 tokens"}}`
			}
			data = append(data, fmt.Sprintf(`{"index": %d, "embedding": [%d]}`, i, size))
		}
		return 200, `{"data": [` + strings.Join(data, ",") + `]}`
	})
	e := plugintest.New(t, Components()...).Embedder("openai", s.Options("m", `, "normalize": false`), plugin.Env{})
	items := []plugin.Item{{Text: "a"}, {Text: strings.Repeat("é", 400_000)}, {Text: "abc"}}
	got := check.Must(e.Embed(t.Context(), items))(t)
	for i, bytes := range []float32{1, 18_000, 3} {
		check.Equal(t, "the bytes that were embedded", got[i].Vector[0], bytes)
		check.Equal(t, "whether the text was cut", got[i].Truncated, i == 1)
	}
}
