package gemini

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/plugins/internal/service/servicetest"
)

// thinkingService counts thinking against the limit of tokens, as the API does.
func thinkingService(r servicetest.Request) (int, string) {
	if r.Body["generationConfig"].(map[string]any)["maxOutputTokens"].(float64) < 500 {
		return http.StatusOK, `{"candidates": [{"finishReason": "MAX_TOKENS"}],
			"usageMetadata": {"thoughtsTokenCount": 56}}`
	}
	return http.StatusOK, `{"candidates": [{"content": {"parts": [{"text": "Fine."}]}, "finishReason": "STOP"}]}`
}

func TestATemperatureThatWouldBeIgnoredIsNotedAndNotSent(t *testing.T) {
	for name, ignores := range map[string]bool{
		"gemini-2.5-flash":             false,
		"gemini-3.5-flash":             false,
		"models/gemini-3.5-flash-lite": true,
		"gemini-3.6-flash":             true,
		"gemini-4-pro":                 true,
		"gemini-flash-latest":          true,
	} {
		s := servicetest.New(t, thinkingService)
		m := plugintest.New(t, Components()...).Model("gemini", s.Options(name, ""), plugin.Env{})
		request := plugin.Generation{Sampling: plugin.Sampling{Temperature: 1, MaxTokens: 56}}
		replies := check.Must(m.Generate(t.Context(), []plugin.Generation{request}))(t)
		check.Equal(t, name+": the text", replies[0].Text, "Fine.")

		_, sent := s.Requests()[0].Body["generationConfig"].(map[string]any)["temperature"]
		check.Equal(t, name+": whether the temperature is sent", sent, !ignores)
		notes := check.Must(m.Load(t.Context(), nil))(t).Notes
		check.Equal(t, name+": whether there is a note", len(notes) > 0, ignores)
	}
}

func TestEachEmbedderGetsItsTaskInItsOwnWay(t *testing.T) {
	for name, inText := range map[string]bool{"gemini-embedding-001": false, "gemini-embedding-2": true} {
		s := servicetest.New(t, func(servicetest.Request) (int, string) {
			return http.StatusOK, `{"embeddings": [{"values": [1]}]}`
		})
		e := plugintest.New(t, Components()...).Embedder("gemini", s.Options(name, ""), plugin.Env{})
		check.Must(e.Embed(t.Context(), []plugin.Item{{Text: "Fine."}}))(t)

		sent := fmt.Sprint(s.Requests()[0].Body)
		check.Equal(t, name+": whether taskType is sent", strings.Contains(sent, "taskType"), !inText)
		check.Equal(t, name+": whether the text has the task",
			strings.Contains(sent, "task: classification | query: Fine."), inText)
	}
}
