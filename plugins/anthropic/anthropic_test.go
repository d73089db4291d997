package anthropic

import (
	"net/http"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/plugins/internal/service/servicetest"
)

func TestAModelThatThinksWithinItsLimitStillAnswers(t *testing.T) {
	s := servicetest.New(t, func(r servicetest.Request) (int, string) {
		if r.Body["max_tokens"].(float64) < 500 {
			return http.StatusOK, `{"content": [{"type": "thinking"}], "stop_reason": "max_tokens"}`
		}
		return http.StatusOK, `{"content": [{"type": "thinking"}, {"type": "text", "text": "Fine."}],
			"stop_reason": "end_turn"}`
	})
	m := plugintest.New(t, Components()...).Model("anthropic", s.Options("m", ""), plugin.Env{})
	request := plugin.Generation{Prompt: plugin.Prompt{User: "Write."}, Sampling: plugin.Sampling{MaxTokens: 56}}
	for _, reply := range check.Must(m.Generate(t.Context(), []plugin.Generation{request, request}))(t) {
		check.Equal(t, "the text", reply.Text, "Fine.")
	}
	check.Equal(t, "the requests", len(s.Requests()), 3)
}
