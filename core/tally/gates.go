package tally

import (
	"fmt"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
)

// judge gives each gate its outcome.
func judge(s *result.Summary, finished [][]result.Run) {
	// A mean over some of the repeats could pass where that over all would not.
	mean := func(variant int, name string) (*float64, string) {
		v, runs := s.Variants[variant], finished[variant]
		if len(runs) < len(v.Runs) {
			return nil, fmt.Sprintf("%d of the %d runs of %s finished", len(runs), len(v.Runs), v.Title())
		}
		if value := result.Average(runs, name); value != nil {
			return value, ""
		}
		if name == "dollars" {
			return nil, fmt.Sprintf("%s was run while a service had no price or another one, "+
				"so its cost is not known; run it again in another folder", v.Title())
		}
		return nil, fmt.Sprintf("%s has no %s", v.Title(), name)
	}
	for i := range s.Gates {
		g := &s.Gates[i]
		if g.Outcome, g.Observed, g.Bound, g.Why = result.Skipped, nil, nil, "a shard's gates are applied by merge"; s.Shard != "" {
			continue
		}
		if g.Observed, g.Why = mean(g.Variant, g.Quantity); g.Observed == nil {
			g.Outcome = result.Missed
			continue
		}
		reference := new(0.0)
		switch baseline := s.Variants[g.Variant].Baseline; {
		case g.Reference == spec.ReferenceEarlier && g.Earlier == nil:
			g.Why = "the earlier result does not have it"
			continue
		case g.Reference == spec.ReferenceEarlier:
			reference = g.Earlier
		case g.Reference == spec.ReferenceBaseline && baseline != nil:
			reference, g.Why = mean(*baseline, g.Quantity)
		case g.Reference != "":
			reference, g.Why = mean(g.Variant, g.Reference)
		}
		if g.Outcome = result.Missed; reference != nil {
			if g.Bound = new(*reference + g.Offset); g.Holds(*g.Observed, *g.Bound) {
				g.Outcome = result.Passed
			}
		}
	}
}
