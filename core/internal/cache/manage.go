package cache

import (
	"context"
	"database/sql"
	"math"
	"time"
)

// Share says how much of the cache one source's replies to one operation take up.
type Share struct {
	Source, Operation string
	Entries, Bytes    int64
	LastUsed          time.Time
}

// Shares describes what the cache holds, sorted by source and operation.
func (c *Cache) Shares(ctx context.Context) ([]Share, error) {
	const query = `SELECT source, operation, count(*), sum(length(value)), max(used) FROM replies
		GROUP BY source, operation ORDER BY source, operation`
	var shares []Share
	err := c.forEachRow(ctx, query, nil, func(row *sql.Rows) error {
		var share Share
		var used int64
		if err := row.Scan(&share.Source, &share.Operation, &share.Entries, &share.Bytes, &used); err != nil {
			return err
		}
		share.LastUsed = time.Unix(used, 0)
		shares = append(shares, share)
		return nil
	})
	return shares, err
}

// Filter selects entries. The zero value selects all.
type Filter struct {
	// Source is a text that an entry's source must contain.
	Source string
	// UnusedFor is the least time since an entry's last use.
	UnusedFor time.Duration
}

// whereFilter is the SQL of a [Filter]. Its arguments come from [Filter.args].
const whereFilter = " WHERE instr(source, ?) AND used <= ?"

func (f Filter) args() []any {
	// With no limit, even an entry that was last used under a clock that ran ahead is selected.
	latestUse := int64(math.MaxInt64)
	if f.UnusedFor != 0 {
		latestUse = time.Now().Add(-f.UnusedFor).Unix()
	}
	return []any{f.Source, latestUse}
}

// Prune deletes entries, shrinks the file, and returns how many it deleted.
func (c *Cache) Prune(ctx context.Context, filter Filter) (int64, error) {
	var deleted int64
	err := c.withDB(ctx, func(db *sql.DB) error {
		result, err := db.ExecContext(ctx, "DELETE FROM replies"+whereFilter, filter.args()...)
		if err != nil {
			return err
		}
		deleted, _ = result.RowsAffected()
		_, err = db.ExecContext(ctx, "VACUUM")
		return err
	})
	return deleted, err
}
