package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/store"
)

// Compare runs the paired tests between each variant in the folder after and its counterpart in before.
//
// The summary that it returns has those variants in pairs, with their means and comparisons, and no runs. The notes
// say which variants were not compared, and in what settings the compared ones differ. It is an error if a pair was
// scored on other rows, or by another metric.
func Compare(before, after store.Folder) (_ *store.Summary, notes []string, _ error) {
	first, err := store.OpenSummary(before)
	if err != nil {
		return nil, nil, err
	}
	second, err := store.OpenSummary(after)
	if err != nil {
		return nil, nil, err
	}
	c := folderComparison{result: &store.Summary{
		Format: store.ResultFormat,
		Name:   second.Name,
		Keys:   second.Keys,
		Runs:   []store.Run{},
		Gates:  []store.Gate{},
	}}

	oldSides := sidesOf(before, first)
	matched := map[int]bool{}
	for _, newSide := range sidesOf(after, second) {
		i := first.Counterpart(newSide.variant)
		if len(first.Variants) == 1 && len(second.Variants) == 1 {
			i = 0 // Two specs that sweep nothing are compared whatever their names.
		}
		if i < 0 {
			c.noteUnmatched(newSide)
			continue
		}
		matched[i] = true
		if err := c.add(oldSides[i], newSide); err != nil {
			return nil, nil, err
		}
	}
	for i, oldSide := range oldSides {
		if !matched[i] {
			c.noteUnmatched(oldSide)
		}
	}
	adjustPValues(c.result.Comparisons)

	notes = slices.Concat(c.notes, store.LaterFailureNote(before), store.LaterFailureNote(after))
	if len(c.differences) > 0 {
		notes = append(notes, "The two differ in "+joinFirstFew(c.differences))
	}
	return c.result, notes, nil
}

// side is one side of a comparison: a variant in one of the two folders, with its finished runs.
type side struct {
	folder  store.Folder
	variant store.Variant
	runs    []store.Run
}

func sidesOf(f store.Folder, s *store.Summary) []side {
	var sides []side
	for i, runs := range s.Finished() {
		sides = append(sides, side{folder: f, variant: s.Variants[i], runs: runs})
	}
	return sides
}

// folderComparison collects what [Compare] returns.
type folderComparison struct {
	result *store.Summary
	notes  []string
	// differences describes each setting that differs within a compared pair.
	differences []string
}

func (c *folderComparison) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

func (c *folderComparison) noteUnmatched(s side) {
	c.note("Not compared: %s is only in %s", s.variant.Title(), s.folder.Dir)
}

// add compares a variant with its counterpart, if both have scores.
func (c *folderComparison) add(before, after side) error {
	if !hasScores(before.runs) || !hasScores(after.runs) {
		c.note("Not compared: %s has no scored run on one side", after.variant.Title())
		return nil
	}
	for _, s := range []side{before, after} {
		if len(s.runs) != len(s.variant.Runs) {
			c.note("Only %d of the %d runs of %s have finished in %s",
				len(s.runs), len(s.variant.Runs), s.variant.Title(), s.folder.Dir)
		}
	}
	if err := checkComparable(before, after); err != nil {
		return err
	}
	if err := c.addPairedTests(before, after); err != nil {
		return err
	}
	c.differences = append(c.differences, settingsThatDiffer(before, after)...)
	return nil
}

// addPairedTests adds both variants to the result, with the older as the baseline of the newer.
func (c *folderComparison) addPairedTests(before, after side) error {
	oldSample, err := readSample(before.folder, before.runs)
	if err != nil {
		return err
	}
	newSample, err := readSample(after.folder, after.runs)
	if err != nil {
		return err
	}
	if !canPair(oldSample, newSample) {
		return fmt.Errorf("the predictions of %s do not fit their summary", after.variant.Title())
	}

	s := c.result
	p := pair{reference: len(s.Variants), variant: len(s.Variants) + 1}
	before.variant.Baseline = nil
	after.variant.Baseline = new(p.reference)
	s.Variants = append(s.Variants, before.variant, after.variant)
	s.Means = append(s.Means, oldSample.mean(p.reference, before.variant), newSample.mean(p.variant, after.variant))
	s.Comparisons = append(s.Comparisons, pairedTests(p, newSample, oldSample))
	return nil
}

// checkComparable returns an error unless both sides were scored on the same rows by the same metric.
func checkComparable(before, after side) error {
	oldIdentity, err := IdentityOf(before.folder, before.variant, before.runs)
	if err != nil {
		return err
	}
	newIdentity, err := IdentityOf(after.folder, after.variant, after.runs)
	if err != nil {
		return err
	}
	if err := checkSameEvaluation(oldIdentity, newIdentity); err != nil {
		return fmt.Errorf("%s cannot be compared between %s and %s: %w",
			after.variant.Title(), before.folder.Dir, after.folder.Dir, err)
	}
	return nil
}

func checkSameEvaluation(before, after identity.Record) error {
	if err := identity.CheckSameRows(before, after); err != nil {
		return err
	}
	const key = identity.MetricKey
	if before[key] != after[key] {
		return fmt.Errorf("its %s is %s, then %s", key, before[key], after[key])
	}
	return nil
}

// settingsThatDiffer describes what was changed between two sides. It returns nil if either stores no identity.
func settingsThatDiffer(before, after side) []string {
	if before.variant.Identity == nil || after.variant.Identity == nil {
		return nil
	}
	settings := identity.Differences(before.variant.Identity, after.variant.Identity)
	weights := identity.Differences(before.loadedWeights(), after.loadedWeights())
	return append(settings, weights...)
}

// loadedWeights returns the revisions that the side's first run loaded. It is empty if they cannot be read.
func (s side) loadedWeights() identity.Record {
	record := identity.Record{}
	finished, err := store.Read[store.Finished](s.folder.In(s.runs[0].Dir), store.RunFile)
	if err != nil {
		return record
	}
	for key, revision := range finished.Revisions {
		record.Set("the weights of "+key, revision)
	}
	return record
}

// joinFirstFew sorts a list, drops its duplicates, and joins the first few entries for a message.
func joinFirstFew(entries []string) string {
	const maxShown = 8
	entries = slices.Compact(slices.Sorted(slices.Values(entries)))
	if hidden := len(entries) - maxShown; hidden > 0 {
		entries = append(entries[:maxShown], fmt.Sprintf("and %d more", hidden))
	}
	return strings.Join(entries, "; ")
}
