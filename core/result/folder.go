package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/langkern/langkern/internal/atomicfile"
)

// Folder is a result folder, or one within it. Every operation on their files goes through here.
type Folder struct {
	Dir string
	// Fault, if set, is asked before each operation, and its error is that operation's.
	Fault func(operation, path string) error
	// Store, if set, holds the files, and Dir is their address there.
	Store Store
}

// Store holds files elsewhere than on a disk. An error for one that is missing wraps [fs.ErrNotExist].
type Store interface {
	Get(path string) ([]byte, error)
	// Put makes a file appear whole or not at all.
	Put(path string, data []byte) error
	Has(path string) bool
	Remove(path string) error
	Move(from, to string) error
	// List is as [Folder.List].
	List(dir string) (map[string]int64, error)
}

// FolderError says that a folder cannot serve as it was asked to.
type FolderError struct{ Err error }

func (e *FolderError) Error() string { return e.Err.Error() }
func (e *FolderError) Unwrap() error { return e.Err }

// Path returns that of a file in the folder.
func (f Folder) Path(name string) string {
	if f.Store != nil {
		return f.Dir + strings.TrimSuffix(path.Clean("/"+name), "/")
	}
	return filepath.Join(f.Dir, filepath.FromSlash(name))
}

// In returns a folder within this one.
func (f Folder) In(name string) Folder { return Folder{f.Path(name), f.Fault, f.Store} }

func (f Folder) do(operation, name string, work func(path string) error) error {
	return atomicfile.Fault(f.Fault).Do(operation, f.Path(name), func() error { return work(f.Path(name)) })
}

// CheckLocal refuses a bucket, for a command that writes results itself. Its error is a [*FolderError].
func (f Folder) CheckLocal() error {
	if f.Store == nil {
		return nil
	}
	return &FolderError{fmt.Errorf("only workers write to a bucket such as %s: "+
		"run with --temporal, or copy its results to a folder with merge", f.Dir)}
}

// Claim makes the folder, and keeps other processes out of it. Its error is a [*FolderError].
func (f Folder) Claim() (release func(), _ error) {
	if err := f.CheckLocal(); err != nil {
		return nil, err
	}
	lock := flock.New(f.Path(".lock"))
	err := f.do("lock", ".lock", func(string) error {
		if err := os.MkdirAll(f.Dir, 0o777); err != nil {
			return err
		}
		held, err := lock.TryLock()
		if err == nil && !held {
			err = fmt.Errorf("another langkern is writing to %s; wait for it, or choose another folder with --out", f.Dir)
		}
		return err
	})
	if err != nil {
		return nil, &FolderError{err}
	}
	f.Tidy()
	return func() { _ = lock.Unlock() }, nil
}

// Tidy removes the half-written files that a killed process left.
func (f Folder) Tidy() {
	if f.Store == nil {
		atomicfile.Sweep(f.Dir)
	}
}

// List returns the size of each file in the folder or below it, by its name from there.
func (f Folder) List() (map[string]int64, error) {
	if f.Store != nil {
		return f.Store.List(f.Dir)
	}
	sizes := map[string]int64{}
	return sizes, fs.WalkDir(os.DirFS(f.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				sizes[name] = info.Size()
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// Prune removes the folder and those within it, as far as they hold no file.
func (f Folder) Prune() {
	if f.Store != nil {
		return
	}
	entries, err := os.ReadDir(f.Dir)
	for _, e := range entries {
		if e.IsDir() {
			f.In(e.Name()).Prune()
		}
	}
	if err == nil {
		_ = os.Remove(f.Dir)
	}
}

// Has reports whether a file is there.
func (f Folder) Has(name string) bool {
	if f.Store != nil {
		return f.Store.Has(f.Path(name))
	}
	_, err := os.Stat(f.Path(name))
	return err == nil
}

// ReadFile returns a file's content.
func (f Folder) ReadFile(name string) (data []byte, _ error) {
	if f.Store != nil {
		return f.Store.Get(f.Path(name))
	}
	err := f.do("read", name, func(path string) (err error) {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

// Write has fill write a file, which appears whole or not at all.
func (f Folder) Write(name string, fill func(io.Writer) error) error {
	if f.Store == nil {
		return atomicfile.Fault(f.Fault).Write(f.Path(name), fill)
	}
	var content bytes.Buffer
	if err := fill(&content); err != nil {
		return err
	}
	return f.Store.Put(f.Path(name), content.Bytes())
}

// WriteBytes is Write for content that is at hand.
func (f Folder) WriteBytes(name string, data []byte) error {
	return f.Write(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteJSON writes v as indented JSON.
func (f Folder) WriteJSON(name string, v any) error {
	return f.Write(name, func(w io.Writer) error { return EncodeJSON(w, v) })
}

// EncodeJSON writes v in the form that all of a result's JSON files have.
func EncodeJSON(w io.Writer, v any) error {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	return e.Encode(v)
}

// Remove removes a file, if it is there.
func (f Folder) Remove(name string) error {
	if f.Store != nil {
		return f.Store.Remove(f.Path(name))
	}
	if err := f.do("remove", name, os.Remove); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Rename gives a file another name.
func (f Folder) Rename(from, to string) error {
	if f.Store != nil {
		return f.Store.Move(f.Path(from), f.Path(to))
	}
	return f.do("rename", from, func(path string) error {
		if err := os.MkdirAll(filepath.Dir(f.Path(to)), 0o777); err != nil {
			return err
		}
		return os.Rename(path, f.Path(to))
	})
}
