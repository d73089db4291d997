package host

// This file turns counts of tokens into usage, and charges it to the session and its budget.

import (
	"errors"
	"regexp"
	"sync"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
)

// usageTotal is what a session has used so far.
type usageTotal struct {
	mu    sync.Mutex
	usage component.Usage
}

func (t *usageTotal) get() component.Usage {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.usage
}

func (t *usageTotal) set(usage component.Usage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.usage = usage
}

func (t *usageTotal) add(usage component.Usage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.usage = t.usage.Add(usage)
}

// account charges the calls of one model, embedder or judge to its session.
type account struct {
	price Price
	// unpriced says that the component is a service whose price is not known.
	unpriced bool
	// isCounted reports whether the component's calls are usage at all. That may be known only once it is loaded.
	isCounted func() bool
	total     *usageTotal
	// meter may be nil.
	meter Meter
}

func newAccount(s *Session, def *definition, revision func() contract.Revision) account {
	// A free embedder with no revision, such as a bag of words, has no model behind it.
	isCounted := func() bool {
		return def.kind == contract.KindModel || def.mayBeBilled() || revision().ID != ""
	}
	return account{
		price:     def.controls.Price,
		unpriced:  def.traits.Service && !HasPrice(def.choice, def.kind),
		isCounted: isCounted,
		total:     &s.usage,
		meter:     s.Meter,
	}
}

// cost returns the usage of one call that was made.
func (a account) cost(count tokenCount) component.Usage {
	usage := tokenUsage(count)
	usage.Calls = 1
	usage.Dollars = (float64(count.input)*a.price.Input + float64(count.output)*a.price.Output) / 1e6
	if a.unpriced {
		usage.UnpricedCalls = 1
	}
	return usage
}

// tokenUsage returns the part of a call's usage that is the same whether it was made or cached.
func tokenUsage(count tokenCount) component.Usage {
	usage := component.Usage{Tokens: count.input + count.output}
	if count.estimated {
		usage.EstimatedCalls = 1
	}
	return usage
}

// allow returns an error if the budget has no room for another call.
func (a account) allow() error {
	if a.meter == nil || !a.isCounted() {
		return nil
	}
	return a.meter.Allow()
}

// charge counts calls that were made, in the session's usage and against the budget.
func (a account) charge(used component.Usage) error {
	if !a.isCounted() {
		return nil
	}
	a.total.add(used)
	if a.meter == nil {
		return nil
	}
	return a.meter.Charge(used)
}

// addCached counts a call that was answered from the cache, or by an equal request in the same batch.
func (a account) addCached(count tokenCount) {
	if !a.isCounted() {
		return
	}
	usage := tokenUsage(count)
	usage.CachedCalls = 1
	a.total.add(usage)
}

// refusalMessage matches how the built-in providers word an HTTP error status, and a connection that was never
// made. The message is all there is to go by, since the protocol does not say whether a failed call was billed.
var refusalMessage = regexp.MustCompile(
	`^\S+ \S+: (the [a-z ]+: )?\S+ (answered [345]\d\d |cannot be reached: )|` +
		`^\S+ \S+: the connection to \S+ failed: (dial|proxyconnect) `)

// isRefusal reports whether a service is known to have turned a call down, and so to have charged nothing.
// Any other failure, such as an unusable reply or a time-out, may have been paid for.
func isRefusal(err error) bool {
	if transient, ok := errors.AsType[*contract.TransientError](err); ok && transient.After > 0 {
		return true
	}
	return refusalMessage.MatchString(err.Error())
}
