package tally

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/langkern/langkern/core/identity"
	"github.com/langkern/langkern/core/result"
)

// MissingRun is the error of a run that no folder had finished, or tried.
const MissingRun = "none of the merged folders has it"

// Merger joins the runs of one sweep from its shards' folders.
type Merger struct {
	// Summary is the whole sweep's. It still has to be completed.
	Summary *result.Summary
	// sources has the folder of each finished run, by its ID.
	sources map[string]result.Folder
}

// NewMerger reads the shards, and refuses those that do not belong together. It writes nothing. A shard
// that was killed before it wrote a summary gives what it had finished, and so does the folder out.
func NewMerger(shards []result.Folder, out result.Folder) (*Merger, error) {
	whole, entries, err := readShards(shards)
	if err != nil {
		return nil, err
	}
	whole.Shard = ""
	whole.Aside = false
	whole.Runs = whole.Planned()
	m := &Merger{Summary: whole, sources: map[string]result.Folder{}}
	weights := newWeightsCheck(whole)
	for i := range whole.Runs {
		r := &whole.Runs[i]
		entry, listed := entries[r.ID]
		finished, source, err := find(append(slices.Clip(shards), out), *r, entry)
		switch {
		case err != nil:
			return nil, err
		case finished != nil:
			r.Adopt(finished.Run)
			m.sources[r.ID] = source
			err = weights.add(r.ID, finished, source)
		case listed && entry.Status != result.Done:
			r.Adopt(entry)
		default:
			r.Error = MissingRun
		}
		if err != nil {
			return nil, err
		}
	}
	return m, nil
}

// readShards returns the first summary, and the entries that all of them have, by their IDs.
func readShards(shards []result.Folder) (whole *result.Summary, entries map[string]result.Run, _ error) {
	entries = map[string]result.Run{}
	for _, f := range shards {
		s, err := result.Latest(f)
		if errors.Is(err, fs.ErrNotExist) && f.Has(result.RunsDir) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		if whole == nil {
			whole = s
		}
		if err := checkSameSweep(whole, s); err != nil {
			return nil, nil, &result.FolderError{Err: fmt.Errorf("%s %w", f.Dir, err)}
		}
		for _, r := range s.Runs {
			if s.Aside && r.Status == result.Stopped {
				r.Error = "its shard's last command stopped before it was done"
			}
			if entries[r.ID].Status != result.Done {
				entries[r.ID] = r
			}
		}
	}
	if whole == nil {
		return nil, nil, &result.FolderError{Err: fmt.Errorf(
			"none of the folders has a %s, so nothing says which runs the sweep has", result.SummaryFile)}
	}
	return whole, entries, nil
}

func checkSameSweep(first, other *result.Summary) error {
	const again = "run each shard again with one spec, which repeats no finished run"
	sameRuns := func(a, b result.Variant) bool { return slices.Equal(a.Runs, b.Runs) }
	switch {
	case slices.EqualFunc(first.Variants, other.Variants, sameRuns):
		if !reflect.DeepEqual(terms(first), terms(other)) {
			return errors.New("has other thresholds or baselines than the folders before it; " + again)
		}
		return nil
	case (first.Variants[0].Identity == nil) != (other.Variants[0].Identity == nil):
		return errors.New("was written by another version of langkern than the folders before it; " + again)
	}
	return fmt.Errorf("is of another sweep than the folders before it: they differ in %s. "+
		"To set two results side by side, use compare", sweepDifferences(first, other))
}

func sweepDifferences(first, other *result.Summary) string {
	if len(first.Variants) != len(other.Variants) {
		return fmt.Sprintf("the number of variants (%d, then %d)", len(first.Variants), len(other.Variants))
	}
	describe := func(v result.Variant) identity.Record {
		record := identity.Record{}
		maps.Copy(record, v.Identity)
		record.Set("seed", v.Seed)
		record.Set("repeats", len(v.Runs))
		return record
	}
	var found []string
	for i := range first.Variants {
		found = append(found, identity.Differences(describe(first.Variants[i]), describe(other.Variants[i]))...)
	}
	return cmp.Or(listSome(found), "their spec or data")
}

// terms lists what a summary's runs are to be judged by.
func terms(s *result.Summary) (out []any) {
	for _, v := range s.Variants {
		out = append(out, v.Baseline)
	}
	for _, g := range s.Gates {
		out = append(out, g.Variant, g.Condition, g.Earlier)
	}
	return out
}

// find returns a run from the first folder that has it whole. entry is the run as its shard listed it.
func find(folders []result.Folder, r, entry result.Run) (*result.Finished, result.Folder, error) {
	if entry.Error != "" && entry.Error != MissingRun {
		// Whatever its folder holds is from before that command, and may have had other weights.
		return nil, result.Folder{}, nil
	}
	for _, f := range folders {
		for _, dir := range slices.Compact([]string{r.Dir, cmp.Or(entry.Dir, r.Dir)}) {
			finished, err := result.Whole(f.In(dir))
			if finished != nil || err != nil {
				return finished, f.In(dir), err
			}
		}
	}
	return nil, result.Folder{}, nil
}

// Copy puts the finished runs in a folder. The caller must hold it.
func (m *Merger) Copy(out result.Folder) error {
	for _, r := range m.Summary.Runs {
		from, finished := m.sources[r.ID]
		if !finished || sameFolder(from, out.In(r.Dir)) {
			continue
		}
		if err := result.CopyRun(from, out.In(r.Dir)); err != nil {
			return err
		}
	}
	return nil
}

func sameFolder(a, b result.Folder) bool {
	first, _ := os.Stat(a.Dir)
	second, err := os.Stat(b.Dir)
	return err == nil && os.SameFile(first, second)
}
