package analysis

import (
	"fmt"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/store"
)

// FolderComparison is what [Compare] finds.
type FolderComparison struct {
	// Summary has the compared variants in pairs, with their means and comparisons. It has no runs.
	Summary *store.Summary
	// Differences lists, once each, the settings, code and weights that differ within any pair.
	Differences []identity.Difference
	// Notes say which variants were not compared, or only in part.
	Notes []string
	// Unfinished says that the later folder lacks some of the scores that should have been compared.
	Unfinished bool
}

// Compare runs the paired tests between each variant in the folder after and its counterpart in before.
// It is an error if a pair was scored on other rows, or by another metric.
func Compare(before, after store.Folder) (*FolderComparison, error) {
	first, err := store.OpenSummary(before)
	if err != nil {
		return nil, err
	}
	second, err := store.OpenSummary(after)
	if err != nil {
		return nil, err
	}
	c := &FolderComparison{
		Summary:     &store.Summary{Format: store.ResultFormat, Name: second.Name, Keys: second.Keys},
		Differences: []identity.Difference{},
	}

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
			return nil, err
		}
	}
	for i, oldSide := range oldSides {
		if !matched[i] {
			c.noteUnmatched(oldSide)
		}
	}
	adjustPValues(c.Summary.Comparisons)

	laterFailure := store.LaterFailureNote(after)
	c.Unfinished = c.Unfinished || laterFailure != nil
	c.Notes = slices.Concat(c.Notes, store.LaterFailureNote(before), laterFailure)
	return c, nil
}

// Drops returns the variants whose scores are significantly lower than before.
func (c *FolderComparison) Drops() []store.Variant {
	var drops []store.Variant
	for _, comparison := range c.Summary.Comparisons {
		if comparison.Significant && comparison.Difference.Value < 0 {
			drops = append(drops, c.Summary.Variants[comparison.Variant])
		}
	}
	return drops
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

func (c *FolderComparison) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func (c *FolderComparison) noteUnmatched(s side) {
	c.note("Not compared: %s is only in %s", s.variant.Title(), s.folder.Dir)
}

// add compares a variant with its counterpart, if both have scores.
func (c *FolderComparison) add(before, after side) error {
	lacksRuns := len(after.runs) < len(after.variant.Runs)
	lostScores := hasScores(before.runs) && !hasScores(after.runs)
	if lacksRuns || lostScores {
		c.Unfinished = true
	}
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
	for _, d := range settingsThatDiffer(before, after) {
		if !slices.Contains(c.Differences, d) {
			c.Differences = append(c.Differences, d)
		}
	}
	return nil
}

// addPairedTests adds both variants to the result, with the older as the baseline of the newer.
func (c *FolderComparison) addPairedTests(before, after side) error {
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

	s := c.Summary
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
func settingsThatDiffer(before, after side) []identity.Difference {
	if before.variant.Identity == nil || after.variant.Identity == nil {
		return nil
	}
	settings := identity.Differences(settingsOf(before.variant), settingsOf(after.variant))
	weights := identity.Differences(before.loadedWeights(), after.loadedWeights())
	return append(settings, weights...)
}

// settingsOf returns a variant's identity, with the two keys that decide which runs it has.
func settingsOf(v store.Variant) identity.Record {
	record := identity.Record{}
	maps.Copy(record, v.Identity)
	record.Set("seed", v.Seed)
	record.Set("repeats", len(v.Runs))
	return record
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
