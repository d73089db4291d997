package runner

import (
	"fmt"
	"strings"
	"sync"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
)

// BudgetError says that work stopped because a budget ran out.
type BudgetError struct {
	Key     string `json:"key"`
	Message string `json:"message"`
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("budget.%s ran out: %s. What was done is kept; the same command with a larger budget.%[1]s goes on from there", e.Key, e.Message)
}

// Accounts decides whether work may go on. Runs ask before each paid call and after each step, so a
// stop lets the calls under way finish, and loses nothing.
type Accounts struct {
	Ledger *result.Ledger
	Budget spec.Budget
	// shards is how many folders share the budget, equally, if several do.
	shards int

	mu     sync.Mutex
	reason error
}

// Halt stops all work. The first reason stands.
func (a *Accounts) Halt(reason error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.reason == nil {
		a.reason = reason
	}
}

// Halted returns the reason, or nil.
func (a *Accounts) Halted() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.reason
}

// Stopped reports whether a run's error is that of the halt.
func (a *Accounts) Stopped(err error) bool {
	// A refusal that came through a plugin has kept only its words.
	reason := a.Halted()
	return reason != nil && strings.Contains(err.Error(), reason.Error())
}

// meter is one run's [host.Meter].
type meter struct {
	*Accounts
	run string
}

func (m meter) Allow() error {
	if m.Budget.Dollars != nil || m.Budget.Tokens != nil {
		if err := m.Ledger.Sync(); err != nil {
			return err
		}
	}
	total, _ := m.Ledger.Spent(m.run)
	shards := float64(max(1, m.shards))
	check := func(key, format string, spent float64, limit *float64) {
		if limit == nil || spent < *limit/shards {
			return
		}
		message := fmt.Sprintf(format+" of "+format+" spent on this folder", spent, *limit/shards)
		if m.shards > 1 {
			message += fmt.Sprintf(", as one of %d shards", m.shards)
		}
		if total.EstimatedCalls > 0 {
			message += fmt.Sprintf("; %d of %d calls reported no usage, and are estimated from above",
				total.EstimatedCalls, total.Calls)
		}
		m.Halt(&BudgetError{key, message})
	}
	check("dollars", "$%.4g", total.Dollars, m.Budget.Dollars)
	check("tokens", "%.0f", float64(total.Tokens), m.Budget.Tokens)
	return m.Halted()
}

func (m meter) Charge(u host.Usage) error { return m.Ledger.Charge(m.run, u) }
