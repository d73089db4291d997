package e2e

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/check"
)

// withoutUsage passes on a service's reply without its counts of tokens.
func withoutUsage(w http.ResponseWriter, _ *http.Request, honest []byte) bool {
	var reply object
	_ = json.Unmarshal(honest, &reply)
	for _, field := range []string{"usage", "usageMetadata", "tokens_evaluated", "tokens_predicted"} {
		delete(reply, field)
	}
	_ = json.NewEncoder(w).Encode(reply)
	return true
}

// spendingOf runs the remote spec with overrides, and returns what its ledger holds and how it ended.
func spendingOf(t *testing.T, sets ...string) (host.Usage, error) {
	out := t.TempDir()
	args := []string{"run", remote, "--out", out}
	for _, set := range sets {
		args = append(args, "--set", set)
	}
	_, err := newAccount(t).do("", args...)
	total, _ := check.Must(result.OpenLedger(result.Folder{Dir: out}))(t).Spent("")
	return total, err
}

func TestABudgetHoldsWhenAServiceReportsNoUsage(t *testing.T) {
	for _, provider := range []string{"openai", "anthropic", "gemini"} {
		s := newFakeService(t)
		s.sabotage = withoutUsage
		// Each call truly costs 1.5 cents, so the budget allows for 14.
		spent, err := spendingOf(t, s.writer(provider, provider, "price: {input: 1000, output: 1000}"),
			"models.writer.limits.concurrency=1", "budget.dollars=0.2")
		check.Fails(t, err, "exit status 4", "estimated from above")
		if s.calls() > 14 || spent.EstimatedCalls != s.calls() || spent.Dollars < 0.015*float64(s.calls()) {
			t.Errorf("%s: after %d calls the ledger has %+v", provider, s.calls(), spent)
		}
	}
}

func TestCachedRepliesWithoutUsageCountAsTheyDidAtFirst(t *testing.T) {
	s := newFakeService(t)
	s.sabotage = withoutUsage
	a := newAccount(t)
	sets := []string{s.writer("openai", "openai", ""), s.features("gemini", "gemini")}
	first := a.run(sets...).Usage
	all := first.Calls + first.CachedCalls
	if first.EstimatedCalls != all || first.Tokens < 15*all {
		t.Errorf("got %+v, want every call estimated", first)
	}
	want := host.Usage{Tokens: first.Tokens, CachedCalls: all, EstimatedCalls: all}
	if got := a.run(sets...).Usage; got != want {
		t.Errorf("from the cache got %+v, want %+v", got, want)
	}
}

func TestUnusableRepliesAreChargedAndRefusalsAreNot(t *testing.T) {
	for _, c := range []struct {
		status  int
		body    string
		charged bool
	}{
		{http.StatusOK, `{"choices": []}`, true},
		{http.StatusOK, `{"choices": [{"mess`, true},
		{http.StatusOK, `{"choices": 1}`, true},
		{http.StatusOK, `{"error": {"message": "The provider is down", "code": 503}}`, false},
		{http.StatusTooManyRequests, `{"error": {"message": "Slow down"}}`, false},
		{http.StatusTooManyRequests, `{"error": {"type": "insufficient_quota"}}`, false},
		{http.StatusUnauthorized, `{}`, false},
		{http.StatusBadGateway, `Bad gateway`, false},
	} {
		s := newFakeService(t)
		s.sabotage = func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body))
			return true
		}
		// The first call that is charged uses up the budget.
		spent, _ := spendingOf(t, s.writer("openai", "openai", "price: {input: 1000, output: 1000}"),
			"models.writer.limits={concurrency: 1, retries: 3, backoff: 1ms}", "budget.dollars=0.01")
		switch {
		case c.charged && (s.calls() != 1 || spent.EstimatedCalls != 1 || spent.Dollars < 0.015):
			t.Errorf("%s: after %d calls the ledger has %+v, want one estimated call", c.body, s.calls(), spent)
		case !c.charged && (s.calls() == 0 || spent != host.Usage{}):
			t.Errorf("%s: after %d calls the ledger has %+v, want nothing", c.body, s.calls(), spent)
		}
	}
}
