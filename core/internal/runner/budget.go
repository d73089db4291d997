package runner

import (
	"fmt"
	"strings"
	"sync"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// BudgetError says that work stopped because a budget ran out.
type BudgetError struct {
	// Key is the spec's key under budget: dollars, tokens or time.
	Key     string `json:"key"`
	Message string `json:"message"`
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("budget.%[1]s ran out: %[2]s. "+
		"What was done is kept; the same command with a larger budget.%[1]s goes on from there", e.Key, e.Message)
}

// Accounts decides whether a sweep's work may continue. Runs ask before each paid call and after each step. So a halt
// lets the calls that are under way finish, and loses nothing.
type Accounts struct {
	Ledger *store.Ledger
	Budget spec.Budget
	// shards is how many folders have an equal share of the budget. 0 means one.
	shards int

	mu     sync.Mutex
	reason error
}

// Halt tells all runs to stop. If it is called again, the first reason is kept.
func (a *Accounts) Halt(reason error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.reason == nil {
		a.reason = reason
	}
}

// Halted returns the reason for the halt, or nil if there has been none.
func (a *Accounts) Halted() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.reason
}

// Stopped reports whether a run's error was caused by the halt.
func (a *Accounts) Stopped(err error) bool {
	// It compares messages, because an error that has passed through a plugin has lost its type.
	reason := a.Halted()
	return reason != nil && strings.Contains(err.Error(), reason.Error())
}

// checkSpending halts the sweep if it has used up its dollars or its tokens.
func (a *Accounts) checkSpending() error {
	if a.Budget.Dollars == nil && a.Budget.Tokens == nil {
		return nil
	}
	// Workers on other machines may have spent more.
	if err := a.Ledger.Sync(); err != nil {
		return err
	}
	total, _ := a.Ledger.Spent("")
	a.checkLimit("dollars", "$%.4g", total.Dollars, a.Budget.Dollars, total)
	a.checkLimit("tokens", "%.0f", float64(total.Tokens), a.Budget.Tokens, total)
	return nil
}

// checkLimit halts the sweep if it has spent its share of a limit. amountFormat prints an amount.
func (a *Accounts) checkLimit(key, amountFormat string, spent float64, limit *float64, total component.Usage) {
	if limit == nil {
		return
	}
	share := *limit / float64(max(1, a.shards))
	if spent < share {
		return
	}
	message := fmt.Sprintf(amountFormat+" of "+amountFormat+" spent on this folder", spent, share)
	if a.shards > 1 {
		message += fmt.Sprintf(", as one of %d shards", a.shards)
	}
	if total.EstimatedCalls > 0 {
		message += fmt.Sprintf("; %d of %d calls reported no usage, and are estimated from above",
			total.EstimatedCalls, total.Calls)
	}
	a.Halt(&BudgetError{Key: key, Message: message})
}

// meter is the accounts as the host sees them during one run. It implements host.Meter.
type meter struct {
	*Accounts
	// run names the run in the ledger.
	run string
}

func (m meter) Allow() error {
	if err := m.checkSpending(); err != nil {
		return err
	}
	return m.Halted()
}

func (m meter) Charge(u component.Usage) error {
	return m.Ledger.Charge(m.run, u)
}
