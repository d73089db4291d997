package store

// This file finds, copies and moves finished runs between folders.

import (
	"errors"
	"io/fs"
)

// FindFinished returns the first intact finished run among some run folders, with the folder that has it.
// The run is nil if none has one.
func FindFinished(candidates []Folder) (*Finished, Folder, error) {
	for _, f := range candidates {
		finished, err := ReadFinished(f)
		if err != nil {
			return nil, Folder{}, err
		}
		if finished != nil {
			return finished, f, nil
		}
	}
	return nil, Folder{}, nil
}

// CopyRuns copies some of a summary's runs into a result folder, which the caller must have claimed. sources has the
// folder of each run to copy, by the run's ID. A run that is already in its place is left alone.
func CopyRuns(s *Summary, sources map[string]Folder, out Folder) error {
	for _, r := range s.Runs {
		from, found := sources[r.ID]
		to := out.In(r.Dir)
		if !found || from.isSameAs(to) {
			continue
		}
		if err := copyRun(from, to); err != nil {
			return err
		}
	}
	return nil
}

// MoveRun moves a finished run to another folder, and replaces any run there. If the user has changed files of the
// replaced run, they are backed up first.
func MoveRun(from, to Folder) error {
	if err := copyRun(from, to); err != nil {
		return err
	}
	for _, name := range append(checksummedFiles(), LogFile, CheckpointFile, RunFile) {
		if err := from.Remove(name); err != nil {
			return err
		}
	}
	from.RemoveEmptyDirs()
	return nil
}

// copyRun removes the old result.json first and writes the new one last. So if it is interrupted, the mix of two
// runs that it leaves does not count as finished.
func copyRun(from, to Folder) error {
	if _, err := BackUpChanged(to); err != nil {
		return err
	}
	if err := to.Remove(RunFile); err != nil {
		return err
	}
	for _, name := range append(checksummedFiles(), LogFile, RunFile) {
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
