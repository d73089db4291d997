package store

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/langkern/langkern/internal/checksum"
)

// Folder is a result folder, or a folder within one. The names that its methods take are relative to it, and use
// forward slashes on every system.
type Folder struct {
	Dir string
	// Fault lets a test fail any operation on the disk. If it is set, it is called before each operation, and
	// an error from it becomes that operation's error.
	Fault func(operation, path string) error
	// Bucket is nil for a folder on the disk. Otherwise it holds the files, and Dir is their address in it.
	Bucket Storage
}

// Storage is a place that holds files: the disk, or a bucket. Its paths are those that [Folder.Path] returns.
type Storage interface {
	// Get returns a file's content. If the file is missing, the error wraps [io/fs.ErrNotExist].
	Get(path string) ([]byte, error)
	// Put writes a file, which appears whole or not at all.
	Put(path string, data []byte) error
	// Has returns an error if it cannot tell whether the file exists.
	Has(path string) (bool, error)
	// Remove succeeds even if the file is missing.
	Remove(path string) error
	Move(from, to string) error
	// List returns the size of each file in dir or below it, by its name relative to dir.
	List(dir string) (map[string]int64, error)
}

// FolderError says that the user chose a folder that cannot be used as they asked.
type FolderError struct{ Err error }

func (e *FolderError) Error() string { return e.Err.Error() }
func (e *FolderError) Unwrap() error { return e.Err }

func (f Folder) isLocal() bool { return f.Bucket == nil }

func (f Folder) disk() disk { return disk{fault: f.Fault} }

func (f Folder) storage() Storage {
	if f.isLocal() {
		return f.disk()
	}
	return f.Bucket
}

// Path returns the full path of a file, or its address if the folder is in a bucket.
func (f Folder) Path(name string) string {
	if f.isLocal() {
		return filepath.Join(f.Dir, filepath.FromSlash(name))
	}
	// Joining with package path would turn the "s3://" in Dir into "s3:/".
	return f.Dir + strings.TrimSuffix(path.Clean("/"+name), "/")
}

// In returns a folder within this one.
func (f Folder) In(name string) Folder {
	f.Dir = f.Path(name)
	return f
}

// List returns the size of each file in the folder or below it, by name. A missing folder counts as empty.
func (f Folder) List() (map[string]int64, error) { return f.storage().List(f.Dir) }

// Exists reports whether a file exists. It returns an error if it cannot tell, as when a bucket does not answer.
func (f Folder) Exists(name string) (bool, error) { return f.storage().Has(f.Path(name)) }

// Has reports whether a file can be found. It is for a folder on the disk. If the folder may be in a bucket, use
// [Folder.Exists].
func (f Folder) Has(name string) bool {
	found, _ := f.Exists(name)
	return found
}

// ReadFile returns a file's content. If the file is missing, the error wraps [io/fs.ErrNotExist].
func (f Folder) ReadFile(name string) ([]byte, error) { return f.storage().Get(f.Path(name)) }

// Remove removes a file, if it exists.
func (f Folder) Remove(name string) error { return f.storage().Remove(f.Path(name)) }

// Rename gives a file another name, and replaces any file that had that name.
func (f Folder) Rename(from, to string) error { return f.storage().Move(f.Path(from), f.Path(to)) }

// WriteBytes writes a file, which appears whole or not at all.
func (f Folder) WriteBytes(name string, data []byte) error {
	return f.storage().Put(f.Path(name), data)
}

// Write is like [Folder.WriteBytes], but calls fill for the content. On the disk, that is never all in memory.
func (f Folder) Write(name string, fill func(io.Writer) error) error {
	if f.isLocal() {
		return f.disk().fault.Write(f.Path(name), fill)
	}
	var content bytes.Buffer
	if err := fill(&content); err != nil {
		return err
	}
	return f.WriteBytes(name, content.Bytes())
}

// BackUp backs up a file as NAME.kept-CHECKSUM, and returns that name. The checksum keeps a later backup with
// other content from overwriting it.
func (f Folder) BackUp(name string) (string, error) {
	content, err := f.ReadFile(name)
	if err != nil {
		return "", err
	}
	backup := fmt.Sprintf("%s.kept-%.8s", name, checksum.Of(content))
	return backup, f.WriteBytes(backup, content)
}
