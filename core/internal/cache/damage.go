package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// DamagedError says that the cache's file cannot be read.
type DamagedError struct {
	Path  string
	Cause error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("the cache %s is damaged: %v. Restore it from a copy, or start an empty one with "+
		"`langkern cache prune --all`, after which its replies are paid for again. To leave it as it is, "+
		"set LANGKERN_CACHE to another folder, or run with --cache off", e.Path, e.Cause)
}

func (e *DamagedError) Unwrap() error { return e.Cause }

// isDamage reports whether an error comes from what the file holds, and so will happen again.
func isDamage(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		// Every column is read as the type that it was written as, so a failed conversion is damage too.
		return strings.Contains(err.Error(), "sql: Scan error")
	}
	// The low byte of an extended result code is its primary code.
	const primaryCodeMask = 0xff
	switch failure.Code() & primaryCodeMask {
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return true
	case codes.SQLITE_ERROR:
		// This code covers many failures, so the message tells whether the header or a table is at fault.
		messages := []string{"unsupported file format", "no such table", "no such column", "columns but"}
		return slices.ContainsFunc(messages, func(message string) bool {
			return strings.Contains(failure.Error(), message)
		})
	}
	return false
}

// Discard takes a damaged file away, so that the next use starts an empty cache. A file that does not
// begin as a database does may be somebody's own, so it is renamed, and Discard returns its new path.
func (c *Cache) Discard(ctx context.Context) (keptAt string, _ error) {
	_ = c.Close()
	unlock, err := c.lockFile(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()

	if !isDatabase(c.Path) {
		keptAt = unusedPath(c.Path + ".damaged")
		if err := os.Rename(c.Path, keptAt); err != nil {
			return "", err
		}
	}
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		if err := os.Remove(c.Path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return keptAt, err
		}
	}
	return keptAt, nil
}

// isDatabase reports whether a file begins with SQLite's header.
func isDatabase(path string) bool {
	const magic = "SQLite format 3\x00"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == magic
}

// unusedPath returns the path, with a number after it if something is there already.
func unusedPath(base string) string {
	path := base
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprintf("%s-%d", base, n)
	}
}
