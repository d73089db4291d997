package analysis

// This file decides whether some shards are of one sweep, and which folder each run is to come from.
// Package store moves the files.

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/store"
)

// missingRunError is the Error of a run that no folder has finished or tried.
const missingRunError = "none of the merged folders has it"

// Merger joins the runs of one sweep from its shards' folders.
type Merger struct {
	// Summary is that of the whole sweep. Call [Complete] on it after [Merger.Copy].
	Summary *store.Summary
	// sources has the folder of each finished run, by the run's ID.
	sources map[string]store.Folder
}

// NewMerger reads the shards, and refuses any that do not belong together. It writes nothing.
//
// Finished runs are also taken from a shard that was killed before it wrote a summary, and from out, the folder to
// merge into.
func NewMerger(shards []store.Folder, out store.Folder) (*Merger, error) {
	whole, entries, err := readShards(shards)
	if err != nil {
		return nil, err
	}
	whole.Shard = ""
	whole.InUnfinishedDir = false
	whole.Runs = whole.Planned()

	m := &Merger{Summary: whole, sources: map[string]store.Folder{}}
	folders := append(slices.Clip(shards), out)
	weights := newWeightsCheck(whole)
	for i := range whole.Runs {
		r := &whole.Runs[i]
		entry, listed := entries[r.ID]
		finished, source, err := store.FindFinished(candidateFolders(folders, *r, entry))
		if err != nil {
			return nil, err
		}
		switch {
		case finished != nil:
			if err := weights.add(r.ID, finished, source); err != nil {
				return nil, err
			}
			r.FillFrom(finished.Run)
			m.sources[r.ID] = source
		case listed && entry.Status != store.Done:
			r.FillFrom(entry)
		default:
			r.Error = missingRunError
		}
	}
	return m, nil
}

// Copy puts the finished runs in a result folder, which the caller must have claimed.
func (m *Merger) Copy(out store.Folder) error { return store.CopyRuns(m.Summary, m.sources, out) }

// candidateFolders lists the run folders from which a planned run may be taken, in order of preference.
// entry is the run as its shard's summary has it, or is empty if no shard lists it.
func candidateFolders(folders []store.Folder, planned, entry store.Run) []store.Folder {
	if entry.Error != "" && entry.Error != missingRunError {
		// Any finished run in its folder is from before the command that failed, and may have had other weights.
		return nil
	}
	var candidates []store.Folder
	for _, f := range folders {
		candidates = append(candidates, f.In(planned.Dir))
		// A run that an earlier version began keeps the folder that it had then.
		if entry.Dir != "" && entry.Dir != planned.Dir {
			candidates = append(candidates, f.In(entry.Dir))
		}
	}
	return candidates
}

// readShards returns the first shard's summary, and the entries of all shards' runs by their IDs. If several shards
// list a run, one in which it is done wins.
func readShards(shards []store.Folder) (first *store.Summary, entries map[string]store.Run, _ error) {
	entries = map[string]store.Run{}
	for _, f := range shards {
		s, err := store.LatestSummary(f)
		if errors.Is(err, fs.ErrNotExist) && f.Has(store.RunsDir) {
			continue // The shard was killed before it wrote a summary.
		}
		if err != nil {
			return nil, nil, err
		}
		if first == nil {
			first = s
		}
		if err := checkSameSweep(first, s); err != nil {
			return nil, nil, &store.FolderError{Err: fmt.Errorf("%s %w", f.Dir, err)}
		}

		for _, r := range s.Runs {
			if s.InUnfinishedDir && r.Status == store.Stopped {
				r.Error = "its shard's last command stopped before it was done"
			}
			if entries[r.ID].Status != store.Done {
				entries[r.ID] = r
			}
		}
	}
	if first == nil {
		return nil, nil, &store.FolderError{Err: fmt.Errorf(
			"none of the folders has a %s, so nothing says which runs the sweep has", store.SummaryFile)}
	}
	return first, entries, nil
}

// checkSameSweep returns an error, worded to follow the name of other's folder, unless two summaries plan the same
// runs and the same conclusions.
func checkSameSweep(first, other *store.Summary) error {
	const advice = "run each shard again with one spec, which repeats no finished run"
	sameRuns := func(a, b store.Variant) bool { return slices.Equal(a.Runs, b.Runs) }
	if slices.EqualFunc(first.Variants, other.Variants, sameRuns) {
		if !sameBaselinesAndThresholds(first, other) {
			return errors.New("has other thresholds or baselines than the folders before it; " + advice)
		}
		return nil
	}

	storesIdentity := func(s *store.Summary) bool { return s.Variants[0].Identity != nil }
	if storesIdentity(first) != storesIdentity(other) {
		return errors.New("was written by another version of langkern than the folders before it; " + advice)
	}
	return fmt.Errorf("is of another sweep than the folders before it: they differ in %s. "+
		"To set two results side by side, use compare", describeSweepDifferences(first, other))
}

func sameBaselinesAndThresholds(first, other *store.Summary) bool {
	sameBaseline := func(a, b store.Variant) bool { return reflect.DeepEqual(a.Baseline, b.Baseline) }
	sameThreshold := func(a, b store.Gate) bool {
		return a.Variant == b.Variant && a.Condition == b.Condition && reflect.DeepEqual(a.Earlier, b.Earlier)
	}
	return slices.EqualFunc(first.Variants, other.Variants, sameBaseline) &&
		slices.EqualFunc(first.Gates, other.Gates, sameThreshold)
}

func describeSweepDifferences(first, other *store.Summary) string {
	if len(first.Variants) != len(other.Variants) {
		return fmt.Sprintf("the number of variants (%d, then %d)", len(first.Variants), len(other.Variants))
	}
	var found []string
	for i := range first.Variants {
		for _, d := range identity.Differences(settingsOf(first.Variants[i]), settingsOf(other.Variants[i])) {
			found = append(found, d.String())
		}
	}
	if len(found) == 0 {
		return "their spec or data"
	}
	return joinFirstFew(found)
}

// joinFirstFew sorts a list, drops its duplicates, and joins the first few entries for a message.
func joinFirstFew(entries []string) string {
	const maxShown = 8
	entries = slices.Compact(slices.Sorted(slices.Values(entries)))
	return strings.Join(cutShort(entries, maxShown), "; ")
}

// cutShort returns the first few entries, followed by one that counts any others.
func cutShort(entries []string, shown int) []string {
	if len(entries) <= shown {
		return entries
	}
	return append(slices.Clone(entries[:shown]), fmt.Sprintf("and %d more", len(entries)-shown))
}
