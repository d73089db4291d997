package chain

import (
	"context"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// dryRunCounting returns a dry run that learns the number of calls so far from a function. Embedding is free.
func dryRunCounting(calls func() int) *DryRun {
	return &DryRun{
		LongestItem: contract.Item{Text: "0 longest"},
		Embed:       func(context.Context, []contract.Item) error { return nil },
		Measure: func(work func() error) (component.Usage, error) {
			before := calls()
			err := work()
			return component.Usage{Calls: calls() - before}, err
		},
	}
}

// calls counts the candidates that were drawn and the transitions that were scored.
func (y *toy) calls() int {
	return y.proposer.drawn + y.proposer.scored + y.prior.scored
}

func TestADryRunCountsTheCallsOfARunInWhichEveryDrawIsUsable(t *testing.T) {
	const chains, steps = 2, 15
	cases := map[string]struct {
		q            contract.Q
		change       func(*Options)
		callsPerStep int
	}{
		"mh scores q":                 {contract.QExact, func(*Options) {}, 2},
		"the prior adds p₀":           {contract.QExact, func(o *Options) { o.Prior = true }, 3},
		"a symmetric q is not scored": {contract.QSymmetric, func(*Options) {}, 1},
		"alpha scores nothing":        {contract.QExact, func(o *Options) { o.Accept = AcceptAlpha }, 1},
		"fresh scores p₀ as its q":    {contract.QPrior, func(*Options) {}, 2},
		"the prior cancels fresh's q": {contract.QPrior, func(o *Options) { o.Prior = true }, 1},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			y := newToy(c.q, steps)
			y.Count = chains
			y.Batch = 1 // Nothing is then drawn ahead, so no draw is wasted.
			c.change(&y.Options)
			y.run(t)
			check.Equal(t, "the real run's calls", y.calls(), chains*steps*c.callsPerStep)

			dryRun := dryRunCounting(y.calls)
			check.OK(t, dryRun.AddChains(t.Context(), y.Config))
			check.Equal(t, "the dry run's calls", dryRun.NoRetries.Calls, chains*steps*c.callsPerStep)
		})
	}
}

func TestADryRunBoundsARunInWhichNoDrawIsUsable(t *testing.T) {
	for _, q := range []contract.Q{contract.QExact, contract.QPrior} {
		y := newToy(q, 20)
		y.proposer.write = func(contract.Move) contract.Candidate {
			return contract.Candidate{Fault: contract.FaultDeclined}
		}
		y.run(t)
		realCalls := y.calls()

		dryRun := dryRunCounting(y.calls)
		check.OK(t, dryRun.AddChains(t.Context(), y.Config))
		if realCalls <= dryRun.NoRetries.Calls {
			t.Errorf("with q %s the run made %d calls, want more than the %d with no retries",
				q, realCalls, dryRun.NoRetries.Calls)
		}
		if realCalls > dryRun.WorstCase.Calls {
			t.Errorf("with q %s the run made %d calls, want at most %d", q, realCalls, dryRun.WorstCase.Calls)
		}
	}
}

func TestADryRunBoundsAWriterThatRepeatsItself(t *testing.T) {
	calls := 0
	counting := func(g contract.Generation) contract.Completion {
		calls++
		return repeatsItself(g)
	}
	writer := newWriter(counting, 20, 64)
	generate(t, writer)
	realCalls := calls

	dryRun := dryRunCounting(func() int { return calls })
	check.OK(t, dryRun.AddWriter(t.Context(), writer, 2))
	if realCalls > dryRun.WorstCase.Calls {
		t.Errorf("the writer made %d calls, want at most %d", realCalls, dryRun.WorstCase.Calls)
	}
}
