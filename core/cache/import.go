package cache

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// ErrBadExport marks a file that cannot be imported whole.
var ErrBadExport = errors.New("not a whole export of a cache")

// longestLine has room for the largest reply that a service may send, in base64.
const longestLine = 96 << 20

// Imported is the outcome of [Cache.Import].
type Imported struct {
	// Entries counts those of the export that the cache now holds.
	Entries int
	// Conflicts counts those that were left out, because the cache has another reply to the same request.
	Conflicts int
}

// Import adds an export's entries: all of them or, if the file is bad, none. A reply that is already here stays.
func (c *Cache) Import(ctx context.Context, r io.Reader) (Imported, error) {
	var out Imported
	err := c.with(ctx, func(db *sql.DB) error {
		// The entries wait in a temporary table, so that other processes can write while the file is read.
		conn, err := db.Conn(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		if _, err := conn.ExecContext(ctx, "CREATE TEMP TABLE incoming (key, source, operation, value)"); err != nil {
			return err
		}
		defer func() { _, _ = conn.ExecContext(context.WithoutCancel(ctx), "DROP TABLE incoming") }()
		if err := stage(ctx, conn, r); err != nil {
			return err
		}
		const add = "INSERT OR IGNORE INTO replies SELECT key, source, operation, ?, value FROM incoming"
		if _, err := conn.ExecContext(ctx, add, time.Now().Unix()); err != nil {
			return err
		}
		const count = `SELECT count(*) FILTER (WHERE i.value = r.value), count(*) FILTER (WHERE i.value != r.value)
			FROM incoming i JOIN replies r USING (key)`
		return conn.QueryRowContext(ctx, count).Scan(&out.Entries, &out.Conflicts)
	})
	return out, err
}

// stage copies an export into the table incoming.
func stage(ctx context.Context, conn *sql.Conn, r io.Reader) error {
	// BeginTx would also lock the cache itself.
	if _, err := conn.ExecContext(ctx, "BEGIN DEFERRED"); err != nil {
		return err
	}
	insert, err := conn.PrepareContext(ctx, "INSERT INTO incoming VALUES (?, ?, ?, coalesce(?, x''))")
	if err == nil {
		defer func() { _ = insert.Close() }()
		err = readExport(r, func(l line) error {
			_, err := insert.ExecContext(ctx, l.Key, l.Source, l.Operation, l.Value)
			return err
		})
	}
	_, ending := conn.ExecContext(context.WithoutCancel(ctx), "COMMIT")
	if err != nil {
		return err
	}
	return ending
}

// readExport calls use for each entry, and checks that the file is one whole export and nothing more.
func readExport(r io.Reader, use func(line) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, longestLine)
	entries := 0
	ended := false
	for number := 1; lines.Scan(); number++ {
		if ended && len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var l line
		err := json.Unmarshal(lines.Bytes(), &l)
		switch {
		case ended:
			return fmt.Errorf("%w: line %d comes after its end; import one export at a time", ErrBadExport, number)
		case l.Format > Format:
			return fmt.Errorf("%w that this langkern reads: it has format %d", ErrBadExport, l.Format)
		case err == nil && number == 1 && l.Format > 0:
		case err == nil && number > 1 && l.Entries != nil && *l.Entries == entries:
			ended = true
		case err != nil || number == 1 || len(l.Key) != len(Key{}):
			return fmt.Errorf("%w: line %d is wrong", ErrBadExport, number)
		default:
			entries++
			if err := use(l); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrBadExport, err)
	}
	if !ended {
		return fmt.Errorf("%w: it ends early", ErrBadExport)
	}
	return nil
}
