package analysis

import (
	"fmt"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// checkThresholds gives each of a summary's thresholds its outcome. finished has each variant's finished runs.
//
// A threshold is not a statistical test. It compares a mean over repeats with a bound, and ignores the interval.
func checkThresholds(s *store.Summary, finished [][]store.Run) {
	checker := thresholdChecker{summary: s, finished: finished}
	for i := range s.Gates {
		checker.check(&s.Gates[i])
	}
}

type thresholdChecker struct {
	summary  *store.Summary
	finished [][]store.Run
}

func (c thresholdChecker) check(g *store.Gate) {
	g.Observed = nil
	g.Bound = nil
	if c.summary.Shard != "" {
		g.Outcome = store.Skipped
		g.Why = "a shard's gates are applied by merge"
		return
	}

	g.Observed, g.Why = c.mean(g.Variant, g.Quantity)
	if g.Observed == nil {
		g.Outcome = store.Missed
		return
	}
	if g.Reference == spec.ReferenceEarlier && g.Earlier == nil {
		g.Outcome = store.Skipped
		g.Why = "the earlier result does not have it"
		return
	}
	reference, why := c.reference(g)
	if reference == nil {
		g.Outcome = store.Missed
		g.Why = why
		return
	}

	g.Bound = new(*reference + g.Offset)
	if g.Holds(*g.Observed, *g.Bound) {
		g.Outcome = store.Passed
	} else {
		g.Outcome = store.Missed
	}
}

// reference returns the value to which a threshold's offset is added, or nil and the reason why there is none.
// In "accuracy >= seeds_only + 0.02" it is the mean score of the seeds alone, and in "accuracy >= 0.8" it is 0.
func (c thresholdChecker) reference(g *store.Gate) (value *float64, why string) {
	baseline := c.summary.Variants[g.Variant].Baseline
	switch {
	case g.Reference == "":
		return new(0.0), ""
	case g.Reference == spec.ReferenceEarlier:
		return g.Earlier, ""
	case g.Reference == spec.ReferenceBaseline && baseline != nil:
		return c.mean(*baseline, g.Quantity)
	}
	return c.mean(g.Variant, g.Reference)
}

// mean returns a quantity's mean over all of a variant's repeats, or nil and the reason why there is none.
func (c thresholdChecker) mean(variant int, quantity string) (value *float64, why string) {
	v := c.summary.Variants[variant]
	runs := c.finished[variant]
	// A mean over some of the repeats could pass where the mean over all would not.
	if len(runs) < len(v.Runs) {
		return nil, fmt.Sprintf("%d of the %d runs of %s finished", len(runs), len(v.Runs), v.Title())
	}
	if mean := store.Average(runs, quantity); mean != nil {
		return mean, ""
	}
	if quantity == "dollars" {
		return nil, fmt.Sprintf("%s was run while a service had no price or another one, "+
			"so its cost is not known; run it again in another folder", v.Title())
	}
	return nil, fmt.Sprintf("%s has no %s", v.Title(), quantity)
}
