package e2e

// These tests run the plugins for hosted services against a fake service that works as it should.
// provider_errors_test.go has those in which it does not.

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/langkern/langkern/internal/check"
)

func TestOneExperimentRunsOnEveryProvider(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		provider string
		plugin   string
		notes    int
	}{
		{provider: "openai", plugin: "openai"},
		{provider: "azure", plugin: "openai"},
		{provider: "vllm", plugin: "openai"},
		{provider: "llama.cpp", plugin: "openai"},
		{provider: "ollama", plugin: "openai"},
		{provider: "together", plugin: "openai"},
		{provider: "openrouter", plugin: "openai"},
		{provider: "anthropic", plugin: "anthropic", notes: 1},
		{provider: "gemini", plugin: "gemini"},
	} {
		t.Run(tc.provider, func(t *testing.T) {
			t.Parallel()
			service := newFakeService(t)
			run := newAccount(t).runRemote(
				"use=providers/"+tc.provider,
				service.asWriter(tc.plugin, tc.provider, "price: {input: 2, output: 10}"),
				// The replies of a service that takes no seed depend on the order of the calls.
				"models.writer.limits.concurrency=1",
			)
			wantAtLeast(t, "the score", *run.Score, 0.85)
			wantAbove(t, "the accepted proposals", run.Accepted, 0)
			wantLacks(t, "the first proposal", run.trace(t)[0].Text, `"`, "“")
			check.Equal(t, "the notes", len(run.Notes), tc.notes)

			// A request that asks which model the server has loaded has no body, and is not charged.
			bodies := slices.DeleteFunc(slices.Clone(service.bodies), func(body string) bool { return body == "" })
			wantLacks(t, "the first request", bodies[0], `"n":`)
			generated := len(bodies)
			if tc.provider == "llama.cpp" {
				generated /= 2 // each text takes one more request, to apply the chat template
			}
			check.Equal(t, "the calls", run.Usage.Calls, generated)
			check.Equal(t, "the tokens", run.Usage.Tokens, 15*(generated+run.Usage.CachedCalls))
			check.Near(t, "the dollars", run.Usage.Dollars, float64(generated)*(10*2+5*10)/1e6, 1e-12)
		})
	}
}

func TestSeedsProposalsScoresAndVectorsMayEachComeFromAnotherPlace(t *testing.T) {
	t.Parallel()
	service := newFakeService(t)
	run := newAccount(t).runRemote(
		service.asWriter("anthropic", "anthropic"),
		service.asEmbedder("gemini", "gemini"),
		"models.other="+service.component("openai", "openai"),
		"models.judge={plugin: local, model: "+tinyWriter+"}",
		"proposer={plugin: completion, model: other, scorer: judge}",
		"chain.prior=false",
	)
	wantAbove(t, "the proposals", len(run.trace(t)), 0)
	// The model that scores the proposals is not the one that wrote them.
	check.Equal(t, "whether the run is approximate", run.Approximate, true)
	wantContains(t, "the notes", strings.Join(run.Notes, ""), "approximate")

	_, err := newAccount(t).tryRemote(service.asWriter("openai", "openai"), "proposer.plugin=completion")
	check.Fails(t, err, "exit status 2", "give it a scorer")
}

// The fake service gives each character a log-probability of −1, and the text has five.
func TestServicesScoreOnlyTheTextThatWasAskedAbout(t *testing.T) {
	t.Parallel()
	service := newFakeService(t)
	for _, tc := range []struct{ provider, api string }{
		{"vllm", "completions"},
		{"together", "completions"},
		{"llama", "llama.cpp"},
	} {
		t.Run(tc.provider, func(t *testing.T) {
			args := service.commandArgs("score", "openai", tc.provider, "api="+tc.api)
			output := newAccount(t).mustWithInput(" finé\n", append(args, "--prompt=It was")...)
			wantContains(t, "the output", output, `"log_prob":-5,`)
		})
	}
}

// A busy machine can only lengthen a wait, so each bound on a time here is a bound from below.
func TestLimitsAreKept(t *testing.T) {
	t.Parallel()
	t.Run("concurrency", func(t *testing.T) {
		service := newFakeService(t)
		generateTwelve(t, service, "{concurrency: 2}")
		wantAtMost(t, "the calls under way at once", service.mostActive, 2)
	})
	t.Run("requests per minute", func(t *testing.T) {
		took := generateTwelve(t, newFakeService(t), "{requests_per_minute: 1200}")
		wantAtLeast(t, "the time for 12 calls at 20 a second", took, 400*time.Millisecond)
	})
	t.Run("tokens per minute", func(t *testing.T) {
		took := generateTwelve(t, newFakeService(t), "{tokens_per_minute: 6000, concurrency: 1}")
		wantAtLeast(t, "the time for 180 tokens at 100 a second", took, 500*time.Millisecond)
	})
	t.Run("Retry-After", func(t *testing.T) {
		wantFirstCallRetriedAfterAWait(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		})
	})
	t.Run("a call that hangs", func(t *testing.T) {
		wantFirstCallRetriedAfterAWait(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	})
}

// generateTwelve generates twelve texts under some limits, and returns the time from the first request to the last.
func generateTwelve(t *testing.T, service *fakeService, limits string) time.Duration {
	t.Helper()
	args := service.commandArgs("generate", "openai", "openai", "limits="+limits)
	newAccount(t).mustWithInput(strings.Repeat("x\n", 12), args...)
	last := service.arrivals[len(service.arrivals)-1]
	return last.Sub(service.arrivals[0])
}

// wantFirstCallRetriedAfterAWait has a handler fail the first of twelve calls, in a way that should cost a second.
func wantFirstCallRetriedAfterAWait(t *testing.T, failFirst http.HandlerFunc) {
	t.Helper()
	var hasFailed atomic.Bool
	service := newFakeService(t)
	service.intercept = func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
		if hasFailed.Swap(true) {
			return false
		}
		failFirst(w, r)
		return true
	}
	generateTwelve(t, service, "{concurrency: 1, backoff: 1ms, timeout: 1s}")
	wantAtLeast(t, "the calls", service.calls(), 13)
	wait := service.arrivals[1].Sub(service.arrivals[0])
	wantAtLeast(t, "the wait before the second call", wait, 500*time.Millisecond)
}
