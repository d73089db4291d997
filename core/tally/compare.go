package tally

import (
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/identity"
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
// those pairs of variants, their means and the comparisons. The notes say what differs within the
// pairs, and which variants have no counterpart. A pair that is not comparable is an error.
func Compare(before, after result.Folder) (_ *result.Summary, notes []string, _ error) {
	first, err := result.Open(before)
	if err != nil {
		return nil, nil, err
	}
	second, err := result.Open(after)
	if err != nil {
		return nil, nil, err
	}
	out := &result.Summary{Format: result.Format, Name: second.Name, Keys: second.Keys, Runs: []result.Run{}, Gates: []result.Gate{}}
	oldRuns, newRuns := first.Finished(), second.Finished()
	matched := map[int]bool{}
	var differences []string
	for i, v := range second.Variants {
		j := first.Counterpart(v)
		if j < 0 && len(first.Variants) == 1 && len(second.Variants) == 1 {
			j = 0 // two single specs need not share a name
		}
		if j < 0 {
			notes = append(notes, fmt.Sprintf("Not compared: %s is only in %s", v.Title(), after.Dir))
			continue
		}
		matched[j] = true
		old, now := side{before, first.Variants[j], oldRuns[j]}, side{after, v, newRuns[i]}
		if !old.isScored() || !now.isScored() {
			notes = append(notes, fmt.Sprintf("Not compared: %s has no scored run on one side", v.Title()))
			continue
		}
		notes = append(notes, old.shortfall()...)
		notes = append(notes, now.shortfall()...)
		if err := addComparison(out, old, now); err != nil {
			return nil, nil, err
		}
		differences = append(differences, old.differences(now)...)
	}
	for j, v := range first.Variants {
		if !matched[j] {
			notes = append(notes, fmt.Sprintf("Not compared: %s is only in %s", v.Title(), before.Dir))
		}
	}
	for _, f := range []result.Folder{before, after} {
		notes = append(notes, result.LaterFailure(f)...)
	}
	if len(differences) > 0 {
		notes = append(notes, "The two differ in "+listSome(differences))
	}
	adjust(out.Comparisons)
	return out, notes, nil
}

// side is a variant in one of two folders, with its finished runs.
type side struct {
	folder  result.Folder
	variant result.Variant
	runs    []result.Run
}

func (s side) isScored() bool { return len(s.runs) > 0 && s.runs[0].Score != nil }

// shortfall returns a note if some of the side's runs have not finished.
func (s side) shortfall() []string {
	if len(s.runs) == len(s.variant.Runs) {
		return nil
	}
	return []string{fmt.Sprintf("Only %d of the %d runs of %s have finished in %s",
		len(s.runs), len(s.variant.Runs), s.variant.Title(), s.folder.Dir)}
}

// differences names what was changed from one side to the other, where both have a full record.
func (s side) differences(after side) []string {
	if s.variant.Identity == nil || after.variant.Identity == nil {
		return nil
	}
	return append(identity.Differences(s.variant.Identity, after.variant.Identity),
		identity.Differences(s.weights(), after.weights())...)
}

// weights records what the side's first run had loaded.
func (s side) weights() identity.Record {
	record := identity.Record{}
	finished, err := result.Read[result.Finished](s.folder.In(s.runs[0].Dir), result.RunFile)
	if err != nil {
		return record
	}
	for key, revision := range finished.Revisions {
		record.Set("the weights of "+key, revision)
	}
	return record
}

// listSome joins the first few different entries of a list.
func listSome(all []string) string {
	const most = 8
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	if len(all) > most {
		all = append(all[:most], fmt.Sprintf("and %d more", len(all)-most))
	}
	return strings.Join(all, "; ")
}

func checkComparable(before, after side) error {
	then, err := IdentityOf(before.folder, before.variant, before.runs)
	if err != nil {
		return err
	}
	now, err := IdentityOf(after.folder, after.variant, after.runs)
	if err != nil {
		return err
	}
	err = identity.CheckSameRows(then, now)
	if err == nil && then[identity.MetricKey] != now[identity.MetricKey] {
		err = fmt.Errorf("its %s is %s, then %s", identity.MetricKey, then[identity.MetricKey], now[identity.MetricKey])
	}
	if err != nil {
		return fmt.Errorf("%s cannot be compared between %s and %s: %w",
			after.variant.Title(), before.folder.Dir, after.folder.Dir, err)
	}
	return nil
}

// addComparison adds two variants to a summary, with their means and their paired tests.
func addComparison(out *result.Summary, before, after side) error {
	if err := checkComparable(before, after); err != nil {
		return err
	}
	then, err := score(before.folder, before.runs)
	if err != nil {
		return err
	}
	now, err := score(after.folder, after.runs)
	if err != nil {
		return err
	}
	if !now.comparable(then) {
		return fmt.Errorf("the predictions of %s do not fit their summary", after.variant.Title())
	}
	n := len(out.Variants)
	before.variant.Baseline = nil
	after.variant.Baseline = &n
	out.Variants = append(out.Variants, before.variant, after.variant)
	out.Means = append(out.Means, then.mean(n, before.variant), now.mean(n+1, after.variant))
	out.Comparisons = append(out.Comparisons, now.against(then, n+1, n))
	return nil
}
