package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/store"
)

// view is a summary, indexed for display. Its first three slices have an entry for each variant.
type view struct {
	*store.Summary
	finished [][]store.Run
	// means has nil for a variant that was not scored.
	means []*store.Mean
	// vsBaseline has each variant's comparison with its baseline, or nil.
	vsBaseline []*store.Comparison
	// tasks lists each task once, in the order of the variants.
	tasks []string
}

func newView(s *store.Summary) *view {
	v := &view{
		Summary:    s,
		finished:   s.Finished(),
		means:      make([]*store.Mean, len(s.Variants)),
		vsBaseline: make([]*store.Comparison, len(s.Variants)),
	}
	for i, m := range s.Means {
		v.means[m.Variant] = &s.Means[i]
	}
	for i, c := range s.Comparisons {
		if baseline := s.Variants[c.Variant].Baseline; baseline != nil && *baseline == c.Against {
			v.vsBaseline[c.Variant] = &s.Comparisons[i]
		}
	}
	for _, variant := range s.Variants {
		if !slices.Contains(v.tasks, variant.Task) {
			v.tasks = append(v.tasks, variant.Task)
		}
	}
	return v
}

// variantName returns a variant's name for display. One with no swept values is the spec "as written".
func (v *view) variantName(i int) string { return cmp.Or(v.Variants[i].Name, "as written") }

// headline sums up the sweep in one line, such as "11 of 12 runs done, 1 failed; 2 of 6 thresholds missed."
func (v *view) headline() string {
	runs := map[store.Status]int{}
	for _, r := range v.Runs {
		runs[r.Status]++
	}
	thresholds := map[store.Outcome]int{}
	for _, g := range v.Gates {
		thresholds[g.Outcome]++
	}

	line := fmt.Sprintf("%d of %d runs done", runs[store.Done], len(v.Runs))
	if runs[store.Failed] > 0 {
		line += fmt.Sprintf(", %d failed", runs[store.Failed])
	}
	switch {
	case v.Shard != "":
		line += fmt.Sprintf(", as shard %s. Paired tests and thresholds wait for langkern merge", v.Shard)
	case thresholds[store.Missed] > 0:
		line += fmt.Sprintf("; %d of %d thresholds missed", thresholds[store.Missed], len(v.Gates))
	case len(v.Gates) > 0:
		line += fmt.Sprintf("; %d of %d thresholds passed", thresholds[store.Passed], len(v.Gates))
	}
	return line + "."
}

// notes returns the warnings to show: one for every threshold that was dropped, and then the first few others.
func (v *view) notes() []string {
	const maxOthers = 20
	notes := slices.Clone(v.DroppedThresholds)
	limit := len(notes) + maxOthers
	add := func(note string) {
		if len(notes) < limit && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}

	for _, r := range v.Runs {
		for _, note := range r.Notes {
			add(note)
		}
		if r.Usage.EstimatedCalls > 0 {
			add("a service did not report the tokens of some calls, so tokens and dollars are estimated from above")
		}
		if r.Status == store.Done && r.Score == nil {
			add("the spec has no task.eval, so nothing was scored")
		}
	}
	for i := range v.Variants {
		if v.lacksComparison(i) {
			add("a variant is not compared with a baseline that has the same runs, " +
				"or was scored on other rows or by another metric")
		}
	}
	return notes
}

// lacksComparison reports whether a variant and its baseline were both scored, and yet were not compared.
func (v *view) lacksComparison(i int) bool {
	baseline := v.Variants[i].Baseline
	if baseline == nil || v.Shard != "" {
		return false
	}
	return v.means[i] != nil && v.means[*baseline] != nil && v.vsBaseline[i] == nil
}
