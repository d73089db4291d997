package host_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

var errOverBudget = errors.New("over budget")

// callBudget is a [host.Meter] that allows a number of calls.
type callBudget struct {
	calls int

	mu      sync.Mutex
	charged component.Usage
}

func (b *callBudget) Allow() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.charged.Calls >= b.calls {
		return errOverBudget
	}
	return nil
}

func (b *callBudget) Charge(used component.Usage) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.charged = b.charged.Add(used)
	if b.charged.Calls > b.calls {
		return errOverBudget
	}
	return nil
}

// dollarPrice is one dollar for a token of input, and two for a token of output.
var dollarPrice = options{"input": 1e6, "output": 2e6}

func TestASpentBudgetStopsCallsButNotCachedReplies(t *testing.T) {
	f := newFixture(t)
	budget := &callBudget{calls: 2}
	session := f.host.Session(host.SessionConfig{Meter: budget})
	model := f.model(session, options{"revision": "r1", "batch": 1, "price": dollarPrice})

	_, err := f.ask(model, "a", "b", "c")
	expectErrorIs(t, err, errOverBudget)
	f.expectReplies(model, "a", "b")
	f.expectCalls("a", "b")

	want := component.Usage{Calls: 2, Tokens: 2 * replyTokens, Dollars: 2 * (promptTokens + 2*outputTokens)}
	if budget.charged != want {
		t.Errorf("the meter was charged %+v, want %+v", budget.charged, want)
	}
}

func TestRepliesThatOverdrawTheBudgetAreStillCached(t *testing.T) {
	f := newFixture(t)
	model := f.model(f.host.Session(host.SessionConfig{Meter: &callBudget{calls: 1}}), cached)
	_, err := f.ask(model, "a", "b")
	expectErrorIs(t, err, errOverBudget)

	f.expectReplies(model, "a", "b")
	f.expectCalls("a+b")
}

func TestAFailedCallIsChargedOnlyIfItMayHaveBeenBilled(t *testing.T) {
	// The bound is 64 tokens for a chat template, one for each byte of the prompt, and the reply's limit of 8.
	bound := component.Usage{Calls: 1, Tokens: 64 + len("garbled") + 8, EstimatedCalls: 1, UnpricedCalls: 1}
	f := newFixture(t)
	for _, c := range []struct {
		name, prompt string
		service      bool
		want         component.Usage
	}{
		{"a service's unusable reply", "garbled", true, bound},
		{"a service's refusal", "busy", true, component.Usage{}},
		{"a local model's failure", "garbled", false, component.Usage{}},
	} {
		session := f.session()
		model := f.model(session, options{"service": c.service, "limits": options{"retries": 0}})
		if _, err := f.ask(model, c.prompt); err == nil {
			t.Errorf("%s: got no error", c.name)
		}
		if got := session.Usage(); got != c.want {
			t.Errorf("%s: the usage is %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestARefusedCallIsRetriedAndChargedOnce(t *testing.T) {
	f := newFixture(t)
	session := f.session()
	model := f.model(session, options{"service": true, "limits": options{"backoff": "1ms"}})

	f.expectReplies(model, "busy once")
	f.expectCalls("busy once", "busy once")
	expectUsage(t, session, component.Usage{Calls: 1, Tokens: replyTokens, UnpricedCalls: 1})
}

func TestAFreeEmbedderIsCountedOnlyIfItHasARevision(t *testing.T) {
	f := newFixture(t)
	for revision, wantCalls := range map[string]int{"": 0, "r1": 1} {
		session := f.session()
		embedder := check.Must(session.OpenEmbedder(t.Context(), f.choice("fake", options{"revision": revision})))(t)
		check.Must(embedder.Embed(t.Context(), []contract.Item{{Text: "a"}}))(t)
		if got := session.Usage().Calls; got != wantCalls {
			t.Errorf("with the revision %q, %d calls were counted, want %d", revision, got, wantCalls)
		}
	}
}
