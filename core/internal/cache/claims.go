package cache

// A claim tells other processes that a reply is being fetched, so that they wait for it and do not pay for it
// again. It is a row that names its owner, and it counts only while that owner is alive (see owner.go).

import (
	"context"
	"database/sql"
	"errors"
)

// createClaims is run at the first claim. The table does not change the format, since no reader of replies needs it.
const createClaims = "CREATE TABLE IF NOT EXISTS claims (key BLOB PRIMARY KEY, owner TEXT NOT NULL) WITHOUT ROWID"

// Claim takes the keys that no other live process has, and reports which it took. The caller must pass each of
// those to [Cache.Add] or [Cache.Release]. A nil cache grants them all.
func (c *Cache) Claim(ctx context.Context, keys []Key) ([]bool, error) {
	granted := make([]bool, len(keys))
	if c == nil {
		for i := range granted {
			granted[i] = true
		}
		return granted, nil
	}
	err := c.withDB(ctx, func(db *sql.DB) error {
		me, err := c.ownName(ctx, db)
		if err != nil {
			return err
		}
		return transact(ctx, db, func(tx *sql.Tx) error { return c.insertClaims(ctx, tx, me, keys, granted) })
	})
	return granted, err
}

// Release gives up this process's claims on some keys, so that another may fetch their replies.
func (c *Cache) Release(ctx context.Context, keys []Key) error {
	if c == nil || len(keys) == 0 {
		return nil
	}
	return c.withTransaction(ctx, func(tx *sql.Tx) error { return c.deleteOwnClaims(ctx, tx, keys) })
}

// ownName returns the name that this process claims under. The first call also deletes the claims of processes
// that have ended.
func (c *Cache) ownName(ctx context.Context, db *sql.DB) (string, error) {
	c.ownerMu.Lock()
	defer c.ownerMu.Unlock()
	if me := c.owner.Load(); me != nil {
		return me.name, nil
	}

	err := transact(ctx, db, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, createClaims); err != nil {
			return err
		}
		return c.deleteAbandonedClaims(ctx, tx)
	})
	if err != nil {
		return "", err
	}
	me, err := c.newOwner(ctx)
	if err != nil {
		return "", err
	}
	c.owner.Store(me)
	return me.name, nil
}

// insertClaims claims each key that is free, ours already, or abandoned, and sets its element of granted.
func (c *Cache) insertClaims(ctx context.Context, tx *sql.Tx, me string, keys []Key, granted []bool) error {
	selectOwner, err := tx.PrepareContext(ctx, "SELECT owner FROM claims WHERE key = ?")
	if err != nil {
		return err
	}

	var taken []Key
	// mayTakeFrom remembers the answer for each owner, so that its file is looked at only once.
	mayTakeFrom := map[string]bool{me: true}
	for i, key := range keys {
		var holder string
		err := selectOwner.QueryRowContext(ctx, key[:]).Scan(&holder)
		if errors.Is(err, sql.ErrNoRows) {
			holder = me
		} else if err != nil {
			return err
		}
		if _, known := mayTakeFrom[holder]; !known {
			mayTakeFrom[holder] = !c.isAlive(holder)
		}
		granted[i] = mayTakeFrom[holder]
		if granted[i] {
			taken = append(taken, key)
		}
	}

	const insert = "INSERT OR REPLACE INTO claims VALUES (?, ?)"
	return execForEach(ctx, tx, insert, taken, func(key Key) []any { return []any{key[:], me} })
}

func (c *Cache) deleteOwnClaims(ctx context.Context, tx *sql.Tx, keys []Key) error {
	me := c.owner.Load()
	if me == nil {
		return nil // this process has never claimed anything
	}
	const query = "DELETE FROM claims WHERE key = ? AND owner = ?"
	return execForEach(ctx, tx, query, keys, func(key Key) []any { return []any{key[:], me.name} })
}

func (c *Cache) deleteAbandonedClaims(ctx context.Context, tx *sql.Tx) error {
	rows, err := tx.QueryContext(ctx, "SELECT DISTINCT owner FROM claims")
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	var dead []string
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return err
		}
		if !c.isAlive(name) {
			dead = append(dead, name)
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}

	const query = "DELETE FROM claims WHERE owner = ?"
	return execForEach(ctx, tx, query, dead, func(name string) []any { return []any{name} })
}
