// Package atomicfile writes files that appear whole or not at all. It writes to a temporary file beside the target, and
// then renames that. Start at [Write].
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

// Write sets the content of path to what fill writes, and creates path's folder if need be. If anything fails, path
// is left as it was. A new file's mode follows the umask, and a file that is replaced keeps its mode.
func Write(path string, fill func(io.Writer) error) error {
	return FaultInjector(nil).Write(path, fill)
}

// WriteBytes is like [Write], for content that is in memory.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// FaultInjector lets a test make any operation on a file fail. It is called before each one.
// If it returns an error, the operation fails with that error and is not carried out.
// With nil, nothing is made to fail.
type FaultInjector func(operation, path string) error

// Do calls work, unless the operation is made to fail.
func (f FaultInjector) Do(operation, path string, work func() error) error {
	if f != nil {
		if err := f(operation, path); err != nil {
			return err
		}
	}
	return work()
}

// Write is like the function [Write]. The operations that may be made to fail are create, write, sync and rename.
func (f FaultInjector) Write(path string, fill func(io.Writer) error) error {
	var temporary *os.File
	err := f.Do("create", path, func() (err error) {
		temporary, err = createTemporary(path)
		return err
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if err := f.fillAndRename(temporary, path, fill); err != nil {
		_ = os.Remove(temporary.Name())
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// fillAndRename closes the temporary file, whatever happens.
func (f FaultInjector) fillAndRename(temporary *os.File, path string, fill func(io.Writer) error) error {
	w := bufio.NewWriter(temporary)
	err := fill(w)
	if err == nil {
		flushErr := f.Do("write", path, w.Flush)
		syncErr := f.Do("sync", path, temporary.Sync)
		err = errors.Join(flushErr, syncErr)
	}
	if err := errors.Join(err, temporary.Close()); err != nil {
		return err
	}
	return f.Do("rename", path, func() error { return os.Rename(temporary.Name(), path) })
}

// temporaryName matches the names that createTemporary gives, and no name that a person would choose. Its group is the
// name of the target.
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
	if err != nil {
		return nil, err
	}
	// This restores what the umask took away. Some file systems have no modes, so it may fail.
	_ = file.Chmod(old.Mode().Perm())
	return file, nil
}

// RemoveTemporaries removes the temporary files that a killed process left in a folder. Nothing may be writing there.
func RemoveTemporaries(dir string) {
	removeMatching(dir, func(string) bool { return true })
}

// RemoveTemporariesOf removes the temporary files that a killed process left while it wrote to path.
func RemoveTemporariesOf(path string) {
	removeMatching(filepath.Dir(path), func(target string) bool { return target == filepath.Base(path) })
}

// removeMatching removes the temporary files whose targets are selected. A file that stays does no harm, so it ignores
// errors.
func removeMatching(dir string, selected func(target string) bool) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		match := temporaryName.FindStringSubmatch(e.Name())
		if match != nil && selected(match[1]) {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}
