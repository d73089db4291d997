package openai

import (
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

func (s *fakeServer) open(t *testing.T, kind plugin.Kind, more string) *plugin.Remote {
	options := `{"model": "m", "base_url": "` + s.URL + `/v1"` + more + `}`
	return plugintest.New(t, Components()...).Open(kind, "openai", options, plugin.Env{})
}

func (s *fakeServer) revision(t *testing.T) plugin.Revision {
	return check.Must(s.open(t, plugin.KindEmbedder, "").Load(t.Context(), nil))(t)
}

const oneVector = `{"data": [{"index": 0, "embedding": [1, 2]}]}`

func embedOne(t *testing.T, embedder *plugin.Remote) error {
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
		if first.ID != "m" || first.Fingerprint != restarted.Fingerprint || first.Fingerprint == changed.Fingerprint {
			t.Errorf("%s: got %+v, then %q after a restart and %q with another model",
				c.reply, first, restarted.Fingerprint, changed.Fingerprint)
		}
	}
}

func TestAServerThatDoesNotTellStillWorks(t *testing.T) {
	for _, reply := range []string{"<html>", "[]", `{"data": 3}`, `{"data": [{"id": "m", "created": 5}]}`} {
		s := newFakeServer(t, map[string]string{"/props": reply, "/v1/models": reply, "/v1/embeddings": oneVector})
		if got := s.revision(t); got.ID != "m" || got.Fingerprint != "" || got.Unreachable {
			t.Errorf("%s: got %+v, want the name alone", reply, got)
		}
		check.OK(t, embedOne(t, s.open(t, plugin.KindEmbedder, "")))
	}
}

func TestAModelThatIsStillLoadingIsWaitedFor(t *testing.T) {
	t.Parallel()
	s := newFakeServer(t, map[string]string{"/props": `{"error": {"code": 503, "message": "Loading model"}}`})
	time.AfterFunc(2*askTries*askPause, func() { s.set("/props", `{"model_path": "a.gguf"}`) })
	embedder := s.open(t, plugin.KindEmbedder, "")
	s.set("/v1/embeddings", oneVector)
	check.OK(t, embedOne(t, embedder))
}

func TestARunStopsWhenTheServersModelChanges(t *testing.T) {
	t.Parallel()
	s := newFakeServer(t, map[string]string{"/info": `{"model_id": "first"}`, "/v1/embeddings": oneVector})
	embedder := s.open(t, plugin.KindEmbedder, "")
	check.OK(t, embedOne(t, embedder))
	s.set("/info", `{"model_id": "second"}`)
	time.Sleep(trustFor)
	check.Fails(t, embedOne(t, embedder), "has changed from first", "to second")
	check.Fails(t, embedOne(t, embedder), "has changed")
}

func TestAServerThatNamesItsModelOnlyAfterTheStartIsRefused(t *testing.T) {
	t.Parallel()
	s := newFakeServer(t, map[string]string{"/info": `{"error": {"message": "busy"}}`, "/v1/embeddings": oneVector})
	embedder := s.open(t, plugin.KindEmbedder, "")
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
		embedder := s.open(t, plugin.KindEmbedder, "")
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
		_, err := s.open(t, plugin.KindModel, `, "api": "`+c.api+`"`).Score(t.Context(), request)
		check.Fails(t, err, c.want)
	}
}
