package tally

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/langkern/langkern/core/result"
)

// MissingRun is the error of a run that no folder had finished, or tried.
const MissingRun = "none of the merged folders has it"

// Merge copies the runs of one sweep from its shards' folders, and returns its summary, which still
// has to be completed. A shard that was killed before it wrote a summary gives what it had finished.
// The caller must hold out, which may be one of the folders.
func Merge(shards []result.Folder, out result.Folder) (*result.Summary, error) {
	var whole *result.Summary
	unfinished := map[string]result.Run{}
	for _, f := range shards {
		s, err := result.Open(f)
		switch {
		case errors.Is(err, fs.ErrNotExist) && f.Has("runs"):
			continue
		case err != nil:
			return nil, err
		case whole == nil:
			whole = s
		case !slices.EqualFunc(s.Variants, whole.Variants, func(a, b result.Variant) bool { return slices.Equal(a.Runs, b.Runs) }):
			return nil, &result.FolderError{Err: fmt.Errorf("%s is of another sweep than the folders before it: its spec or data differ. To set two results side by side, use compare", f.Dir)}
		case !reflect.DeepEqual(terms(s), terms(whole)):
			return nil, &result.FolderError{Err: fmt.Errorf("%s has other thresholds or baselines than the folders before it; run each shard again with one spec, which repeats no finished run", f.Dir)}
		}
		for _, r := range s.Runs {
			if r.Status != result.Done {
				unfinished[r.ID] = r
			}
		}
	}
	if whole == nil {
		return nil, &result.FolderError{Err: fmt.Errorf("none of the folders has a %s, so nothing says which runs the sweep has", result.SummaryFile)}
	}
	whole.Shard, whole.Runs = "", whole.Planned()
	for i := range whole.Runs {
		r := &whole.Runs[i]
		finished, err := fetch(append(slices.Clip(shards), out), r.Dir, out)
		switch tried, known := unfinished[r.ID]; {
		case err != nil:
			return nil, err
		case finished != nil:
			r.Adopt(finished.Run)
		case known:
			*r = tried
		default:
			r.Error = MissingRun
		}
	}
	return whole, nil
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

// fetch copies a run from the first folder that has it whole.
func fetch(folders []result.Folder, dir string, out result.Folder) (*result.Finished, error) {
	for _, f := range folders {
		finished, err := result.Whole(f.In(dir))
		if err != nil {
			return nil, err
		}
		if finished != nil {
			return finished, copyRun(f.In(dir), out.In(dir))
		}
	}
	return nil, nil
}

func copyRun(from, to result.Folder) error {
	source, _ := os.Stat(from.Dir)
	if target, err := os.Stat(to.Dir); err == nil && os.SameFile(source, target) {
		return nil
	}
	err := to.Remove(result.RunFile)
	for _, name := range append(result.RunFiles(), result.FiguresFile, result.LogFile, result.RunFile) {
		if err == nil && from.Has(name) {
			var data []byte
			if data, err = from.ReadFile(name); err == nil {
				err = to.WriteBytes(name, data)
			}
		}
	}
	return err
}
