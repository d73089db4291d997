package report

// This file builds the tables of paired tests, of thresholds and of unfinished runs.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// testColumns is the header for testCells.
var testColumns = []string{
	"difference", "low", "high", "bootstrap p", "adjusted p", "verdict",
	"rows won", "rows lost", "McNemar p", "McNemar adjusted p",
}

func testCells(c store.Comparison) []Cell {
	cells := []Cell{
		differenceCell(c.Difference.Value),
		differenceCell(c.Difference.Low),
		differenceCell(c.Difference.High),
		pValueCell(c.Bootstrap.P),
		pValueCell(c.Bootstrap.Adjusted),
		verdictCell(c.Significant, c.Difference.Value),
	}
	m := c.McNemar
	if m == nil {
		return append(cells, Cell{}, Cell{}, Cell{}, Cell{})
	}
	return append(cells, countCell(m.Wins), countCell(m.Losses), pValueCell(m.P), pValueCell(m.Adjusted))
}

func verdictCell(significant bool, difference float64) Cell {
	switch {
	case !significant:
		return textCell("unclear")
	case difference > 0:
		return Cell{Text: "better", Strong: true}
	}
	return Cell{Text: "worse", Strong: true}
}

func (v *view) comparisonsTable() Table {
	t := Table{Name: "comparisons", Title: "Paired tests"}
	t.Header = append([]string{"task", "variant", "against"}, testColumns...)
	for _, c := range v.Comparisons {
		names := []Cell{
			textCell(v.Variants[c.Variant].Task),
			textCell(v.variantName(c.Variant)),
			textCell(v.variantName(c.Against)),
		}
		t.Rows = append(t.Rows, append(names, testCells(c)...))
	}
	return t
}

// Changes returns the table that langkern compare prints, given the summary from analysis.Compare.
func Changes(s *store.Summary) Table {
	v := newView(s)
	t := Table{Header: append([]string{"task", "variant", "metric", "before", "after"}, testColumns...)}
	for _, c := range s.Comparisons {
		variant := s.Variants[c.Variant]
		before, after := v.means[c.Against], v.means[c.Variant]
		scores := []Cell{
			textCell(variant.Task),
			textCell(variant.Name),
			textCell(after.Metric),
			scoreCell(&before.Score.Value),
			scoreCell(&after.Score.Value),
		}
		t.Rows = append(t.Rows, append(scores, testCells(c)...))
	}
	return t
}

// Differences returns the table of what differs between two result folders.
func Differences(differences []identity.Difference) Table {
	t := Table{Header: []string{"key", "before", "after"}}
	for _, d := range differences {
		before, after := cmp.Or(d.Before, identity.NotSet), cmp.Or(d.After, identity.NotSet)
		t.Rows = append(t.Rows, []Cell{textCell(d.Key), textCell(before), textCell(after)})
	}
	return t
}

// thresholdsTable lists the missed thresholds first.
func (v *view) thresholdsTable() Table {
	return v.thresholdsWith("Thresholds", store.Missed, store.Skipped, store.Passed)
}

// thresholdsWith lists the thresholds that had some outcomes. It is empty for a shard, which checks none.
func (v *view) thresholdsWith(title string, outcomes ...store.Outcome) Table {
	t := Table{Name: "gates", Title: title}
	t.Header = []string{"outcome", "check", "variant", "observed", "bound", "why"}
	if v.Shard != "" {
		return t
	}
	for _, outcome := range outcomes {
		for _, g := range v.Gates {
			if g.Outcome != outcome {
				continue
			}
			t.Rows = append(t.Rows, []Cell{
				{Text: string(outcome), Strong: outcome == store.Missed},
				textCell(g.Check),
				textCell(v.Variants[g.Variant].Title()),
				quantityCell(g.Quantity, g.Observed),
				quantityCell(g.Quantity, g.Bound),
				textCell(g.Why),
			})
		}
	}
	return t
}

// quantityCell shows a score as a percentage, and any other quantity, such as dollars, as it is.
func quantityCell(quantity string, value *float64) Cell {
	if slices.Contains(spec.Counts(), quantity) {
		return numberCell("%.6g", value)
	}
	return percentCell("%.2f%%", value)
}

// unfinishedTable lists the runs that failed, and then those that were stopped.
func (v *view) unfinishedTable() Table {
	t := Table{Name: "unfinished", Title: "Runs that did not finish"}
	t.Header = []string{"run", "task", "variant", "seed", "status", "error"}
	for _, status := range []store.Status{store.Failed, store.Stopped} {
		for _, r := range v.Runs {
			if r.Status != status {
				continue
			}
			firstLine, _, _ := strings.Cut(r.Error, "\n")
			t.Rows = append(t.Rows, []Cell{
				textCell(r.ID),
				textCell(r.Task),
				textCell(r.Params.Name(v.Keys)),
				countCell(int(r.Seed)),
				textCell(string(status)),
				textCell(firstLine),
			})
		}
	}
	return t
}
