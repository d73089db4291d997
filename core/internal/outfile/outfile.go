// Package outfile writes the single files that users name, such as that of predict --out.
//
// It replaces a file only if langkern wrote it and nobody has changed it since. A CSV has no room to
// say who wrote it, so the checksum of each file that langkern writes is kept in the cache folder.
package outfile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/langkern/langkern/core/internal/cache"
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
	// Getenv finds the cache folder.
	Getenv func(string) string
}

// Stat describes the files that exist among the paths, for [File.Inputs].
func Stat(paths ...string) (found []fs.FileInfo) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			found = append(found, info)
		}
	}
	return found
}

// Refusal says that a file may not be written, and what the user can do about it.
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
	return f.checkUnchanged()
}

// checkUnchanged returns a [*Refusal] unless the file is as langkern last wrote it.
func (f File) checkUnchanged() error {
	const advice = "; choose another name, or add --force to replace it"
	written, err := os.ReadFile(f.checksumPath())
	if err != nil {
		return &Refusal{f.Path, "is there already" + advice}
	}
	sum, err := checksum.File(f.Path)
	if err != nil || sum != string(written) {
		return &Refusal{f.Path, "has changed since langkern wrote it" + advice}
	}
	return nil
}

// Write calls fill to write the content. The file appears whole or not at all.
func (f File) Write(fill func(io.Writer) error) error {
	if err := f.Check(); err != nil {
		return err
	}
	path := f.realPath()
	atomicfile.RemoveTemporariesOf(path)

	sum := sha256.New()
	// An error of fill or Check is kept apart, so that the caller gets it unchanged.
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

	if checksumPath := f.checksumPath(); checksumPath != "" {
		// If this fails, the only harm is that the next command asks for --force.
		_ = atomicfile.WriteBytes(checksumPath, []byte(hex.EncodeToString(sum.Sum(nil))))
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

// checksumPath returns where the file's checksum is kept, or "" if there is no cache folder.
func (f File) checksumPath() string {
	path, err := filepath.Abs(f.realPath())
	if err != nil {
		return ""
	}
	return cache.New(f.Getenv).NotePath("written", path)
}
