// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
)

// Fault is asked before each operation on a file, and its error is that operation's. It lets a test
// fail each one in turn. Nil fails none.
type Fault func(operation, path string) error

// Do carries out an operation, unless it is to fail.
func (f Fault) Do(operation, path string, work func() error) error {
	if f != nil {
		if err := f(operation, path); err != nil {
			return err
		}
	}
	return work()
}

// Write creates path's folder, has fill write to a temporary file there, syncs it and renames it.
func (f Fault) Write(path string, fill func(io.Writer) error) error {
	var file *os.File
	err := f.Do("create", path, func() (err error) {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			file, err = os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	w := bufio.NewWriter(file)
	if err = fill(w); err == nil {
		err = errors.Join(f.Do("write", path, w.Flush), file.Chmod(0o644), f.Do("sync", path, file.Sync))
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = f.Do("rename", path, func() error { return os.Rename(file.Name(), path) })
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// Write is [Fault.Write] with no faults.
func Write(path string, fill func(io.Writer) error) error { return Fault(nil).Write(path, fill) }

// WriteBytes writes data to path.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

var temporary = regexp.MustCompile(`^\..+\.\d+\.tmp$`)

// Sweep removes the temporary files that a killed process left in a folder. Nothing may be writing there.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if temporary.MatchString(e.Name()) {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}
