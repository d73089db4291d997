package cache

// A claim tells other processes that a reply is being fetched, so that they wait for it and do not pay
// for it again. It is a row that names its owner, and it counts only while that owner is alive.

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// heartbeat is how often an owner touches its file.
	heartbeat = 2 * time.Second
	// lease is how long an owner may be silent, as a suspended process is, before it loses its claims.
	lease = 15 * time.Second
)

// claimsTable is made at the first claim. It leaves [Format] as it is, since no reader of replies needs it.
const claimsTable = "CREATE TABLE IF NOT EXISTS claims (key BLOB PRIMARY KEY, owner TEXT NOT NULL) WITHOUT ROWID"

// owner shows that a process is alive. It holds a lock on a file of its own, which the system lets go
// of as soon as the process ends, even if it is killed.
type owner struct {
	name  string
	close func()
}

func (c *Cache) ownersDir() string { return c.Path + ".owners" }

// newOwner makes this process's file, and removes those of the processes that have ended.
func (c *Cache) newOwner(ctx context.Context) (*owner, error) {
	// Without the lock, a file that is made but not yet locked could be removed as abandoned.
	unlock, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := os.MkdirAll(c.ownersDir(), c.folderMode); err != nil {
		return nil, err
	}
	name := rand.Text()
	others, _ := os.ReadDir(c.ownersDir())
	for _, other := range others {
		path := filepath.Join(c.ownersDir(), other.Name())
		if filepath.Ext(path) == ownerSuffix && !locked(path) {
			_ = os.Remove(path)
		}
	}
	path := c.ownerFile(name)
	lock := flock.New(path, flock.SetPermissions(fileMode))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go keepTouching(path, done)
	return &owner{name: name, close: func() {
		close(done)
		_ = lock.Unlock()
		_ = os.Remove(path)
	}}, nil
}

const ownerSuffix = ".owner"

func (c *Cache) ownerFile(name string) string {
	return filepath.Join(c.ownersDir(), filepath.Base(name)+ownerSuffix)
}

func keepTouching(path string, done <-chan struct{}) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			_ = os.Chtimes(path, now, now)
		case <-done:
			return
		}
	}
}

// locked reports whether an owner still holds its file. A file that cannot be opened, such as another
// user's, counts as held, so that the lease decides.
func locked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// alive reports whether an owner's process is still running.
func (c *Cache) alive(name string) bool {
	path := c.ownerFile(name)
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < lease && locked(path)
}

// ownerName returns the name that this process claims under. The first call also clears away the claims
// of processes that have ended.
func (c *Cache) ownerName(ctx context.Context, db *sql.DB) (string, error) {
	c.joining.Lock()
	defer c.joining.Unlock()
	if o := c.owner.Load(); o != nil {
		return o.name, nil
	}
	if err := transact(ctx, db, func(tx *sql.Tx) error { return c.dropAbandoned(ctx, tx) }); err != nil {
		return "", err
	}
	o, err := c.newOwner(ctx)
	if err != nil {
		return "", err
	}
	c.owner.Store(o)
	return o.name, nil
}

func (c *Cache) dropAbandoned(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, claimsTable); err != nil {
		return err
	}
	rows, err := tx.QueryContext(ctx, "SELECT DISTINCT owner FROM claims")
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	var gone []string
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return err
		}
		if !c.alive(name) {
			gone = append(gone, name)
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return each(ctx, tx, "DELETE FROM claims WHERE owner = ?", len(gone), func(i int) []any { return []any{gone[i]} })
}

// Claim takes the keys that no other live process has, and reports which it took. Each of those needs
// a [Cache.Add] or a [Cache.Release]. A nil cache grants them all.
func (c *Cache) Claim(ctx context.Context, keys []Key) ([]bool, error) {
	granted := make([]bool, len(keys))
	if c == nil {
		for i := range granted {
			granted[i] = true
		}
		return granted, nil
	}
	return granted, c.with(ctx, func(db *sql.DB) error {
		me, err := c.ownerName(ctx, db)
		if err != nil {
			return err
		}
		return transact(ctx, db, func(tx *sql.Tx) error { return c.claim(ctx, tx, me, keys, granted) })
	})
}

func (c *Cache) claim(ctx context.Context, tx *sql.Tx, me string, keys []Key, granted []bool) error {
	lookUp, err := tx.PrepareContext(ctx, "SELECT owner FROM claims WHERE key = ?")
	if err != nil {
		return err
	}
	var taken []Key
	// available says, for each owner that has been met, whether its keys may be taken.
	available := map[string]bool{me: true}
	for i, key := range keys {
		holder := me
		if err := lookUp.QueryRowContext(ctx, key[:]).Scan(&holder); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if _, met := available[holder]; !met {
			available[holder] = !c.alive(holder)
		}
		granted[i] = available[holder]
		if granted[i] {
			taken = append(taken, key)
		}
	}
	return each(ctx, tx, "INSERT OR REPLACE INTO claims VALUES (?, ?)", len(taken), func(i int) []any {
		return []any{taken[i][:], me}
	})
}

// Release gives up this process's claims on some keys, so that another may fetch their replies.
func (c *Cache) Release(ctx context.Context, keys []Key) error {
	if c == nil || len(keys) == 0 {
		return nil
	}
	return c.with(ctx, func(db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error { return c.release(ctx, tx, keys) })
	})
}

func (c *Cache) release(ctx context.Context, tx *sql.Tx, keys []Key) error {
	o := c.owner.Load()
	if o == nil {
		return nil
	}
	return each(ctx, tx, "DELETE FROM claims WHERE key = ? AND owner = ?", len(keys), func(i int) []any {
		return []any{keys[i][:], o.name}
	})
}
