package tally

import (
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
)

// level is the chance that any difference among a set of comparisons is called real when none is.
const level = 0.05

func (s *scored) comparable(other *scored) bool {
	return s != nil && other != nil && s.rows == other.rows && s.runs[0].Metric == other.runs[0].Metric
}

// against compares two variants, whose indices are given.
func (s *scored) against(other *scored, own, others int) result.Comparison {
	c := result.Comparison{Variant: own, Against: others}
	sameSeeds := slices.EqualFunc(s.runs, other.runs, func(a, b result.Run) bool { return a.Seed == b.Seed })
	c.Difference, c.Bootstrap.P = eval.Bootstrap(s.final, other.final, sameSeeds)
	if eval.TypeOf(s.runs[0].Metric) == plugin.Classification {
		c.McNemar = &result.McNemar{}
		c.McNemar.Wins, c.McNemar.Losses, c.McNemar.P = eval.McNemar(s.final, other.final)
	}
	return c
}

// adjust corrects each kind of test for how many of it there are.
func adjust(comparisons []result.Comparison) {
	var kinds [2][]*result.Test
	for i := range comparisons {
		c := &comparisons[i]
		if kinds[0] = append(kinds[0], &c.Bootstrap); c.McNemar != nil {
			kinds[1] = append(kinds[1], &c.McNemar.Test)
		}
	}
	for _, tests := range kinds {
		alone := make([]float64, len(tests))
		for i, t := range tests {
			alone[i] = t.P
		}
		for i, p := range eval.Holm(alone) {
			tests[i].Adjusted = p
		}
	}
	for i := range comparisons {
		comparisons[i].Significant = comparisons[i].Bootstrap.Adjusted < level
	}
}

// Compare compares each variant in the folder after with its counterpart in before. The result has
// those pairs of variants, their means and the comparisons. left says why each other one was left out.
func Compare(before, after result.Folder) (_ *result.Summary, left []string, _ error) {
	first, err := result.Open(before)
	if err != nil {
		return nil, nil, err
	}
	second, err := result.Open(after)
	if err != nil {
		return nil, nil, err
	}
	out := &result.Summary{Format: result.Format, Name: second.Name, Keys: second.Keys, Runs: []result.Run{}, Gates: []result.Gate{}}
	oldRuns, newRuns, matched := first.Finished(), second.Finished(), map[int]bool{}
	for i, v := range second.Variants {
		j := first.Counterpart(v)
		if j < 0 && len(first.Variants) == 1 && len(second.Variants) == 1 {
			j = 0 // two single specs need not share a name
		}
		if matched[j] = true; j < 0 {
			left = append(left, fmt.Sprintf("%s is only in %s", v.Title(), after.Dir))
			continue
		}
		a, err := score(after, newRuns[i])
		if err != nil {
			return nil, nil, err
		}
		b, err := score(before, oldRuns[j])
		switch n := len(out.Variants); {
		case err != nil:
			return nil, nil, err
		case a == nil || b == nil:
			left = append(left, v.Title()+" has no scored run on one side")
		case !a.comparable(b):
			left = append(left, v.Title()+" was scored on other rows, or by another metric, on the two sides")
		default:
			old := first.Variants[j]
			old.Baseline, v.Baseline = nil, &n
			out.Variants, out.Means = append(out.Variants, old, v), append(out.Means, b.mean(n, old), a.mean(n+1, v))
			out.Comparisons = append(out.Comparisons, a.against(b, n+1, n))
		}
	}
	for j, v := range first.Variants {
		if !matched[j] {
			left = append(left, fmt.Sprintf("%s is only in %s", v.Title(), before.Dir))
		}
	}
	adjust(out.Comparisons)
	return out, left, nil
}
