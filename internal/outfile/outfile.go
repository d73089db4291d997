// Package outfile writes the single files that users name, such as that of predict --out.
//
// It replaces a file only if langkern wrote it and nobody has changed it since. A CSV has no room to
// say who wrote it, so the checksum of each file is noted in the cache folder.
package outfile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/internal/atomicfile"
	"github.com/langkern/langkern/internal/checksum"
)

// File is a file to write.
type File struct {
	Path string
	// Force allows replacing a file that the user wrote or edited.
	Force bool
	// Inputs are the files that the command reads. They are never replaced, even with Force.
	Inputs []fs.FileInfo
	Getenv func(string) string
}

// Stat returns those of the paths that exist, for [File.Inputs].
func Stat(paths ...string) (found []fs.FileInfo) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			found = append(found, info)
		}
	}
	return found
}

// Refusal says that a file may not be written, and how to go on.
type Refusal struct{ Path, Reason string }

func (r *Refusal) Error() string { return r.Path + " " + r.Reason }

// Check returns a [*Refusal] if the file may not be written. Call it before slow work.
func (f File) Check() error {
	info, err := os.Stat(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return &Refusal{f.Path, "cannot be written: " + errors.Unwrap(err).Error()}
	}
	if !info.Mode().IsRegular() {
		return &Refusal{f.Path, "is not a file; give the name of one"}
	}
	for _, input := range f.Inputs {
		if os.SameFile(info, input) {
			return &Refusal{f.Path, "is read by this command, and the output would replace it; choose another name"}
		}
	}
	if f.Force || info.Size() == 0 {
		return nil
	}
	const advice = "; choose another name, or add --force to replace it"
	noted, err := os.ReadFile(f.notePath())
	if err != nil {
		return &Refusal{f.Path, "is there already" + advice}
	}
	sum, err := checksum.File(f.Path)
	if err != nil || sum != string(noted) {
		return &Refusal{f.Path, "has changed since langkern wrote it" + advice}
	}
	return nil
}

// Write has fill write the file, which appears whole or not at all.
func (f File) Write(fill func(io.Writer) error) error {
	if err := f.Check(); err != nil {
		return err
	}
	path := f.realPath()
	atomicfile.SweepFile(path)
	sum := sha256.New()
	var fillErr error
	err := atomicfile.Write(path, func(w io.Writer) error {
		fillErr = fill(io.MultiWriter(w, sum))
		if fillErr == nil {
			// The user may have saved the file while a long command ran.
			fillErr = f.Check()
		}
		return fillErr
	})
	if fillErr != nil {
		return fillErr
	}
	if err != nil {
		return err
	}
	if note := f.notePath(); note != "" {
		// Without the note, the only harm is that the next command asks for --force.
		_ = atomicfile.WriteBytes(note, []byte(hex.EncodeToString(sum.Sum(nil))))
	}
	return nil
}

// realPath follows symbolic links, so that a link stays one and its target gets the content.
func (f File) realPath() string {
	path, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		return f.Path
	}
	return path
}

// notePath returns where the file's checksum is noted, or "" if there is no cache folder.
func (f File) notePath() string {
	path, err := filepath.Abs(f.realPath())
	if err != nil {
		return ""
	}
	return cache.New(f.Getenv).NotePath("written", path)
}
