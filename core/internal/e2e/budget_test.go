package e2e

// These tests are of spending: how calls, tokens and dollars are counted, estimated and limited.

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// At highPrice, which is per million tokens, each text of the fake service costs dollarsPerCall.
const (
	highPrice      = "price: {input: 1000, output: 1000}"
	dollarsPerCall = 0.015
)

// omitUsage is an interceptor that passes on a service's reply without its counts of tokens.
func omitUsage(w http.ResponseWriter, _ *http.Request, reply []byte) bool {
	var fields object
	_ = json.Unmarshal(reply, &fields)
	for _, name := range []string{"usage", "usageMetadata", "tokens_evaluated", "tokens_predicted"} {
		delete(fields, name)
	}
	_ = json.NewEncoder(w).Encode(fields)
	return true
}

// spendingOf runs remoteSpec with overrides, and returns its ledger's total and the command's error.
func spendingOf(t *testing.T, sets ...string) (component.Usage, error) {
	t.Helper()
	out := t.TempDir()
	_, err := newAccount(t).try(withSets([]string{"run", remoteSpec, "--out", out}, sets...)...)
	return spentIn(t, out), err
}

func TestABudgetStopsASweepAndALargerOneFinishesIt(t *testing.T) {
	t.Parallel()
	// Here a call is 15 tokens and one cent.
	service := newFakeService(t)
	writer := service.asWriter("openai", "openai", "price: {input: 1000, output: 0}")
	args := withSets([]string{"run", remoteSpec}, writer, "repeats=3")
	want := outcomeOf(t, newAccount(t).results(args...))
	wholeSweepCalls := service.calls()

	// Each small budget pays for 45 calls. Four more may be under way when it runs out.
	for _, tc := range []struct{ name, smallBudget, largeBudget string }{
		{"dollars", "budget.dollars=0.45", "budget.dollars=0.45e2"},
		{"tokens", "budget.tokens=675", "budget.tokens=675e2"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			user := newAccount(t)
			out := user.newFolder()
			args := slices.Concat(args, []string{"--out", out})
			before := service.calls()

			// The budget is the folder's, so the same command a second time gets no more.
			for range 2 {
				_, err := user.try(withSets(args, tc.smallBudget)...)
				check.Fails(t, err, "exit status 4", "ran out")
				wantAtLeast(t, "the calls", service.calls()-before, 45)
				wantAtMost(t, "the calls", service.calls()-before, 45+4)
			}
			wantStatuses := []store.Status{store.Done, store.Stopped, store.Stopped}
			wantSameRows(t, "the statuses", statusesOf(t, out), wantStatuses)

			user.must(withSets(args, tc.largeBudget)...)
			wantOutcome(t, out, want)
			check.Equal(t, "the calls of all commands", service.calls()-before, wholeSweepCalls)
			dollars := usageOfRuns(t, out).Dollars
			check.Near(t, "the dollars of all commands", dollars, 0.01*float64(wholeSweepCalls), 1e-9)
		})
	}
}

// usageOfRuns returns the sum of the usage that a result folder's summary gives for each run.
func usageOfRuns(t *testing.T, out string) component.Usage {
	t.Helper()
	var total component.Usage
	for _, run := range summaryOf(t, out).Runs {
		total = total.Add(run.Usage)
	}
	return total
}

func TestADryRunSpendsNothingAndBoundsWhatARunSpends(t *testing.T) {
	t.Parallel()
	service := newFakeService(t)
	for _, tc := range []specCase{
		{"a service", remoteSpec, []string{
			service.asWriter("openai", "vllm", "api: completions", "price: {input: 2, output: 10}"),
			service.asEmbedder("openai", "openai"),
			"chain.prior=false",
		}},
		{"a sweep", sweepSpec, []string{"repeats=1"}},
		{"pairs", pairsSpec, []string{"seed=1"}},
		{"pairs with completions", pairsSpec, []string{completionProposer}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			user := newAccount(t)
			args := withSets([]string{"run", tc.spec, "--cache=off"}, tc.sets...)

			before := service.calls()
			unusedOut := filepath.Join(user.home, "out")
			plan := user.must(append(args, "--dry-run", "--out", unusedOut)...)
			check.Equal(t, "whether the dry run made its folder", exists(unusedOut), false)
			check.Equal(t, "the dry run's calls", service.calls()-before, 0)

			out := user.results(args...)
			for _, run := range summaryOf(t, out).Runs {
				wantContains(t, "the dry run's output", plan, run.ID)
			}
			wantPlanBoundsUsage(t, plan, usageOfRuns(t, out))
		})
	}
}

var dryRunBounds = regexp.MustCompile(`at most (\d+) calls, (\d+) tokens and \$([0-9.e-]+),`)

// wantPlanBoundsUsage expects the bounds that a dry run printed to hold, and not to be absurdly loose.
func wantPlanBoundsUsage(t *testing.T, plan string, used component.Usage) {
	t.Helper()
	match := dryRunBounds.FindStringSubmatch(plan)
	if match == nil {
		t.Fatalf("got the output %s, want bounds in it", plan)
	}
	parse := func(number string) float64 { return check.Must(strconv.ParseFloat(number, 64))(t) }
	wantBounded := func(what string, spent, bound float64) {
		t.Helper()
		wantAtMost(t, "the "+what+" spent", spent, bound)
		if spent == 0 {
			check.Equal(t, "the bound on "+what+" when none are spent", bound, 0)
		}
	}
	wantBounded("calls", float64(used.Calls), parse(match[1]))
	wantBounded("tokens", float64(used.Tokens), parse(match[2]))
	wantBounded("dollars", used.Dollars, parse(match[3]))
	wantAtMost(t, "the bound on calls", parse(match[1]), 30*float64(used.Calls))
}

func TestABudgetHoldsWhenAServiceReportsNoUsage(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"openai", "anthropic", "gemini"} {
		t.Run(provider, func(t *testing.T) {
			service := newFakeService(t)
			service.intercept = omitUsage
			writer := service.asWriter(provider, provider, highPrice)
			spent, err := spendingOf(t, writer, "models.writer.limits.concurrency=1", "budget.dollars=0.2")
			check.Fails(t, err, "exit status 4", "estimated from above")

			// At their true cost, the budget would run out with the 14th call.
			calls := service.calls()
			wantAtMost(t, "the calls", calls, 14)
			check.Equal(t, "the estimated calls", spent.EstimatedCalls, calls)
			wantAtLeast(t, "the estimated dollars", spent.Dollars, dollarsPerCall*float64(calls))
		})
	}
}

func TestCachedRepliesWithoutUsageCountAsTheyDidAtFirst(t *testing.T) {
	t.Parallel()
	service := newFakeService(t)
	service.intercept = omitUsage
	user := newAccount(t)
	sets := []string{service.asWriter("openai", "openai"), service.asEmbedder("gemini", "gemini")}

	first := user.runRemote(sets...).Usage
	allCalls := first.Calls + first.CachedCalls
	check.Equal(t, "the estimated calls", first.EstimatedCalls, allCalls)
	wantAtLeast(t, "the estimated tokens", first.Tokens, 15*allCalls)

	want := component.Usage{Tokens: first.Tokens, CachedCalls: allCalls, EstimatedCalls: allCalls}
	check.Equal(t, "the usage from the cache", user.runRemote(sets...).Usage, want)
}

func TestUnusableRepliesAreChargedAndRefusalsAreNot(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name    string
		status  int
		body    string
		charged bool
	}{
		{"no choices", http.StatusOK, `{"choices": []}`, true},
		{"cut short", http.StatusOK, `{"choices": [{"mess`, true},
		{"a wrong type", http.StatusOK, `{"choices": 1}`, true},
		{"an error in the body", http.StatusOK, `{"error": {"message": "The provider is down", "code": 503}}`, false},
		{"a rate limit", http.StatusTooManyRequests, `{"error": {"message": "Slow down"}}`, false},
		{"no credit", http.StatusTooManyRequests, `{"error": {"type": "insufficient_quota"}}`, false},
		{"a wrong key", http.StatusUnauthorized, `{}`, false},
		{"a bad gateway", http.StatusBadGateway, `Bad gateway`, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			service := newFakeService(t)
			service.alwaysReply(tc.status, tc.body)
			spent, _ := spendingOf(t, service.asWriter("openai", "openai", highPrice),
				"models.writer.limits={concurrency: 1, retries: 3, backoff: 1ms}", "budget.dollars=0.01")
			if !tc.charged {
				wantAbove(t, "the calls", service.calls(), 0)
				check.Equal(t, "the ledger", spent, component.Usage{})
				return
			}
			// The first call uses up the budget, so it is not retried.
			check.Equal(t, "the calls", service.calls(), 1)
			check.Equal(t, "the estimated calls", spent.EstimatedCalls, 1)
			wantAtLeast(t, "the estimated dollars", spent.Dollars, dollarsPerCall)
		})
	}
}

func TestARunThatHadNoPriceMissesALaterGateInDollars(t *testing.T) {
	t.Parallel()
	const threshold = "--set=thresholds=[dollars <= 0.01]"
	user := newAccount(t)
	service := newFakeService(t)
	unpriced := "--set=" + service.asWriter("openai", "openai")
	cheap := "--set=" + service.asWriter("openai", "openai", "price: {input: 0.001, output: 0.001}")
	expensive := "--set=" + service.asWriter("openai", "openai", highPrice)

	out := user.results("run", remoteSpec, unpriced)
	_, err := user.try("run", remoteSpec, "--out", out, expensive, threshold)
	check.Fails(t, err, "exit status 3", "while a service had no price")
	_, err = user.try("run", remoteSpec, "--out", out, expensive, "--set=budget.dollars=100")
	check.Fails(t, err, "exit status 2", "were made with no price")

	out = user.results("run", remoteSpec, "--cache=off", cheap)
	_, err = user.try("run", remoteSpec, "--out", out, expensive, threshold)
	check.Fails(t, err, "exit status 3", "no price or another one")
}
