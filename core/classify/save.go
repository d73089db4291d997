package classify

// This file gives a refitted model's files, and says what replacing another model would lose.

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/machine"
)

// PrivatePath returns the path of the file that has the private texts of the model at a path.
func PrivatePath(modelPath string) string {
	return strings.TrimSuffix(modelPath, filepath.Ext(modelPath)) + ".private.json"
}

// readPrivate joins the model's private texts to it, if they are beside it.
func (m *Model) readPrivate() error {
	path := PrivatePath(m.Path)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	var private machine.PrivateTexts
	err = json.Unmarshal(content, &private)
	if private.Format > machine.ModelFormat {
		return fmt.Errorf("%s has format %d, and this langkern reads up to %d; upgrade it", path, private.Format,
			machine.ModelFormat)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	m.saved.Join(&private)
	return nil
}

// Contents returns the values to save as JSON: that of model.json, and that of the file at
// [PrivatePath], which is nil if the model has no private text.
func (m *Model) Contents() (*machine.Model, *machine.PrivateTexts) { return m.saved.Split() }

// Refitted reports whether the model came from [Model.Refit].
func (m *Model) Refitted() bool { return m.saved.Training != nil && m.saved.Training.Corrected }

// textChecksum stands for a sentence that was struck out, which the model must not hold any more.
func textChecksum(t machine.SavedText) string {
	t = t.Public()
	k := key(t.Text, t.Text2)
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", k.Text, k.Text2)))
}

// noteRemoved records in a refitted model which sentences its corrections, and earlier ones, struck out.
func noteRemoved(next, from *machine.Model, given []machine.SavedText) {
	kept := map[string]bool{}
	for _, t := range given {
		kept[textChecksum(t)] = true
	}
	removed := slices.Clone(from.Training.Removed)
	for _, t := range from.Support {
		removed = append(removed, textChecksum(t))
	}
	removed = slices.DeleteFunc(removed, func(sum string) bool { return kept[sum] })
	slices.Sort(removed)
	next.Training.Removed = slices.Compact(removed)
}

// LostCorrections counts the corrections in another refitted model that this one lacks: sentences that
// were added, relabelled or struck out there, and not here.
func (m *Model) LostCorrections(other *Model) (lost int) {
	corrected := map[string]bool{}
	for _, t := range m.saved.Support {
		corrected[textChecksum(t)] = t.Weight > 0
	}
	for _, sum := range m.saved.Training.Removed {
		corrected[sum] = true
	}
	for _, t := range other.saved.Support {
		if t.Weight > 0 && !corrected[textChecksum(t)] {
			lost++
		}
	}
	for _, sum := range other.saved.Training.Removed {
		if !corrected[sum] {
			lost++
		}
	}
	return lost
}
