package cache

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// useResolution is how exact a reply's time of last use is, in seconds. A read renews it only if it is older, so
// that most reads write nothing.
const useResolution = 3600

// Get returns the value under each key, or nil where there is none. A stored value that is empty is not nil.
func (c *Cache) Get(ctx context.Context, keys []Key) ([][]byte, error) {
	values := make([][]byte, len(keys))
	if c == nil {
		return values, nil
	}
	err := c.withDB(ctx, func(db *sql.DB) error {
		found, stale, err := readValues(ctx, db, keys)
		if err != nil {
			return err
		}
		values = found
		return markUsed(ctx, db, stale)
	})
	return values, err
}

// Put stores entries, in place of any with the same keys. Replies are stored with [Cache.Add] instead.
func (c *Cache) Put(ctx context.Context, entries []Entry) error {
	if c == nil {
		return nil
	}
	return c.withTransaction(ctx, func(tx *sql.Tx) error { return writeEntries(ctx, tx, entries) })
}

// Add stores replies, and ends the claims on them.
//
// If a key already has a usable value, that value stays, since some result may rest on it. Add returns it at the
// entry's index, and the caller should use it in place of its own. The other indices hold nil.
func (c *Cache) Add(ctx context.Context, entries []Entry, usable func(value []byte) bool) ([][]byte, error) {
	earlier := make([][]byte, len(entries))
	if c == nil {
		return earlier, nil
	}
	keys := make([]Key, len(entries))
	for i, entry := range entries {
		keys[i] = entry.Key
	}

	err := c.withTransaction(ctx, func(tx *sql.Tx) error {
		stored, _, err := readValues(ctx, tx, keys)
		if err != nil {
			return err
		}
		var toWrite []Entry
		for i, value := range stored {
			if value != nil && usable(value) {
				earlier[i] = value
			} else {
				toWrite = append(toWrite, entries[i])
			}
		}
		if err := writeEntries(ctx, tx, toWrite); err != nil {
			return err
		}
		return c.deleteOwnClaims(ctx, tx, keys)
	})
	return earlier, err
}

// preparer is a database or a transaction.
type preparer interface {
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// readValues returns the value under each key, or nil. It also returns the keys whose time of last use is stale.
func readValues(ctx context.Context, db preparer, keys []Key) (values [][]byte, stale []Key, _ error) {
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
		if now-used > useResolution {
			stale = append(stale, key)
		}
	}
	return values, stale, nil
}

// writeEntries stores entries, in place of any with the same keys. A nil value is stored as an empty one.
func writeEntries(ctx context.Context, tx *sql.Tx, entries []Entry) error {
	const query = "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, coalesce(?, x''))"
	now := time.Now().Unix()
	return execForEach(ctx, tx, query, entries, func(entry Entry) []any {
		return []any{entry.Key[:], entry.Source, entry.Operation, now, entry.Value}
	})
}

func markUsed(ctx context.Context, db *sql.DB, keys []Key) error {
	if len(keys) == 0 {
		return nil
	}
	now := time.Now().Unix()
	return transact(ctx, db, func(tx *sql.Tx) error {
		const query = "UPDATE replies SET used = ? WHERE key = ?"
		return execForEach(ctx, tx, query, keys, func(key Key) []any { return []any{now, key[:]} })
	})
}
