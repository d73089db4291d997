package cache

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"math"
	"time"
)

// Share is what one source's replies to one operation take up.
type Share struct {
	Source, Operation string
	Entries, Bytes    int64
	LastUsed          time.Time
}

// Filter picks entries. The zero value picks all.
type Filter struct {
	// Source is a part of the source's name.
	Source string
	// UnusedFor is the least time since the last use.
	UnusedFor time.Duration
}

const filtered = " WHERE instr(source, ?) AND used <= ?"

func (f Filter) args() []any {
	if f.UnusedFor == 0 {
		// This includes an entry that was last used under a clock that ran ahead.
		return []any{f.Source, int64(math.MaxInt64)}
	}
	return []any{f.Source, time.Now().Add(-f.UnusedFor).Unix()}
}

// scan calls use for each row of a query, after reading it into columns.
func (c *Cache) scan(ctx context.Context, query string, args, columns []any, use func() error) error {
	return c.with(ctx, func(db *sql.DB) error {
		rows, err := db.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for err == nil && rows.Next() {
			if err = rows.Scan(columns...); err == nil {
				err = use()
			}
		}
		return errors.Join(err, rows.Err())
	})
}

// Shares describes the contents.
func (c *Cache) Shares(ctx context.Context) (out []Share, _ error) {
	var s Share
	var used int64
	err := c.scan(ctx, "SELECT source, operation, count(*), sum(length(value)), max(used) FROM replies GROUP BY 1, 2 ORDER BY 1, 2", nil,
		[]any{&s.Source, &s.Operation, &s.Entries, &s.Bytes, &used}, func() error {
			s.LastUsed = time.Unix(used, 0)
			out = append(out, s)
			return nil
		})
	return out, err
}

// Prune deletes entries, gives their room back, and returns how many there were.
func (c *Cache) Prune(ctx context.Context, f Filter) (deleted int64, _ error) {
	err := c.with(ctx, func(db *sql.DB) error {
		result, err := db.ExecContext(ctx, "DELETE FROM replies"+filtered, f.args()...)
		if err == nil {
			deleted, _ = result.RowsAffected()
			_, err = db.ExecContext(ctx, "VACUUM")
		}
		return err
	})
	return deleted, err
}

// line is a line of an export. The first has only Format, and the last only Entries.
type line struct {
	Format    int    `json:"langkern_cache,omitempty"`
	Key       []byte `json:"key,omitempty"`
	Source    string `json:"source,omitempty"`
	Operation string `json:"operation,omitempty"`
	Value     []byte `json:"value,omitempty"`
	Entries   *int   `json:"entries,omitempty"`
}

// Export writes entries as JSON Lines, and returns how many.
func (c *Cache) Export(ctx context.Context, w io.Writer, f Filter) (n int, _ error) {
	out := json.NewEncoder(w)
	if err := out.Encode(line{Format: Format}); err != nil {
		return 0, err
	}
	var l line
	err := c.scan(ctx, "SELECT key, source, operation, value FROM replies"+filtered+" ORDER BY key", f.args(), []any{&l.Key, &l.Source, &l.Operation, &l.Value}, func() error {
		n++
		return out.Encode(l)
	})
	if err != nil {
		return n, err
	}
	return n, out.Encode(line{Entries: &n})
}
