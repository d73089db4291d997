package e2e

// These tests are of hosted services that fail, refuse, or give replies that cannot be used.

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestAServerThatIgnoresEchoIsCaughtBeforeTheRun(t *testing.T) {
	t.Parallel()
	service := newFakeService(t)
	_, err := newAccount(t).tryRemote(service.asWriter("openai", "no-echo", "api: completions"), "chain.prior=false")
	check.Fails(t, err, "exit status 2", "models.writer.api", "ignores echo")
	check.Equal(t, "the calls", service.calls(), 1)
}

// failAtRandom makes a service fail a third of its calls, in five ways that a retry can get past.
func failAtRandom(service *fakeService) {
	var mu sync.Mutex
	rng := rand.New(rand.NewPCG(1, 2))
	service.intercept = func(w http.ResponseWriter, _ *http.Request, reply []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		switch rng.IntN(15) {
		case 0:
			const slowDown = `{"error": {"message": "Slow down", "code": "rate_limit_exceeded"}}`
			w.Header().Set("Retry-After-Ms", "3")
			http.Error(w, slowDown, http.StatusTooManyRequests)
		case 1:
			http.Error(w, "<html>Bad gateway</html>", http.StatusBadGateway)
		case 2:
			panic(http.ErrAbortHandler) // drops the connection
		case 3:
			_, _ = w.Write(reply[:len(reply)/2])
		case 4:
			_, _ = io.WriteString(w, `{"error": {"message": "The provider is down", "code": 503}}`)
		default:
			return false
		}
		return true
	}
}

func TestFailingCallsChangeNothingAndASecondRunMakesNone(t *testing.T) {
	t.Parallel()
	service := newFakeService(t)
	sets := []string{
		service.asWriter("openai", "vllm", "api: completions"),
		service.asEmbedder("openai", "openai"),
		"chain.prior=false",
	}
	clean := newAccount(t).runRemote(sets...)
	cleanCalls := service.calls()

	failAtRandom(service)
	user := newAccount(t)
	retried := user.runRemote(sets...)
	wantSameRows(t, "the trace with failing calls", retried.trace(t), clean.trace(t))
	wantAtLeast(t, "the tries, with retries", float64(service.calls()-cleanCalls), 1.25*float64(cleanCalls))

	// A failed try that may have been paid for is counted too, with an estimate of its tokens.
	estimated := retried.Usage.EstimatedCalls
	wantAbove(t, "the estimated calls", estimated, 0)
	check.Equal(t, "the counted calls", retried.Usage.Calls, clean.Usage.Calls+estimated)
	wantAbove(t, "the counted tokens", retried.Usage.Tokens, clean.Usage.Tokens)

	// The cache answers a second run, and an export of it answers someone who has no key.
	callsSoFar := service.calls()
	cached := user.runRemote(sets...)
	export := filepath.Join(t.TempDir(), "replies.jsonl")
	user.must("cache", "export", export)
	keyless := newAccountWithoutKey(t)
	keyless.must("cache", "import", export)
	replayed := keyless.runRemote(append(sets, "--cache=replay")...)
	for name, run := range map[string]finishedRun{"the second run": cached, "the replay": replayed} {
		wantSameRows(t, "the trace of "+name, run.trace(t), clean.trace(t))
		check.Equal(t, "the calls of "+name, run.Usage.Calls, 0)
		check.Equal(t, "the dollars of "+name, run.Usage.Dollars, 0)
		check.Equal(t, "the tokens of "+name, run.Usage.Tokens, clean.Usage.Tokens)
	}
	check.Equal(t, "the requests after the runs from the cache", service.calls(), callsSoFar)

	_, err := keyless.tryRemote(append(sets, "--cache=replay", "seed=2")...)
	check.Fails(t, err, "exit status 1", "a replay makes no call")
	_, err = keyless.tryRemote(sets...)
	check.Fails(t, err, "exit status 2", "$MY_KEY is not set")
	check.Equal(t, "the requests after the runs with no key", service.calls(), callsSoFar)
}

func TestFinalFaultsAreNamedAndNotRetried(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name   string
		plugin string
		status int
		body   string
		want   string
	}{
		{
			name: "a wrong key", plugin: "openai", status: 401,
			body: `{"error": {"message": "Incorrect API key provided: ` + plantedKey + `"}}`,
			want: "the key was refused",
		},
		{
			name: "no credit", plugin: "openai", status: 429,
			body: `{"error": {"message": "Pay up", "type": "insufficient_quota"}}`,
			want: "the quota or credit is spent",
		},
		{
			name: "a bad parameter", plugin: "openai", status: 400,
			body: `{"error": {"message": "Unsupported parameter: temperature", "code": "unsupported_parameter"}}`,
			want: "Unsupported parameter",
		},
		{
			name: "a huge reply", plugin: "openai", status: 200,
			body: strings.Repeat(" ", 65<<20),
			want: "a reply of over 64 MB",
		},
		{
			name: "a redirect", plugin: "openai", status: 307,
			want: "307",
		},
		{
			name: "a spending limit", plugin: "anthropic", status: 429,
			body: `{"type": "error", "error": {"type": "rate_limit_error", ` +
				`"details": {"error_code": "enforced_spend_limit_reached"}}}`,
			want: "is spent",
		},
		{
			name: "a daily quota", plugin: "gemini", status: 429,
			body: `{"error": {"code": 429, ` +
				`"details": [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]}}`,
			want: "is spent",
		},
		{
			name: "a wait of a day", plugin: "gemini", status: 429,
			body: `{"error": {"code": 429, "details": [{"retryDelay": "86400.5s"}]}}`,
			want: "which is too long",
		},
	} {
		t.Run(tc.name, func(t *testing.T) { wantFinalError(t, tc.plugin, tc.status, tc.body, tc.want) })
	}
}

// wantFinalError expects a reply to end a run after one call, with an error that names the model and has a phrase.
func wantFinalError(t *testing.T, plugin string, status int, body, phrase string) {
	t.Helper()
	service := newFakeService(t)
	service.intercept = func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
		w.Header().Set("Location", service.URL+"/elsewhere/chat/completions")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	}
	_, err := newAccount(t).tryRemote(service.asWriter(plugin, plugin), "models.writer.limits.concurrency=1")
	check.Fails(t, err, "exit status 1", "model "+plugin, phrase)
	check.Equal(t, "the calls", service.calls(), 1)
}

// oddReplies each have the status 200. want is part of what the command prints, whether it succeeds or fails.
var oddReplies = []struct{ name, command, plugin, body, want string }{
	{
		name: "a refusal from OpenAI", command: "generate", plugin: "openai",
		body: `{"choices": [{"message": {"content": null, "refusal": "No."}, "finish_reason": "stop"}]}`,
		want: `"finish":"refused"`,
	},
	{
		name: "a content filter", command: "generate", plugin: "openai",
		body: `{"error": {"code": "content_filter", "message": "Filtered"}}`,
		want: `"finish":"refused"`,
	},
	{
		name: "a text that OpenAI cut short", command: "generate", plugin: "openai",
		body: `{"choices": [{"message": {"content": "It was"}, "finish_reason": "length"}]}`,
		want: `"text":"It was","finish":"length"`,
	},
	{
		name: "no choices", command: "generate", plugin: "openai",
		body: `{"choices": []}`,
		want: "no choices, or one that failed; gave up after 2 tries",
	},
	{
		name: "a refusal from Anthropic", command: "generate", plugin: "anthropic",
		body: `{"content": [], "stop_reason": "refusal"}`,
		want: `"finish":"refused"`,
	},
	{
		name: "a text that Anthropic cut short", command: "generate", plugin: "anthropic",
		body: `{"content": [], "stop_reason": "max_tokens"}`,
		want: `"finish":"length"`,
	},
	{
		name: "a blocked prompt", command: "generate", plugin: "gemini",
		body: `{"promptFeedback": {"blockReason": "SAFETY"}}`,
		want: `"finish":"refused"`,
	},
	{
		name: "a recitation", command: "generate", plugin: "gemini",
		body: `{"candidates": [{"finishReason": "RECITATION"}]}`,
		want: `"finish":"refused"`,
	},
	{
		name: "too few vectors", command: "embed", plugin: "openai",
		body: `{"data": [{"index": 0, "embedding": [1]}]}`,
		want: "1 vectors for 2 texts",
	},
	{
		name: "a repeated index", command: "embed", plugin: "openai",
		body: `{"data": [{"index": 0, "embedding": [1]}, {"index": 0, "embedding": [1]}]}`,
		want: "index 0, twice",
	},
	{
		name: "vectors of two lengths", command: "embed", plugin: "openai",
		body: `{"data": [{"index": 0, "embedding": [1]}, {"index": 1, "embedding": [1, 2]}]}`,
		want: "differ in length",
	},
}

func TestOddRepliesAreHandledByName(t *testing.T) {
	t.Parallel()
	for _, tc := range oddReplies {
		t.Run(tc.name, func(t *testing.T) {
			service := newFakeService(t)
			service.alwaysReply(http.StatusOK, tc.body)
			args := service.commandArgs(tc.command, tc.plugin, tc.plugin, "limits={retries: 1, backoff: 1ms}")
			output, _ := newAccount(t).tryWithInput("one\ntwo\n", args...)
			wantContains(t, "the output", output, tc.want)
		})
	}
}

func TestNullInAnEmbeddingIsAnErrorForEveryProvider(t *testing.T) {
	t.Parallel()
	// The reply has the vector in the formats of both providers.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": [{"embedding": [1, null]}], "embeddings": [{"values": [1, null]}]}`)
	}))
	defer server.Close()
	for _, plugin := range []string{"openai", "gemini"} {
		t.Run(plugin, func(t *testing.T) {
			args := withSets([]string{"embed", "--model=m"}, "plugin="+plugin, "base_url="+server.URL)
			_, err := newAccount(t).tryWithInput("text\n", args...)
			check.Fails(t, err, "exit status 1", "null in place of a number")
		})
	}
}

func TestGeneratedTextsThatCannotBeUsedNeverJoin(t *testing.T) {
	t.Parallel()
	// Of every four replies, one is garbled, one is an evaluation row, and two are as usual.
	service := newFakeService(t)
	var replies atomic.Int64
	service.intercept = func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
		var text string
		switch replies.Add(1) % 4 {
		case 0:
			text = "a zero \x00 byte"
		case 1:
			text = "When will the refund reach me?"
		default:
			return false
		}
		choice := object{"finish_reason": "stop", "message": object{"content": text}}
		_ = json.NewEncoder(w).Encode(object{"choices": []object{choice}})
		return true
	}
	run := newAccount(t).runRemote(service.asWriter("openai", "openai"), "chain.accept=all", "chain.label=inherited")

	var reasons []string
	for _, row := range run.trace(t) {
		reasons = append(reasons, row.Reason)
	}
	wantAmong(t, "the reasons in the trace", reasons, "garbled")
	wantAmong(t, "the reasons in the trace", reasons, "held_out")
	wantAbove(t, "the texts shared with the evaluation data", run.SharedTexts, 0)
	for _, row := range run.support(t) {
		wantLacks(t, "a support sentence", row.Text, "zero", "reach me")
	}
}
