package result

// This file decides whether a run's folder holds a finished run, and replaces one without loss.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/checksum"
)

// Finished is result.json.
type Finished struct {
	Format int `json:"format"`
	Run
	// Revisions identifies the weights and outside plugins that were loaded, by their components' keys in the spec.
	Revisions map[string]string `json:"revisions"`
	// Files has the checksum of each of the run's other files, as it was written. Older results have none.
	Files map[string]string `json:"files,omitempty"`
}

// RunFiles are those that every finished run has, before RunFile.
func RunFiles() []string {
	return []string{SpecFile, TraceFile, SupportFile, PredictionsFile, ModelFile, ProvenanceFile}
}

// checkedFiles are those whose checksums a finished run records, if it has them.
func checkedFiles() []string { return append(RunFiles(), FiguresFile, PrivateFile) }

// Finish marks the run in a folder as finished.
func Finish(f Folder, run Run, revisions map[string]string) error {
	finished := Finished{Format: Format, Run: run, Revisions: revisions, Files: map[string]string{}}
	for _, name := range checkedFiles() {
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

// inspection is what has become of a finished run's files.
type inspection struct {
	// run is nil if the folder has no result.json that can be read.
	run *Finished
	// missing files are gone, damaged ones cannot be read, and edited ones differ but can be read.
	missing, damaged, edited []string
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
	for _, name := range checkedFiles() {
		written, recorded := run.Files[name]
		if !recorded && !slices.Contains(RunFiles(), name) {
			continue
		}
		content, err := f.ReadFile(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			found.missing = append(found.missing, name)
		case err != nil:
			return inspection{}, err
		case written == checksum.Of(content):
		case !readable(name, content):
			found.damaged = append(found.damaged, name)
		case recorded:
			found.edited = append(found.edited, name)
		}
	}
	return found, nil
}

func readable(name string, content []byte) bool {
	var err error
	switch name {
	case SpecFile:
		return len(content) > 0
	case ModelFile:
		return machine.ModelIsSound(content)
	case TraceFile:
		_, err = trace.Decode[trace.Proposal](content)
	case SupportFile:
		_, err = trace.Decode[trace.Support](content)
	case PredictionsFile:
		_, err = trace.Decode[trace.Prediction](content)
	default:
		return json.Valid(content)
	}
	return err == nil
}

// editedResults lists the edited files that hold results. An edit to spec.yaml spoils nothing.
func (i inspection) editedResults() []string {
	return slices.DeleteFunc(slices.Clone(i.edited), func(name string) bool { return name == SpecFile })
}

// Whole returns the finished run that a folder holds. It returns nil if there is none, or if one of
// its results is missing, damaged or edited.
func Whole(f Folder) (*Finished, error) {
	found, err := inspect(f)
	if err != nil || len(found.missing)+len(found.damaged)+len(found.editedResults()) > 0 {
		return nil, err
	}
	return found.run, nil
}

// Edited lists the results of a finished run that someone has changed, and that can still be read.
func Edited(f Folder) ([]string, error) {
	found, err := inspect(f)
	return found.editedResults(), err
}

// KeepChanged saves a copy of each file of a finished run that is no longer as it was written. Call
// it before the run is replaced. It returns the copies' names.
func KeepChanged(f Folder) (copies []string, _ error) {
	found, err := inspect(f)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(found.damaged, found.edited) {
		copied, err := f.KeepCopy(name)
		if err != nil {
			return nil, err
		}
		copies = append(copies, copied)
	}
	return copies, nil
}

// KeepCopy copies a file to a name that nothing else will take, and returns that name.
func (f Folder) KeepCopy(name string) (string, error) {
	content, err := f.ReadFile(name)
	if err != nil {
		return "", err
	}
	copied := fmt.Sprintf("%s.kept-%.8s", name, checksum.Of(content))
	return copied, f.WriteBytes(copied, content)
}

// CopyRun copies a finished run over whatever run another folder holds.
func CopyRun(from, to Folder) error {
	if _, err := KeepChanged(to); err != nil {
		return err
	}
	if err := to.Remove(RunFile); err != nil {
		return err
	}
	for _, name := range append(checkedFiles(), LogFile, RunFile) {
		content, err := from.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = to.WriteBytes(name, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// MoveRun is [CopyRun] for a folder that is not needed afterwards.
func MoveRun(from, to Folder) error {
	if err := CopyRun(from, to); err != nil {
		return err
	}
	for _, name := range append(checkedFiles(), LogFile, CheckpointFile, RunFile) {
		if err := from.Remove(name); err != nil {
			return err
		}
	}
	from.Prune()
	return nil
}
