package store

// This file finds, reads and writes a saved model. That is model.json, and beside it model.private.json if the
// model has texts that must not be shared. The package machine defines what is in them.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/langkern/langkern/core/internal/machine"
)

// maxModelBytes is the size of the largest model.json that is read.
const maxModelBytes = 2 << 30

// WriteModel writes a model's files to a folder. The private file comes first, so that an interrupted write never
// leaves a model without it.
func WriteModel(f Folder, m *machine.Model) error {
	public, private := m.Split()
	if private != nil {
		if err := f.WriteJSON(PrivateFile, private); err != nil {
			return err
		}
	}
	return f.WriteJSON(ModelFile, public)
}

// PrivatePath returns the path of the private file that belongs with a model's file. For "a/b.json", that is
// "a/b.private.json".
func PrivatePath(modelPath string) string {
	return strings.TrimSuffix(modelPath, filepath.Ext(modelPath)) + ".private.json"
}

// FindModel returns the path of a model's file, given a path that a user typed. That may be the file, its folder,
// or a result folder with one variant. From a result folder it takes the first repeat that has finished.
func FindModel(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("there is no model at %s: %w", path, errors.Unwrap(err))
	}
	f := Folder{Dir: path}
	switch {
	case !info.IsDir():
		return path, nil
	case f.Has(SummaryFile):
		return findModelInResults(f)
	case f.Has(ModelFile):
		return f.Path(ModelFile), nil
	}
	return "", fmt.Errorf("%s has no %s; give a folder that langkern run or refit wrote", path, ModelFile)
}

// findModelInResults does not choose among the variants of a sweep. Its error lists some for the user to choose from.
func findModelInResults(f Folder) (string, error) {
	const maxListed = 20
	summary, err := OpenSummary(f)
	if err != nil {
		return "", err
	}
	var listed []string
	for i, runs := range summary.Finished() {
		if len(runs) == 0 {
			continue
		}
		if len(summary.Variants) == 1 {
			return f.In(runs[0].Dir).Path(ModelFile), nil
		}
		if len(listed) < maxListed {
			listed = append(listed, f.Path(runs[0].Dir)+"  "+summary.Variants[i].Title())
		}
	}
	if len(listed) == 0 {
		return "", fmt.Errorf("no run in %s has finished", f.Dir)
	}
	list := strings.Join(listed, "\n  ")
	return "", fmt.Errorf("%s holds a sweep; give the folder of one run, such as\n  %s", f.Dir, list)
}

// ReadModel reads a model's file, and joins its private texts to it if they are at [PrivatePath].
func ReadModel(path string) (*machine.Model, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxModelBytes {
		return nil, fmt.Errorf("%s is larger than a model's limit of %d MB", path, maxModelBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m := &machine.Model{}
	err = json.Unmarshal(data, m)
	if err := checkModelDecoding(path, m.Format, err); err != nil {
		return nil, err
	}
	if !m.Consistent() {
		return nil, fmt.Errorf("%s is not a langkern model, or is damaged", path)
	}
	if err := joinPrivateTexts(m, PrivatePath(path)); err != nil {
		return nil, err
	}
	return m, nil
}

// joinPrivateTexts does nothing if the file is missing or not this user's to read, since most models work without it.
func joinPrivateTexts(m *machine.Model, path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	var private machine.PrivateTexts
	err = json.Unmarshal(data, &private)
	if err := checkModelDecoding(path, private.Format, err); err != nil {
		return err
	}
	m.Join(&private)
	return nil
}

// checkModelDecoding takes the format and the error from decoding either of a model's files. It looks at the
// format first, because a file from a later version may fail to decode without being damaged.
func checkModelDecoding(path string, format int, decodeErr error) error {
	if format > machine.ModelFormat {
		return fmt.Errorf("%s has format %d, and this langkern reads up to %d; upgrade it",
			path, format, machine.ModelFormat)
	}
	if decodeErr != nil {
		return fmt.Errorf("%s is damaged: %w", path, decodeErr)
	}
	return nil
}
