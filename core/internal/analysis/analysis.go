// Package analysis draws conclusions from finished runs: means over repeats, paired tests, and whether thresholds were
// met. It needs only a result folder, and no plugin or data set. The statistics themselves are in package stats.
//
// Read analysis.go first, for the conclusions about one folder, and then effects.go, for those about each swept axis.
// compare.go compares two folders, answers.go reads single rows, and merge.go joins the shards of one sweep.
package analysis

import (
	"slices"

	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/store"
)

const (
	// significanceLevel bounds the chance that any of a summary's comparisons is wrongly called significant.
	significanceLevel = 0.05
	// maxAllPairs is the most variants that a task may have for every pair of them to be compared.
	maxAllPairs = 6
)

// Complete fills in a summary's means, comparisons, effects and the outcomes of its thresholds, from a folder's runs.
// A shard gets only the means, since the rest needs the whole sweep.
func Complete(f store.Folder, s *store.Summary) error {
	finished := s.Finished()
	pairs := pairsToCompare(s.Variants)
	lastUse := lastUses(pairs)

	s.Means = []store.Mean{}
	s.Comparisons = []store.Comparison{}
	s.Effects = nil
	s.Interactions = nil
	samples := map[int]*sample{}
	terms := make([]*stats.Term, len(s.Variants))
	for i, v := range s.Variants {
		own, err := readSample(f, finished[i])
		if err != nil {
			return err
		}
		samples[i] = own
		if own != nil {
			s.Means = append(s.Means, own.mean(i, v))
			terms[i] = own.term()
		}

		for _, p := range pairs[i] {
			a, b := samples[p.variant], samples[p.reference]
			sameRuns := slices.Equal(s.Variants[p.variant].Runs, s.Variants[p.reference].Runs)
			if s.Shard == "" && !sameRuns && canPair(a, b) {
				s.Comparisons = append(s.Comparisons, pairedTests(p, a, b))
			}
		}

		// A sweep may have thousands of variants, so a sample is kept only until its last comparison.
		for j := range samples {
			if lastUse[j] <= i {
				delete(samples, j)
			}
		}
	}
	adjustPValues(s.Comparisons)
	if s.Shard == "" {
		addEffects(s, terms)
	}
	checkThresholds(s, finished)
	return nil
}

// pair has the indices of two variants to compare. The difference is the score of variant minus that of reference.
type pair struct{ variant, reference int }

// pairsToCompare lists the comparisons to make. Entry i has those in which variant i is the later of the two.
//
// Each variant is compared with its baseline. If a task has few variants, and the user chose no baseline for it, all
// its other pairs are compared too.
func pairsToCompare(variants []store.Variant) [][]pair {
	pairs := make([][]pair, len(variants))
	byTask := map[string][]int{}
	for i, v := range variants {
		byTask[v.Task] = append(byTask[v.Task], i)
		if v.Baseline != nil {
			later := max(i, *v.Baseline)
			pairs[later] = append(pairs[later], pair{variant: i, reference: *v.Baseline})
		}
	}

	isChosen := func(i int) bool { return variants[i].IsChosenBaseline }
	for _, indices := range byTask {
		if len(indices) > maxAllPairs || slices.ContainsFunc(indices, isChosen) {
			continue
		}
		// The task's first variant is the baseline of the others, so its pairs are listed already.
		others := indices[1:]
		for k, i := range others {
			for _, j := range others[:k] {
				pairs[i] = append(pairs[i], pair{variant: i, reference: j})
			}
		}
	}
	return pairs
}

// lastUses returns, for each variant that is compared with later ones, the index of the last of those.
func lastUses(pairs [][]pair) map[int]int {
	last := map[int]int{}
	for later := range pairs {
		for _, p := range pairs[later] {
			last[min(p.variant, p.reference)] = later
		}
	}
	return last
}

// adjustPValues applies Holm's method, and marks the comparisons that are then significant. The bootstrap tests are
// one family, and McNemar's tests another.
func adjustPValues(comparisons []store.Comparison) {
	var bootstrap, mcNemar []*store.PValue
	for i := range comparisons {
		c := &comparisons[i]
		bootstrap = append(bootstrap, &c.Bootstrap)
		if c.McNemar != nil {
			mcNemar = append(mcNemar, &c.McNemar.PValue)
		}
	}
	adjustFamily(bootstrap)
	adjustFamily(mcNemar)

	for i := range comparisons {
		comparisons[i].Significant = comparisons[i].Bootstrap.Adjusted < significanceLevel
	}
}

func adjustFamily(family []*store.PValue) {
	unadjusted := make([]float64, len(family))
	for i, test := range family {
		unadjusted[i] = test.P
	}
	for i, adjusted := range stats.Holm(unadjusted) {
		family[i].Adjusted = adjusted
	}
}
