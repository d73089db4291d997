// Package cache keeps models' replies in one SQLite file, which runs and processes share.
package cache

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver, which needs no cgo

	"github.com/langkern/langkern/internal/checksum"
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
	// folderMode is that of a folder that has to be made, before the umask applies.
	folderMode fs.FileMode

	mu sync.Mutex // guards db
	db *sql.DB

	// owner is nil until the first claim, and joining is held while it is made.
	owner   atomic.Pointer[owner]
	joining sync.Mutex
}

// New returns the cache in LANGKERN_CACHE, or else in the user's cache folder.
func New(getenv func(string) string) *Cache {
	const name = "replies.sqlite"
	if dir := getenv("LANGKERN_CACHE"); dir != "" {
		return &Cache{Path: filepath.Join(dir, name), folderMode: 0o777}
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return &Cache{}
	}
	// The XDG specification asks for a user's own cache folders to be private.
	return &Cache{Path: filepath.Join(dir, "langkern", name), folderMode: 0o700}
}

// NotePath returns where to keep a note on a subject, in a folder beside the cache's file.
// It returns "" if there is no cache folder.
func (c *Cache) NotePath(folder, subject string) string {
	if c.Path == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(c.Path), folder, checksum.Of([]byte(subject)))
}

// Close gives up any claims, and closes the file.
func (c *Cache) Close() error {
	if c == nil {
		return nil
	}
	if o := c.owner.Swap(nil); o != nil {
		o.close()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db == nil {
		return nil
	}
	err := c.db.Close()
	c.db = nil
	return err
}

// with opens the file if it is not yet open, and names it in any error.
func (c *Cache) with(ctx context.Context, work func(*sql.DB) error) error {
	db, err := c.database(ctx)
	if err == nil {
		err = work(db)
	}
	switch {
	case err == nil || ctx.Err() != nil || errors.Is(err, ErrBadExport):
		return err
	case isDamage(err):
		return &DamagedError{Path: c.Path, Cause: err}
	default:
		return fmt.Errorf("cache %s: %w", c.Path, err)
	}
}

func (c *Cache) database(ctx context.Context) (*sql.DB, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	if c.db == nil {
		c.db, err = c.open(ctx)
	}
	return c.db, err
}

// fileMode is that of every file that the cache makes, before the umask applies.
const fileMode = 0o666

// lock keeps other processes from opening or removing the file. SQLite's own waiting does not cover
// two processes that turn on WAL together.
func (c *Cache) lock(ctx context.Context) (unlock func(), _ error) {
	lock := flock.New(c.Path+".lock", flock.SetPermissions(fileMode))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

const repliesTable = `CREATE TABLE IF NOT EXISTS replies (
	key BLOB PRIMARY KEY, source TEXT NOT NULL, operation TEXT NOT NULL, used INTEGER NOT NULL, value BLOB NOT NULL)`

func (c *Cache) open(ctx context.Context) (*sql.DB, error) {
	if c.Path == "" {
		return nil, errors.New("this user has no cache folder; set LANGKERN_CACHE, or use --cache off")
	}
	if err := os.MkdirAll(filepath.Dir(c.Path), c.folderMode); err != nil {
		return nil, fmt.Errorf("%w; set LANGKERN_CACHE to a folder that can be written, or use --cache off", err)
	}
	unlock, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// SQLite would never let the group write, whatever the umask. Its other files copy the mode of this one.
	if file, err := os.OpenFile(c.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode); err == nil {
		_ = file.Close()
	}
	const settings = "?_pragma=busy_timeout(60000)&_pragma=synchronous(normal)&_txlock=immediate"
	name := url.URL{Path: filepath.ToSlash(c.Path)}
	db, err := sql.Open("sqlite", "file:"+name.EscapedPath()+settings)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := initialize(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// initialize lays out a new file, and refuses one of a later format.
func initialize(ctx context.Context, db *sql.DB) error {
	var format int
	err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format)
	switch {
	case err != nil:
		return err
	case format > Format:
		return fmt.Errorf("it has format %d, and this langkern reads up to %d; upgrade it, or set LANGKERN_CACHE",
			format, Format)
	case format == 0:
		layout := fmt.Sprintf("PRAGMA journal_mode = wal; %s; PRAGMA user_version = %d", repliesTable, Format)
		_, err = db.ExecContext(ctx, layout)
	}
	return err
}

// transact does some work in one transaction, during which no other process writes.
func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// each runs a statement n times.
func each(ctx context.Context, tx *sql.Tx, query string, n int, args func(i int) []any) error {
	statement, err := tx.PrepareContext(ctx, query)
	for i := 0; i < n && err == nil; i++ {
		_, err = statement.ExecContext(ctx, args(i)...)
	}
	return err
}
