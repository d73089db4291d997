package report

import (
	"fmt"
	"strings"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
)

// Estimates returns what a dry run prints: what each run may use, and the totals for the runs that are still to do.
func Estimates(runs []runner.Estimate, budget spec.Budget) string {
	var noRetries, allRetries component.Usage
	toDo := 0
	for _, e := range runs {
		if !e.Done {
			toDo++
			noRetries = noRetries.Add(e.NoRetries)
			allRetries = allRetries.Add(e.WorstCase)
		}
	}

	var out strings.Builder
	fmt.Fprintln(&out, estimatesTable(runs).Text())
	fmt.Fprintf(&out, "Runs: %d, of which %d are to do. ", len(runs), toDo)
	out.WriteString("With every reply at its greatest length, and none cached or shared, those use\n")
	fmt.Fprintf(&out, "  up to %s, if every draw is usable;\n", usageText(noRetries))
	fmt.Fprintf(&out, "  at most %s, if each takes all its tries.\n", usageText(allRetries))
	if budget.Dollars != nil && noRetries.Dollars > *budget.Dollars {
		fmt.Fprintf(&out, "budget.dollars is %g, so the sweep may stop early.\n", *budget.Dollars)
	}
	if budget.Tokens != nil && float64(noRetries.Tokens) > *budget.Tokens {
		fmt.Fprintf(&out, "budget.tokens is %.0f, so the sweep may stop early.\n", *budget.Tokens)
	}
	return out.String()
}

func usageText(u component.Usage) string {
	return fmt.Sprintf("%d calls, %d tokens and $%.4g", u.Calls, u.Tokens, u.Dollars)
}

func estimatesTable(runs []runner.Estimate) Table {
	t := Table{Header: []string{"run", "task", "variant", "seed", "calls", "tokens", "dollars", "state"}}
	for _, e := range runs {
		state := "to do"
		if e.Done {
			state = "done"
		}
		t.Rows = append(t.Rows, []Cell{
			textCell(e.Run.ID),
			textCell(e.Run.Task),
			textCell(e.Name),
			countCell(int(e.Run.Seed)),
			countCell(e.NoRetries.Calls),
			countCell(e.NoRetries.Tokens),
			numberCell("%.4g", &e.NoRetries.Dollars),
			textCell(state),
		})
	}
	return t
}
