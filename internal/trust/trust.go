// Package trust remembers which commands and services this user's own runs have used. A model file
// names those of its components, so one from elsewhere could otherwise start a program, or send a key away.
package trust

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/atomicfile"
)

// marker returns the file whose presence approves a reach, or "" if there is no cache folder.
func marker(r spec.Reach, getenv func(string) string) string {
	path := cache.New(getenv).Path
	if path == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(path), "trusted", fmt.Sprintf("%x", sha256.Sum256([]byte(r.What))))
}

func reaches(m *machine.Model) (out []spec.Reach) {
	for _, choice := range m.Choices() {
		var c spec.Component
		if c.SetOptions(choice.Options) == nil { // the host refuses any other
			out = append(out, c.Reaches("")...)
		}
	}
	return out
}

// Approve notes what a model that was made here uses. If it cannot, the model will have to be trusted by name.
func Approve(m *machine.Model, getenv func(string) string) {
	for _, r := range reaches(m) {
		if path := marker(r, getenv); path != "" {
			_ = atomicfile.WriteBytes(path, []byte(r.What+"\n"))
		}
	}
}

// Unapproved describes what a model would do that no run here has done.
func Unapproved(m *machine.Model, getenv func(string) string) (out []string) {
	for _, r := range reaches(m) {
		if _, err := os.Stat(marker(r, getenv)); err != nil {
			out = append(out, r.What)
		}
	}
	return out
}
