package store

// This file marks a run as finished, and later finds out whether its files are still as they were written.

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/checksum"
)

// Finished is result.json.
type Finished struct {
	Format int `json:"format"`
	Run
	// Revisions identifies the weights and external plugins that were loaded, by their components' keys in the spec.
	Revisions map[string]string `json:"revisions"`
	// Files has the checksum of each of the run's other files, as it was written. It is nil in older results.
	Files map[string]string `json:"files,omitempty"`
}

// requiredFiles lists the files that every finished run has, apart from [RunFile].
func requiredFiles() []string {
	return []string{SpecFile, TraceFile, SupportFile, PredictionsFile, ModelFile, ProvenanceFile}
}

// checksummedFiles lists the files whose checksums a finished run records, if it has them.
func checksummedFiles() []string { return append(requiredFiles(), FiguresFile, PrivateFile) }

// Finish marks the run in a folder as finished. Call it after writing all the run's other files.
func Finish(f Folder, run Run, revisions map[string]string) error {
	finished := Finished{Format: ResultFormat, Run: run, Revisions: revisions, Files: map[string]string{}}
	for _, name := range checksummedFiles() {
		content, err := f.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		finished.Files[name] = checksum.Of(content)
	}
	return f.WriteJSON(RunFile, finished)
}

// ReadFinished returns the finished run that a folder holds. It returns nil if there is none, or if one of the run's
// results is missing, damaged or edited.
func ReadFinished(f Folder) (*Finished, error) {
	found, err := inspect(f)
	if err != nil {
		return nil, err
	}
	if len(found.missing) > 0 || len(found.damaged) > 0 || len(found.editedResults()) > 0 {
		return nil, nil
	}
	return found.run, nil
}

// BackUpChanged backs up each file of a finished run that is no longer as it was written, and returns the backups'
// names. Call it before replacing the run.
func BackUpChanged(f Folder) ([]string, error) {
	found, err := inspect(f)
	if err != nil {
		return nil, err
	}
	var backups []string
	for _, name := range slices.Concat(found.damaged, found.edited) {
		backup, err := f.BackUp(name)
		if err != nil {
			return nil, err
		}
		backups = append(backups, backup)
	}
	return backups, nil
}

// inspection is the state of a finished run's files.
type inspection struct {
	// run is nil if the folder has no valid result.json.
	run *Finished

	missing []string
	// damaged files can no longer be decoded.
	damaged []string
	// edited files can be decoded, but no longer have their checksums.
	edited []string
}

// editedResults lists the edited files apart from spec.yaml, since editing that changes no result.
func (i inspection) editedResults() []string {
	return slices.DeleteFunc(slices.Clone(i.edited), func(name string) bool { return name == SpecFile })
}

func inspect(f Folder) (inspection, error) {
	run, err := Read[Finished](f, RunFile)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrDamaged) {
		return inspection{}, nil
	}
	if err != nil {
		return inspection{}, err
	}

	found := inspection{run: run}
	for _, name := range checksummedFiles() {
		sum, hasSum := run.Files[name]
		if !hasSum && !slices.Contains(requiredFiles(), name) {
			continue
		}
		content, err := f.ReadFile(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			found.missing = append(found.missing, name)
		case err != nil:
			return inspection{}, err
		case sum == checksum.Of(content):
			// The file is as it was written.
		case !canDecode(name, content):
			found.damaged = append(found.damaged, name)
		case hasSum:
			found.edited = append(found.edited, name)
		}
	}
	return found, nil
}

// canDecode reports whether content is valid for a run's file of that name.
func canDecode(name string, content []byte) bool {
	switch name {
	case SpecFile:
		return len(content) > 0
	case ModelFile:
		return machine.ModelIsSound(content)
	case TraceFile:
		return isTable[TraceRow](content)
	case SupportFile:
		return isTable[SupportRow](content)
	case PredictionsFile:
		return isTable[PredictionRow](content)
	}
	return json.Valid(content)
}

func isTable[T any](content []byte) bool {
	_, err := decodeTable[T](content)
	return err == nil
}
