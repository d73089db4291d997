package runner

import (
	"fmt"
	"sync"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
)

// BudgetError says that work stopped because a budget ran out.
type BudgetError struct {
	Key, Message string
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("budget.%s ran out: %s. What was done is kept; the same command with a larger budget.%[1]s goes on from there", e.Key, e.Message)
}

// accounts decides whether work may go on. Runs ask before each paid call and after each step, so a
// stop lets the calls under way finish, and loses nothing.
type accounts struct {
	ledger *result.Ledger
	budget spec.Budget
	// shards is how many folders share the budget, equally.
	shards int

	mu     sync.Mutex
	reason error
}

// halt stops all work. The first reason stands.
func (a *accounts) halt(reason error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.reason == nil {
		a.reason = reason
	}
}

func (a *accounts) halted() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.reason
}

// meter is one run's [host.Meter].
type meter struct {
	*accounts
	run string
}

func (m meter) Allow() error {
	total, _ := m.ledger.Spent(m.run)
	check := func(key, format string, spent float64, limit *float64) {
		if limit == nil || spent < *limit/float64(m.shards) {
			return
		}
		message := fmt.Sprintf(format+" of "+format+" spent on this folder", spent, *limit/float64(m.shards))
		if m.shards > 1 {
			message += fmt.Sprintf(", as one of %d shards", m.shards)
		}
		m.halt(&BudgetError{key, message})
	}
	check("dollars", "$%.4g", total.Dollars, m.budget.Dollars)
	check("tokens", "%.0f", float64(total.Tokens), m.budget.Tokens)
	return m.halted()
}

func (m meter) Charge(u host.Usage) error { return m.ledger.Charge(m.run, u) }
