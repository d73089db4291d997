package host_test

import (
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestADryRunCountsAProposersCallsWithoutMakingThem(t *testing.T) {
	f := newFixture(t)
	config := f.withWriter(options{"service": true, "price": dollarPrice})
	config.Meter = &callBudget{calls: 0}
	session := f.host.DryRunSession(config)

	got := f.propose(session, "sixsix")
	if want := host.PlaceholderText(8); got != want {
		t.Errorf("got the candidate %q, want the placeholder %q", got, want)
	}
	f.expectCalls()
	if loads := len(f.lines("loads")); loads != 0 {
		t.Errorf("the model was loaded %d times, want never", loads)
	}

	// The input is 40 tokens for a chat template, and one for every three bytes. The output is the reply's limit.
	const input, output = 40 + 2, 8
	expectUsage(t, session, component.Usage{Calls: 1, Tokens: input + output, Dollars: input + 2*output})
}

func TestADryRunDoesNotCountABuiltInEmbedderWithNoModel(t *testing.T) {
	f := newFixture(t)
	for service, wantCalls := range map[bool]int{false: 0, true: 1} {
		session := f.host.DryRunSession(host.SessionConfig{})
		embedder := check.Must(session.OpenEmbedder(t.Context(), f.choice("fake", options{"service": service})))(t)
		check.Must(embedder.Embed(t.Context(), []contract.Item{{Text: "a"}}))(t)
		if got := session.Usage().Calls; got != wantCalls {
			t.Errorf("with service %t, %d calls were counted, want %d", service, got, wantCalls)
		}
	}
}

func TestAPlaceholderTextHasAWordForEachToken(t *testing.T) {
	for tokens, want := range map[int]string{0: "ab", 1: "ab", 3: "ab ab ab"} {
		if got := host.PlaceholderText(tokens); got != want {
			t.Errorf("for %d tokens got %q, want %q", tokens, got, want)
		}
	}
}
