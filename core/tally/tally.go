// Package tally draws conclusions from finished runs: means over repeats, paired comparisons, and
// whether thresholds were met. It needs only a result folder, and no plugin or data set.
package tally

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
)

// everyPair is the most variants of one task that are all compared with each other.
const everyPair = 6

// Complete fills in a summary's means, comparisons and gates from its runs.
func Complete(f result.Folder, s *result.Summary) error {
	finished, pairs := s.Finished(), pairsOf(s.Variants)
	// A variant's scores are kept only until its last comparison.
	held, lastUse := map[int]*scored{}, map[int]int{}
	for i := range pairs {
		for _, pair := range pairs[i] {
			lastUse[min(pair[0], pair[1])] = i
		}
	}
	s.Means, s.Comparisons = []result.Mean{}, []result.Comparison{}
	for i, v := range s.Variants {
		own, err := score(f, finished[i])
		if err != nil {
			return err
		}
		if held[i] = own; own != nil {
			s.Means = append(s.Means, own.mean(i, v))
		}
		for _, pair := range pairs[i] {
			a, b := held[pair[0]], held[pair[1]]
			if s.Shard == "" && a.comparable(b) && !slices.Equal(s.Variants[pair[0]].Runs, s.Variants[pair[1]].Runs) {
				s.Comparisons = append(s.Comparisons, a.against(b, pair[0], pair[1]))
			}
		}
		for j := range held {
			if lastUse[j] <= i {
				delete(held, j)
			}
		}
	}
	adjust(s.Comparisons)
	judge(s, finished)
	return nil
}

// pairsOf lists the comparisons to make, each under the later of its two variants. Those are each
// variant against its baseline, and where a task has few variants and no baseline was named, all others.
func pairsOf(variants []result.Variant) [][][2]int {
	pairs, ofTask := make([][][2]int, len(variants)), map[string][]int{}
	for i, v := range variants {
		if ofTask[v.Task] = append(ofTask[v.Task], i); v.Baseline != nil {
			later := max(i, *v.Baseline)
			pairs[later] = append(pairs[later], [2]int{i, *v.Baseline})
		}
	}
	for _, all := range ofTask {
		if len(all) > everyPair || slices.ContainsFunc(all, func(i int) bool { return variants[i].Chosen }) {
			continue
		}
		for k, i := range all {
			for _, j := range all[min(1, k):k] {
				pairs[i] = append(pairs[i], [2]int{i, j})
			}
		}
	}
	return pairs
}

func (s *scored) mean(index int, v result.Variant) result.Mean {
	m := result.Mean{
		Variant: index, Task: v.Task, Params: v.Params, NEval: s.runs[0].NEval, Metric: s.runs[0].Metric,
		Score: s.final.Mean(), Gain: s.final.Less(s.seedsOnly),
		Baselines: result.Baselines{
			Constant:        result.Average(s.runs, spec.ReferenceConstant),
			LabelSimilarity: result.Average(s.runs, spec.ReferenceLabelSimilarity),
			SeedsOnly:       result.Average(s.runs, spec.ReferenceSeedsOnly),
		},
	}
	for _, r := range s.runs {
		m.Runs = append(m.Runs, r.ID)
	}
	if len(s.runs) > 1 {
		m.Spread = new(stat.StdDev(s.final.Scores, nil))
	}
	return m
}
