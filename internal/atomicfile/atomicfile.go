// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"crypto/rand"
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
// A new file's mode follows the umask, and a file that is replaced keeps its mode.
func (f Fault) Write(path string, fill func(io.Writer) error) error {
	var file *os.File
	err := f.Do("create", path, func() (err error) {
		file, err = createTemporary(path)
		return err
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	w := bufio.NewWriter(file)
	if err = fill(w); err == nil {
		err = errors.Join(f.Do("write", path, w.Flush), f.Do("sync", path, file.Sync))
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

// temporaryName matches the names that createTemporary gives, and no name that a person would choose.
var temporaryName = regexp.MustCompile(`^\.(.+)\.langkern-[A-Z2-7]{10}\.tmp$`)

// createTemporary opens an empty file beside path, with the mode that path is to have.
func createTemporary(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	name := filepath.Join(dir, fmt.Sprintf(".%s.langkern-%.10s.tmp", filepath.Base(path), rand.Text()))
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	old, err := os.Stat(path)
	if err != nil {
		return os.OpenFile(name, flags, 0o666)
	}
	file, err := os.OpenFile(name, flags, old.Mode().Perm())
	if err == nil {
		// This restores what the umask took away. Some file systems have no modes, so it may fail.
		_ = file.Chmod(old.Mode().Perm())
	}
	return file, err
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

// Sweep removes the temporary files that a killed process left in a folder. Nothing may be writing there.
func Sweep(dir string) { sweep(dir, func(string) bool { return true }) }

// SweepFile removes the temporary files that a killed process left while it wrote to path.
func SweepFile(path string) {
	sweep(filepath.Dir(path), func(target string) bool { return target == filepath.Base(path) })
}

func sweep(dir string, wanted func(target string) bool) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		match := temporaryName.FindStringSubmatch(e.Name())
		if match != nil && wanted(match[1]) {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}
