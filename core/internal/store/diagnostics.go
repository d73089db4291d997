package store

import "github.com/langkern/langkern/core/internal/chain"

// Diagnostics say how a run's chains behaved. They need no labelled rows. docs/analysis.md explains each one.
// A value is nil if the run gives nothing to measure it on.
type Diagnostics struct {
	// Rule is the spec's chain.accept.
	Rule string `json:"rule"`
	// Reasons counts the proposals by their reason in the trace.
	Reasons map[chain.Reason]int `json:"reasons"`
	// AtBound is the share of the support vectors in the chains' last fits whose α is at its bound.
	AtBound *float64 `json:"at_bound"`
	// Variety is the share of distinct bigrams in the accepted texts, and SeedVariety that in as many of the seeds'.
	Variety     *float64 `json:"variety"`
	SeedVariety *float64 `json:"seed_variety"`
	// RHat and EffectiveSampleSize are those of the current points' margins, of which there are Draws in all.
	RHat                *float64 `json:"r_hat"`
	EffectiveSampleSize *float64 `json:"ess"`
	Draws               int      `json:"draws"`
	// Agreement is the mean share of the accepted texts to which two chains' fits give the same label.
	Agreement *float64 `json:"agreement"`
}

// ReachedRule counts the proposals that were not dropped before the acceptance rule saw them.
func (d Diagnostics) ReachedRule() int {
	count := 0
	for reason, n := range d.Reasons {
		if reason.ReachedRule() {
			count += n
		}
	}
	return count
}
