// Package cache keeps models' replies in one SQLite file, which runs and processes share.
package cache

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver, which needs no cgo
)

// Format is the version of the file, and of an export.
const Format = 1

// Key is a hash of all that decides a reply.
type Key = [sha256.Size]byte

// Entry is one reply.
type Entry struct {
	Key Key
	// Source and Operation say, for people, whose reply it is and to what.
	Source, Operation string
	Value             []byte
}

// Cache is the store in a folder. It is opened, and if need be made, on first use. A nil cache holds nothing.
type Cache struct {
	Path string

	mu sync.Mutex
	db *sql.DB
}

// New returns the cache in LANGKERN_CACHE, or else in the user's cache folder.
func New(getenv func(string) string) *Cache {
	dir := getenv("LANGKERN_CACHE")
	if user, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(user, "langkern")
	}
	if dir == "" {
		return &Cache{}
	}
	return &Cache{Path: filepath.Join(dir, "replies.sqlite")}
}

// Close closes the file.
func (c *Cache) Close() error {
	if c == nil || c.db == nil {
		return nil
	}
	return c.db.Close()
}

// with opens the file if it is not yet open, and names it in any error.
func (c *Cache) with(ctx context.Context, work func(*sql.DB) error) (err error) {
	c.mu.Lock()
	if c.db == nil {
		c.db, err = open(ctx, c.Path)
	}
	c.mu.Unlock()
	if err == nil {
		err = work(c.db)
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("cache %s: %w", c.Path, err)
	}
	return err
}

func open(ctx context.Context, path string) (*sql.DB, error) {
	if path == "" {
		return nil, errors.New("this user has no cache folder; set LANGKERN_CACHE, or use --cache off")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("%w; set LANGKERN_CACHE to a folder that can be written, or use --cache off", err)
	}
	// SQLite's own waiting does not cover two processes that turn on WAL together.
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Unlock() }()
	name := url.URL{Path: filepath.ToSlash(path)}
	db, err := sql.Open("sqlite", "file:"+name.EscapedPath()+"?_pragma=busy_timeout(60000)&_pragma=synchronous(normal)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	var format int
	switch err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format); {
	case err == nil && format > Format:
		err = fmt.Errorf("it has format %d, and this langkern reads up to %d; upgrade it, or set LANGKERN_CACHE", format, Format)
	case err == nil && format == 0:
		_, err = db.ExecContext(ctx, fmt.Sprint(`PRAGMA journal_mode = wal;
			CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, source TEXT NOT NULL, operation TEXT NOT NULL, used INTEGER NOT NULL, value BLOB NOT NULL);
			PRAGMA user_version = `, Format))
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// each runs a statement n times in one transaction.
func each(ctx context.Context, db *sql.DB, query string, n int, args func(i int) []any) error {
	if n == 0 {
		return nil
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	statement, err := tx.PrepareContext(ctx, query)
	for i := 0; i < n && err == nil; i++ {
		_, err = statement.ExecContext(ctx, args(i)...)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

// staleUse is how old a reply's time of last use may be before a read renews it, in seconds.
const staleUse = 3600

// Get returns the value under each key, or nil.
func (c *Cache) Get(ctx context.Context, keys []Key) ([][]byte, error) {
	values := make([][]byte, len(keys))
	if c == nil {
		return values, nil
	}
	return values, c.with(ctx, func(db *sql.DB) error {
		statement, err := db.PrepareContext(ctx, "SELECT value, used FROM replies WHERE key = ?")
		if err != nil {
			return err
		}
		defer func() { _ = statement.Close() }()
		var stale []Key
		now := time.Now().Unix()
		for i, key := range keys {
			var used int64
			if err := statement.QueryRowContext(ctx, key[:]).Scan(&values[i], &used); errors.Is(err, sql.ErrNoRows) {
				continue
			} else if err != nil {
				return err
			}
			if values[i] == nil {
				values[i] = []byte{}
			}
			if now-used > staleUse {
				stale = append(stale, key)
			}
		}
		return each(ctx, db, "UPDATE replies SET used = ? WHERE key = ?", len(stale), func(i int) []any { return []any{now, stale[i][:]} })
	})
}

// Put stores entries, in place of any with the same keys.
func (c *Cache) Put(ctx context.Context, entries []Entry) error {
	if c == nil {
		return nil
	}
	return c.with(ctx, func(db *sql.DB) error { return insert(ctx, db, "REPLACE", entries) })
}

func insert(ctx context.Context, db *sql.DB, conflict string, entries []Entry) error {
	return each(ctx, db, "INSERT OR "+conflict+" INTO replies VALUES (?, ?, ?, ?, coalesce(?, x''))", len(entries), func(i int) []any {
		e := entries[i]
		return []any{e.Key[:], e.Source, e.Operation, time.Now().Unix(), e.Value}
	})
}
