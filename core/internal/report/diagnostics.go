package report

// This file shows how the chains behaved, and says so in words when the acceptance rule makes no choice.

import (
	"fmt"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/store"
)

const (
	// nearlyAll is the share from which a rule counts as accepting everything, or a fit as having every α at its bound.
	nearlyAll = 0.95
	// fewestToJudgeRule is how many proposals it takes to tell that a rule accepts all or none.
	fewestToJudgeRule = 20
)

// chainTotals sums up the diagnostics of one variant's repeats.
type chainTotals struct {
	rule                             string
	proposals, reachedRule, accepted int
	repeats                          []*store.Diagnostics
}

// totalsOf leaves out any run whose chains took no step.
func totalsOf(runs []store.Run) chainTotals {
	var t chainTotals
	for _, r := range runs {
		if d := r.Diagnostics; d != nil {
			t.rule = d.Rule
			t.proposals += r.Proposals
			t.reachedRule += d.ReachedRule()
			t.accepted += r.Accepted
			t.repeats = append(t.repeats, d)
		}
	}
	return t
}

func (t chainTotals) atBound() *float64 {
	return meanOver(t.repeats, func(d *store.Diagnostics) *float64 { return d.AtBound })
}

// ruleWarning returns some sentences if the rule makes no real choice, and otherwise "".
// The rule "all" gets no warning, since it is meant to accept everything.
func (t chainTotals) ruleWarning() string {
	if t.rule == chain.AcceptAll || t.proposals < fewestToJudgeRule {
		return ""
	}
	if t.accepted == 0 {
		return fmt.Sprintf("The chains accepted none of their %d proposals, so they added nothing to the seeds.",
			t.proposals)
	}
	if t.reachedRule < fewestToJudgeRule || float64(t.accepted) < nearlyAll*float64(t.reachedRule) {
		return ""
	}
	warning := fmt.Sprintf("The acceptance rule is selecting nothing: it accepted %d of the %d proposals that it saw.",
		t.accepted, t.reachedRule)
	if atBound := t.atBound(); atBound != nil && *atBound >= nearlyAll {
		warning += " Nearly every α is at its bound, so all texts have the same weight. A larger C lets them differ."
	}
	return warning
}

// ruleFindings warns about the first variant whose rule makes no choice, and counts the others.
func (v *view) ruleFindings() []string {
	var warned []int
	for i, runs := range v.finished {
		if totalsOf(runs).ruleWarning() != "" {
			warned = append(warned, i)
		}
	}
	if len(warned) == 0 {
		return nil
	}
	warning := totalsOf(v.finished[warned[0]]).ruleWarning()
	if len(v.Variants) > 1 {
		warning += fmt.Sprintf(" That is in %s.", quoted(v.Variants[warned[0]].Title()))
	}
	if len(warned) > 1 {
		warning += fmt.Sprintf(" The rule makes no real choice in %d of the %d variants.", len(warned), len(v.Variants))
	}
	return []string{warning}
}

// chainsHeader is the header for chainTotals.cells.
var chainsHeader = []string{
	"proposals", "dropped first", "rejected", "accepted",
	"α at bound", "variety", "seeds' variety", "R-hat", "ESS", "draws", "agreement",
}

// cells has means over the repeats.
func (t chainTotals) cells() []Cell {
	share := func(count int) Cell { return percentCell("%.0f%%", new(float64(count)/float64(t.proposals))) }
	variety := meanOver(t.repeats, func(d *store.Diagnostics) *float64 { return d.Variety })
	seedVariety := meanOver(t.repeats, func(d *store.Diagnostics) *float64 { return d.SeedVariety })
	rHat := meanOver(t.repeats, func(d *store.Diagnostics) *float64 { return d.RHat })
	sampleSize := meanOver(t.repeats, func(d *store.Diagnostics) *float64 { return d.EffectiveSampleSize })
	agreement := meanOver(t.repeats, func(d *store.Diagnostics) *float64 { return d.Agreement })
	return []Cell{
		numberCell("%.0f", new(float64(t.proposals)/float64(len(t.repeats)))),
		share(t.proposals - t.reachedRule),
		share(t.reachedRule - t.accepted),
		share(t.accepted),
		percentCell("%.0f%%", t.atBound()),
		percentCell("%.0f%%", variety),
		percentCell("%.0f%%", seedVariety),
		numberCell("%.2f", rHat),
		numberCell("%.0f", sampleSize),
		countCell(t.repeats[0].Draws),
		percentCell("%.0f%%", agreement),
	}
}

// chainsTable has a row for each variant whose chains took a step.
func (v *view) chainsTable() Table {
	t := Table{Name: "chains", Title: "How the chains behaved"}
	t.Header = append([]string{"task", "variant"}, chainsHeader...)
	for i, variant := range v.Variants {
		if totals := totalsOf(v.finished[i]); len(totals.repeats) > 0 {
			t.Rows = append(t.Rows, append([]Cell{textCell(variant.Task), textCell(variant.Name)}, totals.cells()...))
		}
	}
	return t
}

// runChainsTable is like chainsTable, for a single run.
func runChainsTable(r store.Run) Table {
	t := Table{Header: chainsHeader}
	if r.Diagnostics != nil {
		t.Rows = [][]Cell{totalsOf([]store.Run{r}).cells()}
	}
	return t
}
