package openai

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

// fakeServer has one reply for each path. A reply that is an error comes with the status 503.
type fakeServer struct {
	URL     string
	mu      sync.Mutex
	replies map[string]string
}

func newFakeServer(t *testing.T, replies map[string]string) *fakeServer {
	s := &fakeServer{replies: maps.Clone(replies)}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *fakeServer) set(path, reply string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies[path] = reply
}

func (s *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply, known := s.replies[r.URL.Path]
	if !known {
		w.WriteHeader(http.StatusNotFound)
	} else if strings.HasPrefix(reply, `{"error"`) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_, _ = io.WriteString(w, reply)
}

func (s *fakeServer) embedder(t *testing.T) plugin.RemoteEmbedder {
	options := fmt.Sprintf(`{"model": "m", "base_url": "%s/v1"}`, s.URL)
	return plugintest.New(t, Components()...).Embedder("openai", options, plugin.Env{})
}

func (s *fakeServer) model(t *testing.T, api string) plugin.RemoteModel {
	options := fmt.Sprintf(`{"model": "m", "base_url": "%s/v1", "api": %q}`, s.URL, api)
	return plugintest.New(t, Components()...).Model("openai", options, plugin.Env{})
}

func (s *fakeServer) revision(t *testing.T) plugin.Revision {
	return check.Must(s.embedder(t).Load(t.Context(), nil))(t)
}

const oneVector = `{"data": [{"index": 0, "embedding": [1, 2]}]}`

func embedOne(t *testing.T, embedder plugin.Embedder) error {
	_, err := embedder.Embed(t.Context(), []plugin.Item{{Text: "a"}})
	return err
}

// In each reply, MODEL is what changes with the model, and NOISE what changes without it.
func TestTheFingerprintFollowsTheServersModelAlone(t *testing.T) {
	for _, c := range []struct{ path, reply string }{
		{"/props", `{"model_path": "/MODEL/model.gguf", "total_slots": NOISE}`},
		{"/props", `{"model_path": "model.gguf", "chat_template": "MODEL", "media_marker": "NOISE"}`},
		{"/v1/models", `{"data": [{"id": "m", "created": NOISE, "meta": {"size": MODEL, "n_ctx": NOISE}}]}`},
		{"/v1/models", `{"data": [{"id": "MODEL.gguf", "created": NOISE}]}`},
		{"/v1/models", `{"data": [{"id": "other", "root": "NOISE"}, {"id": "m", "root": "org/MODEL"}]}`},
		{"/info", `{"model_id": "org/e", "model_sha": "MODEL", "max_batch_tokens": NOISE}`},
		{"/info", `{"model_id": "org/e", "model_type": {"embedding": {"pooling": "MODEL"}}, "version": "NOISE"}`},
		{"/api/tags", `{"models": [{"name": "other", "digest": "NOISE"}, {"name": "m:latest", "digest": "MODEL"}]}`},
	} {
		revisionWith := func(model, noise string) plugin.Revision {
			reply := strings.NewReplacer("MODEL", model, "NOISE", noise).Replace(c.reply)
			return newFakeServer(t, map[string]string{c.path: reply}).revision(t)
		}
		first := revisionWith("1", "1")
		restarted := revisionWith("1", "2")
		changed := revisionWith("2", "1")
		if first.ID != "m" {
			t.Errorf("%s: got the ID %q, want m", c.reply, first.ID)
		}
		if restarted.Fingerprint != first.Fingerprint {
			t.Errorf("%s: got %q after a restart, want %q", c.reply, restarted.Fingerprint, first.Fingerprint)
		}
		if changed.Fingerprint == first.Fingerprint {
			t.Errorf("%s: got %q with another model too, want another fingerprint", c.reply, first.Fingerprint)
		}
	}
}

func TestAServerThatDoesNotTellStillWorks(t *testing.T) {
	for _, reply := range []string{"<html>", "[]", `{"data": 3}`, `{"data": [{"id": "m", "created": 5}]}`} {
		s := newFakeServer(t, map[string]string{"/props": reply, "/v1/models": reply, "/v1/embeddings": oneVector})
		got := s.revision(t)
		if got.ID != "m" {
			t.Errorf("%s: got the ID %q, want m", reply, got.ID)
		}
		if got.Fingerprint != "" {
			t.Errorf("%s: got the fingerprint %q, want none", reply, got.Fingerprint)
		}
		if got.Unreachable {
			t.Errorf("%s: the server counts as unreachable, but it answered", reply)
		}
		check.OK(t, embedOne(t, s.embedder(t)))
	}
}

func TestAModelThatIsStillLoadingIsWaitedFor(t *testing.T) {
	t.Parallel()
	s := newFakeServer(t, map[string]string{"/props": `{"error": {"code": 503, "message": "Loading model"}}`})
	time.AfterFunc(2*askTries*askPause, func() { s.set("/props", `{"model_path": "a.gguf"}`) })
	embedder := s.embedder(t)
	s.set("/v1/embeddings", oneVector)
	check.OK(t, embedOne(t, embedder))
}

func TestARunStopsWhenTheServersModelChanges(t *testing.T) {
	t.Parallel()
	s := newFakeServer(t, map[string]string{"/info": `{"model_id": "first"}`, "/v1/embeddings": oneVector})
	embedder := s.embedder(t)
	check.OK(t, embedOne(t, embedder))
	s.set("/info", `{"model_id": "second"}`)
	time.Sleep(trustFor)
	check.Fails(t, embedOne(t, embedder), "has changed from first", "to second")
	check.Fails(t, embedOne(t, embedder), "has changed")
}

func TestAServerThatNamesItsModelOnlyAfterTheStartIsRefused(t *testing.T) {
	t.Parallel()
	s := newFakeServer(t, map[string]string{"/info": `{"error": {"message": "busy"}}`, "/v1/embeddings": oneVector})
	embedder := s.embedder(t)
	s.set("/info", `{"model_id": "late"}`)
	check.Fails(t, embedOne(t, embedder), "did not answer at the start", "late")
}

func TestAnEmbeddingMustBeAllNumbersOfOneLength(t *testing.T) {
	for embedding, want := range map[string]string{
		`[1, null]`:  "null in place of a number",
		`null`:       "null in place of a number",
		`[1, "2"]`:   "another format",
		`[1, 1e300]`: "another format",
		`[]`:         "an empty vector",
		`[1, 2, 3]`:  "2 values, and then 3",
	} {
		s := newFakeServer(t, map[string]string{"/v1/embeddings": oneVector})
		embedder := s.embedder(t)
		check.OK(t, embedOne(t, embedder))
		s.set("/v1/embeddings", strings.Replace(oneVector, "[1, 2]", embedding, 1))
		check.Fails(t, embedOne(t, embedder), want)
	}
}

func TestEveryTokenNeedsALogProbability(t *testing.T) {
	echo := func(values string) string {
		return `{"choices": [{"logprobs": {"tokens": ["a", "b", "c"], "token_logprobs": ` + values + `}}]}`
	}
	forced := func(second string) string {
		return `{"content": "bc", "completion_probabilities": [{"id": 1, "logprob": -1}` + second + `]}`
	}
	for _, c := range []struct{ api, reply, want string }{
		{apiCompletions, echo(`[null, -1, null]`), "returned null"},
		{apiCompletions, echo(`[null, -1, "x"]`), "another format"},
		{apiCompletions, echo(`[null, -1]`), "did not return log-probabilities"},
		{apiLlamaCpp, forced(`, {"id": 2, "logprob": null}`), "returned null"},
		{apiLlamaCpp, forced(`, {"id": 2}`), "returned null"},
		{apiLlamaCpp, forced(``), "1 log-probabilities for 2 tokens"},
	} {
		s := newFakeServer(t, map[string]string{
			"/v1/completions": c.reply, "/completion": c.reply, "/tokenize": `{"tokens": [1, 2]}`,
		})
		request := []plugin.Continuation{{Prompt: plugin.Prompt{Start: "a"}, Text: "bc"}}
		_, err := s.model(t, c.api).Score(t.Context(), request)
		check.Fails(t, err, c.want)
	}
}
