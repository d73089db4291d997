package cache

// This file opens the SQLite file, and has the helpers that every query uses.

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver, which needs no cgo
)

// fileMode is the mode of every file that the cache makes, before the umask applies.
const fileMode = 0o666

// createReplies makes the main table. The column "used" is the time of a reply's last use, in Unix seconds.
const createReplies = `CREATE TABLE IF NOT EXISTS replies (
	key BLOB PRIMARY KEY, source TEXT NOT NULL, operation TEXT NOT NULL, used INTEGER NOT NULL, value BLOB NOT NULL)`

// withDB opens the file if it is not yet open, and does some work on it. Any error names the file.
func (c *Cache) withDB(ctx context.Context, work func(*sql.DB) error) error {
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

// withTransaction is [Cache.withDB] for work that is all one transaction.
func (c *Cache) withTransaction(ctx context.Context, work func(*sql.Tx) error) error {
	return c.withDB(ctx, func(db *sql.DB) error { return transact(ctx, db, work) })
}

func (c *Cache) database(ctx context.Context) (*sql.DB, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db != nil {
		return c.db, nil
	}
	db, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	c.db = db
	return db, nil
}

func (c *Cache) open(ctx context.Context) (*sql.DB, error) {
	if c.Path == "" {
		return nil, errors.New("this user has no cache folder; set LANGKERN_CACHE, or use --cache off")
	}
	if err := os.MkdirAll(filepath.Dir(c.Path), c.folderMode); err != nil {
		return nil, fmt.Errorf("%w; set LANGKERN_CACHE to a folder that can be written, or use --cache off", err)
	}
	unlock, err := c.lockFile(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()

	// We make the file, since SQLite would never let the group write to it, whatever the umask. SQLite's other
	// files copy the mode of this one.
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
		closeErr := db.Close()
		return nil, errors.Join(err, closeErr)
	}
	return db, nil
}

// lockFile keeps other processes from opening or removing the file. SQLite's own waiting does not cover two
// processes that turn on its write-ahead log together.
func (c *Cache) lockFile(ctx context.Context) (unlock func(), _ error) {
	const pollInterval = 20 * time.Millisecond
	lock := flock.New(c.Path+".lock", flock.SetPermissions(fileMode))
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// initialize makes the table in a new file, and refuses a file of a later format.
func initialize(ctx context.Context, db *sql.DB) error {
	var format int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format); err != nil {
		return err
	}
	if format > currentFormat {
		return fmt.Errorf("it has format %d, and this langkern reads up to %d; upgrade it, or set LANGKERN_CACHE",
			format, currentFormat)
	}
	if format != 0 {
		return nil
	}
	setUp := fmt.Sprintf("PRAGMA journal_mode = wal; %s; PRAGMA user_version = %d", createReplies, currentFormat)
	_, err := db.ExecContext(ctx, setUp)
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

// execForEach runs a statement once for each item, with the arguments that args gives for it.
func execForEach[T any](ctx context.Context, tx *sql.Tx, query string, items []T, args func(T) []any) error {
	statement, err := tx.PrepareContext(ctx, query) // the transaction closes it
	if err != nil {
		return err
	}
	for _, item := range items {
		if _, err := statement.ExecContext(ctx, args(item)...); err != nil {
			return err
		}
	}
	return nil
}

// forEachRow calls use for each row of a query's result.
func (c *Cache) forEachRow(ctx context.Context, query string, args []any, use func(*sql.Rows) error) error {
	return c.withDB(ctx, func(db *sql.DB) error {
		rows, err := db.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for rows.Next() {
			if err := use(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}
