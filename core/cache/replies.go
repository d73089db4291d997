package cache

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// staleUse is how old a reply's time of last use may be before a read renews it, in seconds.
const staleUse = 3600

// preparer is a database or a transaction.
type preparer interface {
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// read returns the value under each key, or nil, and the keys whose time of last use is stale.
func read(ctx context.Context, db preparer, keys []Key) (values [][]byte, stale []Key, _ error) {
	statement, err := db.PrepareContext(ctx, "SELECT value, used FROM replies WHERE key = ?")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = statement.Close() }()
	values = make([][]byte, len(keys))
	now := time.Now().Unix()
	for i, key := range keys {
		var used int64
		err := statement.QueryRowContext(ctx, key[:]).Scan(&values[i], &used)
		if errors.Is(err, sql.ErrNoRows) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		if values[i] == nil {
			values[i] = []byte{}
		}
		if now-used > staleUse {
			stale = append(stale, key)
		}
	}
	return values, stale, nil
}

// write stores entries, in place of any with the same keys.
func write(ctx context.Context, tx *sql.Tx, entries []Entry) error {
	const query = "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, coalesce(?, x''))"
	now := time.Now().Unix()
	return each(ctx, tx, query, len(entries), func(i int) []any {
		e := entries[i]
		return []any{e.Key[:], e.Source, e.Operation, now, e.Value}
	})
}

// Get returns the value under each key, or nil.
func (c *Cache) Get(ctx context.Context, keys []Key) ([][]byte, error) {
	values := make([][]byte, len(keys))
	if c == nil {
		return values, nil
	}
	return values, c.with(ctx, func(db *sql.DB) error {
		found, stale, err := read(ctx, db, keys)
		copy(values, found)
		if err != nil || len(stale) == 0 {
			return err
		}
		now := time.Now().Unix()
		return transact(ctx, db, func(tx *sql.Tx) error {
			return each(ctx, tx, "UPDATE replies SET used = ? WHERE key = ?", len(stale), func(i int) []any {
				return []any{now, stale[i][:]}
			})
		})
	})
}

// Put stores entries, in place of any with the same keys. Replies are stored with [Cache.Add].
func (c *Cache) Put(ctx context.Context, entries []Entry) error {
	if c == nil {
		return nil
	}
	return c.with(ctx, func(db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error { return write(ctx, tx, entries) })
	})
}

// Add stores replies, and ends the claims on them. If a key already has a value that is usable, that
// value stays, since some result may rest on it. Add returns it at the entry's index, and the caller
// should use it in place of its own. The other indices hold nil.
func (c *Cache) Add(ctx context.Context, entries []Entry, usable func(value []byte) bool) ([][]byte, error) {
	earlier := make([][]byte, len(entries))
	if c == nil {
		return earlier, nil
	}
	keys := make([]Key, len(entries))
	for i, e := range entries {
		keys[i] = e.Key
	}
	add := func(tx *sql.Tx) error {
		stored, _, err := read(ctx, tx, keys)
		if err != nil {
			return err
		}
		var fresh []Entry
		for i, value := range stored {
			if value != nil && usable(value) {
				earlier[i] = value
			} else {
				fresh = append(fresh, entries[i])
			}
		}
		if err := write(ctx, tx, fresh); err != nil {
			return err
		}
		return c.release(ctx, tx, keys)
	}
	return earlier, c.with(ctx, func(db *sql.DB) error { return transact(ctx, db, add) })
}
