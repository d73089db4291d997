package classify

// This file keeps track of a model's corrections, so that one refitted model does not silently replace another.

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/machine"
)

// Refitted reports whether the model came from [Model.Refit].
func (m *Model) Refitted() bool { return m.saved.Training != nil && m.saved.Training.Corrected }

// LostCorrections counts the sentences that were added, relabelled or removed in another model, and not in this
// one. Both models must be [Model.Refitted].
func (m *Model) LostCorrections(other *Model) int {
	// Only a sentence that the user has added, relabelled or weighted has a weight of its own.
	corrected := map[string]bool{}
	for _, text := range m.saved.Support {
		corrected[textChecksum(text)] = text.Weight > 0
	}
	for _, sum := range m.saved.Training.Removed {
		corrected[sum] = true
	}

	lost := 0
	for _, text := range other.saved.Support {
		if text.Weight > 0 && !corrected[textChecksum(text)] {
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

// removedChecksums lists the sentences that a refit of the original model to the given texts has removed. It
// includes those that earlier refits removed, unless they have been given again.
func removedChecksums(original *machine.Model, given []machine.SavedText) []string {
	kept := map[string]bool{}
	for _, text := range given {
		kept[textChecksum(text)] = true
	}
	removed := slices.Clone(original.Training.Removed)
	for _, text := range original.Support {
		removed = append(removed, textChecksum(text))
	}
	removed = slices.DeleteFunc(removed, func(sum string) bool { return kept[sum] })
	slices.Sort(removed)
	return slices.Compact(removed)
}

// textChecksum identifies a sentence without its text, which a model must not hold once it has been removed.
func textChecksum(text machine.SavedText) string {
	public := text.Public()
	key := matchKey(public.Text, public.Text2)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", key.Text, key.Text2))
	return fmt.Sprintf("%.8x", sum)
}
