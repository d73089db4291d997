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
	kept := byMatchKey(userTexts(m.saved))
	removed := map[string]bool{}
	for _, sum := range m.saved.Training.Removed {
		removed[sum] = true
	}

	lost := 0
	for key, text := range byMatchKey(userTexts(other.saved)) {
		if _, isKept := kept[key]; !isKept && !removed[textChecksum(text)] {
			lost++
		}
	}
	for _, sum := range other.saved.Training.Removed {
		if !removed[sum] {
			lost++
		}
	}
	return lost
}

// userTexts returns a model's corrections, and the machine's sentences that have a weight of their own.
func userTexts(m *machine.Model) []machine.SavedText {
	weighted := slices.DeleteFunc(slices.Clone(m.Support), func(t machine.SavedText) bool { return t.Weight == 0 })
	return append(weighted, m.Corrected()...)
}

// removedChecksums lists the sentences that an edit of the original model removes. It includes those that earlier
// refits removed, unless they have been given again.
func removedChecksums(original *machine.Model, edit machine.Edit) []string {
	examples := edit.Examples
	if examples == nil {
		examples = original.Support
	}
	kept := map[string]bool{}
	for _, text := range slices.Concat(examples, edit.Corrections) {
		kept[textChecksum(text)] = true
	}
	removed := slices.Clone(original.Training.Removed)
	for _, text := range slices.Concat(original.Support, original.Corrected()) {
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
