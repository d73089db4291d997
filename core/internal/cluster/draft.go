package cluster

// No attempt writes to a run's folder. Each writes to a draft of its own, work/RUN/STAMP-ATTEMPT, and the workflow then
// has the draft that the server accepted moved into place. So a worker that was taken for dead, and wakes up, can only
// add to a draft that nothing will read. The report has its drafts in work/report.

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/store"
)

const (
	workDir = "work"
	// entryFile is in the draft of a run that did not finish. It has the run's entry for the summary.
	entryFile = "entry.json"
	// reportDestination is where the report's files go: the result folder itself.
	reportDestination = "."
)

// draft is where one attempt puts its files. All its paths are relative to the result folder.
type draft struct {
	resultFolder store.Folder
	// parent holds all the drafts of one run, or of the report.
	parent string
	// name is STAMP-ATTEMPT. Names sort in the order in which their attempts began, also across sweeps.
	name string
	// destination is the folder that the files are moved to.
	destination string
}

// namedDraft returns a draft of the run at an index, or with reportIndex one of the report.
func (s *loadedSweep) namedDraft(run int, name string) draft {
	d := draft{resultFolder: s.folder, name: name}
	if run == reportIndex {
		d.parent = path.Join(workDir, "report")
		d.destination = reportDestination
	} else {
		d.destination = s.Summary.Runs[run].Dir
		d.parent = path.Join(workDir, path.Base(d.destination))
	}
	return d
}

// attemptDraft returns the draft of one attempt in this sweep. Temporal counts attempts from 1.
func (s *loadedSweep) attemptDraft(run int, attempt int32) draft {
	return s.namedDraft(run, fmt.Sprintf("%s-%04d", s.Stamp, attempt))
}

func (d draft) dir() string          { return path.Join(d.parent, d.name) }
func (d draft) folder() store.Folder { return d.resultFolder.In(d.dir()) }

// copyFiles skips the files that are missing.
func copyFiles(from, to store.Folder, names ...string) error {
	for _, name := range names {
		content, err := from.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if err := to.WriteBytes(name, content); err != nil {
			return err
		}
	}
	return nil
}

// fetchCheckpoint copies the latest checkpoint of any earlier attempt to a local folder, with its log. If no attempt
// has one, it takes the one in the run's own folder, which an earlier command may have left.
func (d draft) fetchCheckpoint(local store.Folder) error {
	sizes, err := d.resultFolder.In(d.parent).List()
	if err != nil {
		return err
	}
	from := d.destination
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		if draftDir, file := path.Split(name); file == store.CheckpointFile && draftDir < d.name {
			from = path.Join(d.parent, draftDir)
		}
	}
	return copyFiles(d.resultFolder.In(from), local, store.CheckpointFile, store.LogFile)
}

// saveAll copies all that an attempt wrote to the draft, and returns the draft's name. It returns "" if the run kept
// an earlier result, and so wrote none.
func (d draft) saveAll(local store.Folder, entry store.Run) (string, error) {
	if entry.Status == store.Done && !local.Has(store.RunFile) {
		return "", nil
	}
	if entry.Status != store.Done {
		if err := local.WriteJSON(entryFile, entry); err != nil {
			return "", err
		}
	}

	sizes, err := local.List()
	if err != nil {
		return "", err
	}
	names := slices.Sorted(maps.Keys(sizes))
	if err := copyFiles(local, d.folder(), names...); err != nil {
		return "", err
	}
	return d.name, nil
}

// install moves the draft's files to their destination, and deletes the earlier drafts. done says that the run has
// finished, and so needs no checkpoint. Two calls may overlap: each file is moved whole, and a move that finds its file
// gone has nothing to do.
func (d draft) install(done bool) error {
	sizes, err := d.resultFolder.In(d.parent).List()
	if err != nil {
		return err
	}
	toMove, toDelete := d.planInstall(sizes, done)

	for _, file := range toMove {
		err := d.resultFolder.Rename(path.Join(d.dir(), file), path.Join(d.destination, file))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, name := range toDelete {
		if err := d.resultFolder.Remove(name); err != nil {
			return err
		}
	}

	d.resultFolder.In(d.parent).RemoveEmptyDirs()
	if d.destination == reportDestination {
		d.resultFolder.In(workDir).RemoveEmptyDirs()
	}
	return nil
}

// planInstall takes the sizes of all the files under d.parent. It returns the files to move, by their names within the
// draft, and the files to delete, by their names within the result folder.
func (d draft) planInstall(sizes map[string]int64, done bool) (toMove, toDelete []string) {
	// An unfinished run that wrote no checkpoint in this attempt can still resume from an earlier one.
	keepEarlierCheckpoints := !done && sizes[path.Join(d.name, store.CheckpointFile)] == 0

	var toMoveLast []string
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		draftName, file, _ := strings.Cut(name, "/")
		isCheckpoint := file == store.CheckpointFile
		switch {
		case draftName > d.name:
			// This belongs to a later attempt or sweep, which may still be running.
		case draftName < d.name && isCheckpoint && keepEarlierCheckpoints:
			// This stays for the next attempt.
		case draftName < d.name, file == entryFile, isCheckpoint && done:
			toDelete = append(toDelete, path.Join(d.parent, name))
		case file == store.RunFile, path.Base(file) == store.SummaryFile:
			// Readers take these files to mean that all the others are in place.
			toMoveLast = append(toMoveLast, file)
		default:
			toMove = append(toMove, file)
		}
	}

	if done && d.destination != reportDestination {
		toDelete = append(toDelete, path.Join(d.destination, store.CheckpointFile))
	}
	return append(toMove, toMoveLast...), toDelete
}
