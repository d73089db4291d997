package cluster

// No attempt writes to a run's folder. Each has a draft of its own, work/RUN/STAMP-NUMBER, and the
// workflow then has the one that the server accepted moved into place. So a worker that was taken for
// dead, and wakes, can only add to a draft that nothing will read.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/result"
)

const (
	workDir = "work"
	// entryFile has the summary's entry of a run that did not finish.
	entryFile = "entry.json"
)

// draft is where one attempt puts its files.
type draft struct {
	out result.Folder
	// shelf has all drafts for the folder home.
	shelf, home, name string
}

func (s *opened) draft(run int, attempt int32) draft {
	d := draft{out: s.out, shelf: path.Join(workDir, "report"), home: ".", name: fmt.Sprintf("%s-%04d", s.Stamp, attempt)}
	if run != theReport {
		d.shelf, d.home = path.Join(workDir, path.Base(s.Summary.Runs[run].Dir)), s.Summary.Runs[run].Dir
	}
	return d
}

func (d draft) folder() result.Folder { return d.out.In(path.Join(d.shelf, d.name)) }

// copyFiles passes over those that are missing.
func copyFiles(from, to result.Folder, names ...string) error {
	for _, name := range names {
		data, err := from.ReadFile(name)
		if err == nil {
			err = to.WriteBytes(name, data)
		} else if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d draft) copy(local result.Folder, names ...string) error {
	return copyFiles(local, d.folder(), names...)
}

// inherit fetches the latest checkpoint of any earlier attempt or command, with its log.
func (d draft) inherit(local result.Folder) error {
	files, err := d.out.In(d.shelf).List()
	if err != nil {
		return err
	}
	from := d.home
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if attempt, file := path.Split(name); file == result.CheckpointFile && attempt < d.name {
			from = path.Join(d.shelf, attempt)
		}
	}
	return copyFiles(d.out.In(from), local, result.CheckpointFile, result.LogFile)
}

// finish copies all that an attempt wrote. It returns the draft's name, or "" if an earlier result stands.
func (d draft) finish(local result.Folder, entry result.Run) (string, error) {
	if entry.Status != result.Done {
		if err := local.WriteJSON(entryFile, entry); err != nil {
			return "", err
		}
	} else if !local.Has(result.RunFile) {
		return "", nil
	}
	files, err := local.List()
	if err != nil {
		return "", err
	}
	return d.name, d.copy(local, slices.Sorted(maps.Keys(files))...)
}

// record is the activity that moves a draft into place. It may be done twice, even at once: each file
// is moved whole, and a move that finds it gone has nothing to do.
func (w *Worker) record(ctx context.Context, in entry) error {
	return w.with(ctx, in.address, func(s *opened) error {
		d := s.draft(in.Run, 0)
		if in.Outcome.Status != result.Done {
			if err := s.note(in); err != nil {
				return err
			}
			// What a run once finished with is not mixed with the files of a later failure.
			if earlier, err := result.Whole(s.out.In(d.home)); err != nil || earlier != nil {
				return ignoreNewer(err)
			}
		}
		d.name = in.Outcome.Draft
		if d.name == "" {
			return nil
		}
		if in.Run == theReport {
			return errors.Join(d.install(in.Outcome.Status == result.Done), s.out.Remove(result.SubmittedFile))
		}
		if _, err := result.KeepChanged(s.out.In(d.home)); err != nil {
			return ignoreNewer(err)
		}
		return d.install(in.Outcome.Status == result.Done)
	})
}

// ignoreNewer leaves alone what a later version wrote. The run has already failed for it.
func ignoreNewer(err error) error {
	if errors.As(err, new(*result.NewerError)) {
		return nil
	}
	return err
}

func (d draft) install(done bool) error {
	files, err := d.out.In(d.shelf).List()
	if err != nil {
		return err
	}
	var moves, marks, stale []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		switch attempt, file, _ := strings.Cut(name, "/"); {
		case attempt > d.name:
		case attempt < d.name || file == entryFile || (done && file == result.CheckpointFile):
			// An earlier attempt's checkpoint is still of use to a run that is not done.
			if done || attempt == d.name || file != result.CheckpointFile || files[path.Join(d.name, file)] > 0 {
				stale = append(stale, path.Join(d.shelf, name))
			}
		case file == result.RunFile || path.Base(file) == result.SummaryFile:
			marks = append(marks, file)
		default:
			moves = append(moves, file)
		}
	}
	for _, file := range append(moves, marks...) {
		if err := d.out.Rename(path.Join(d.shelf, d.name, file), path.Join(d.home, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if done && d.home != "." {
		stale = append(stale, path.Join(d.home, result.CheckpointFile))
	}
	for _, name := range stale {
		if err := d.out.Remove(name); err != nil {
			return err
		}
	}
	if d.out.In(d.shelf).Prune(); d.home == "." {
		d.out.In(workDir).Prune()
	}
	return nil
}

// noteName is that of the file in which an unfinished run's entry waits for the report. As it sorts
// before every draft of its sweep, it goes when the report is installed.
func (s *opened) noteName(run int) string {
	d := s.draft(theReport, 0)
	return path.Join(d.shelf, d.name, s.Summary.Runs[run].ID+".json")
}

// note keeps the entry of a run that did not finish.
func (s *opened) note(in entry) error {
	r := s.Summary.Runs[in.Run]
	r.Status, r.Error = in.Outcome.Status, in.Outcome.Error
	d := s.draft(in.Run, 0)
	if d.name = in.Outcome.Draft; d.name == "" {
		return s.out.WriteJSON(s.noteName(in.Run), r)
	}
	data, err := d.folder().ReadFile(entryFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it was noted before
	} else if err != nil {
		return err
	}
	return s.out.WriteJSON(s.noteName(in.Run), json.RawMessage(data))
}
