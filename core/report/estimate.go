package report

import (
	"fmt"
	"strings"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
)

// Estimate is what a run may use, if every reply has its greatest length and none is cached.
type Estimate struct {
	Run result.Run
	// Name is its variant's, and Done says that the folder already has it.
	Name string
	Done bool
	// Clean is with every draw usable, and Most with every step and seed taking all the draws that it may.
	Clean, Most host.Usage
}

// Estimates returns what a dry run prints.
func Estimates(runs []Estimate, budget spec.Budget) string {
	t := Table{Header: []string{"run", "task", "variant", "seed", "calls", "tokens", "dollars", "state"}}
	var clean, most host.Usage
	left := 0
	for _, e := range runs {
		state := "done"
		if !e.Done {
			state, left, clean, most = "to do", left+1, clean.Add(e.Clean), most.Add(e.Most)
		}
		t.Rows = append(t.Rows, []Cell{
			text(e.Run.ID), text(e.Run.Task), text(e.Name), count(int(e.Run.Seed)), count(e.Clean.Calls), count(e.Clean.Tokens), number("%.4g", &e.Clean.Dollars), text(state),
		})
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s\nRuns: %d, of which %d are to do. With every reply at its greatest length, and none cached or shared, those use\n", t.Text(), len(runs), left)
	fmt.Fprintf(&out, "  up to %d calls, %d tokens and $%.4g, if every draw is usable;\n", clean.Calls, clean.Tokens, clean.Dollars)
	fmt.Fprintf(&out, "  at most %d calls, %d tokens and $%.4g, if each takes all its tries.\n", most.Calls, most.Tokens, most.Dollars)
	if budget.Dollars != nil && clean.Dollars > *budget.Dollars {
		fmt.Fprintf(&out, "budget.dollars is %g, so the sweep may stop early.\n", *budget.Dollars)
	}
	if budget.Tokens != nil && float64(clean.Tokens) > *budget.Tokens {
		fmt.Fprintf(&out, "budget.tokens is %.0f, so the sweep may stop early.\n", *budget.Tokens)
	}
	return out.String()
}
