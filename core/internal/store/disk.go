package store

// This file has the disk as a Storage, and the operations of a Folder that only a disk needs.

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/langkern/langkern/internal/atomicfile"
)

// disk is the local file system, as a [Storage].
type disk struct{ fault atomicfile.FaultInjector }

func (d disk) Get(path string) ([]byte, error) {
	var data []byte
	err := d.fault.Do("read", path, func() (err error) {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

func (d disk) Put(path string, data []byte) error {
	return d.fault.Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func (disk) Has(path string) (bool, error) {
	_, err := os.Stat(path)
	if errors.Is(err, syscall.ENOTDIR) {
		return false, nil
	}
	return err == nil, ignoreMissing(err)
}

func (d disk) Remove(path string) error {
	err := d.fault.Do("remove", path, func() error { return os.Remove(path) })
	return ignoreMissing(err)
}

func (d disk) Move(from, to string) error {
	return d.fault.Do("rename", from, func() error {
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		return os.Rename(from, to)
	})
}

// List skips the files that another process removes meanwhile.
func (disk) List(dir string) (map[string]int64, error) {
	sizes := map[string]int64{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return ignoreMissing(err)
		}
		info, err := entry.Info()
		if err != nil {
			return ignoreMissing(err)
		}
		sizes[name] = info.Size()
		return nil
	})
	return sizes, err
}

// ignoreMissing returns err, unless it says that a file does not exist.
func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// CheckLocal returns a [*FolderError] if the folder is in a bucket. A bucket has no locks, so only workers,
// which Temporal keeps apart, may write to one.
func (f Folder) CheckLocal() error {
	if f.isLocal() {
		return nil
	}
	return &FolderError{Err: fmt.Errorf("only workers write to a bucket such as %s: "+
		"run with --temporal, or copy its results to a folder with merge", f.Dir)}
}

// Claim creates the folder, and locks it against other langkern processes until release is called.
// Its error is a [*FolderError].
func (f Folder) Claim() (release func(), _ error) {
	if err := f.CheckLocal(); err != nil {
		return nil, err
	}
	lock := flock.New(f.Path(lockFile))
	err := f.disk().fault.Do("lock", f.Path(lockFile), func() error {
		if err := os.MkdirAll(f.Dir, 0o777); err != nil {
			return err
		}
		locked, err := lock.TryLock()
		if err != nil || locked {
			return err
		}
		return fmt.Errorf("another langkern is writing to %s; wait for it, or choose another folder with --out", f.Dir)
	})
	if err != nil {
		return nil, &FolderError{Err: err}
	}
	f.RemoveTemporaryFiles()
	return func() { _ = lock.Unlock() }, nil
}

// RemoveTemporaryFiles removes the temporary files that a killed process left. Nothing else may be writing to the
// folder.
func (f Folder) RemoveTemporaryFiles() {
	if f.isLocal() {
		atomicfile.RemoveTemporaries(f.Dir)
	}
}

// RemoveEmptyDirs removes every folder within this one that holds no file, and this one too if that leaves it empty.
func (f Folder) RemoveEmptyDirs() {
	if !f.isLocal() {
		return
	}
	entries, err := os.ReadDir(f.Dir)
	for _, entry := range entries {
		if entry.IsDir() {
			f.In(entry.Name()).RemoveEmptyDirs()
		}
	}
	if err == nil {
		_ = os.Remove(f.Dir) // This fails if the folder holds anything.
	}
}

// removeEmptyParents removes the folders between f and a removed file, as far as they are now empty.
func (f Folder) removeEmptyParents(name string) {
	if !f.isLocal() {
		return
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		_ = os.Remove(f.Path(dir)) // This fails if the folder holds anything.
	}
}

// isSameAs reports whether two folders are the same one on the disk, even if their paths differ.
func (f Folder) isSameAs(other Folder) bool {
	own, err := os.Stat(f.Dir)
	if err != nil {
		return false
	}
	others, err := os.Stat(other.Dir)
	return err == nil && os.SameFile(own, others)
}
