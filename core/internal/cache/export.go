package cache

// An export carries replies from one cache to another. It is JSON Lines, with keys and values in base64:
//
//	{"langkern_cache":1}
//	{"key":"...","source":"openai gpt-4o","operation":"generate","value":"..."}
//	{"entries":1}
//
// The last line counts the entries, so that a file which was cut short is noticed.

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

// exportLine is a line of an export. The first has only Format, and the last only Entries.
type exportLine struct {
	Format    int    `json:"langkern_cache,omitempty"`
	Key       []byte `json:"key,omitempty"`
	Source    string `json:"source,omitempty"`
	Operation string `json:"operation,omitempty"`
	Value     []byte `json:"value,omitempty"`
	Entries   *int   `json:"entries,omitempty"`
}

// Export writes the entries that the filter selects, and returns how many there were.
func (c *Cache) Export(ctx context.Context, w io.Writer, filter Filter) (int, error) {
	encoder := json.NewEncoder(w)
	if err := encoder.Encode(exportLine{Format: currentFormat}); err != nil {
		return 0, err
	}

	const query = "SELECT key, source, operation, value FROM replies" + whereFilter + " ORDER BY key"
	entries := 0
	err := c.forEachRow(ctx, query, filter.args(), func(row *sql.Rows) error {
		var line exportLine
		if err := row.Scan(&line.Key, &line.Source, &line.Operation, &line.Value); err != nil {
			return err
		}
		entries++
		return encoder.Encode(line)
	})
	if err != nil {
		return entries, err
	}

	err = encoder.Encode(exportLine{Entries: &entries})
	return entries, err
}

// Imported is the result of [Cache.Import].
type Imported struct {
	// Entries counts the entries of the export that the cache now holds.
	Entries int
	// Conflicts counts those that were left out, because the cache has another reply to the same request.
	Conflicts int
}

// Import adds an export's entries: all of them or, if the file is bad, none. A reply that is already here stays.
func (c *Cache) Import(ctx context.Context, r io.Reader) (Imported, error) {
	var imported Imported
	err := c.withDB(ctx, func(db *sql.DB) error {
		// The entries wait in a temporary table, so that other processes can write while the file is read.
		// Only the connection that makes such a table can see it.
		conn, err := db.Conn(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		if _, err := conn.ExecContext(ctx, "CREATE TEMP TABLE incoming (key, source, operation, value)"); err != nil {
			return err
		}
		defer func() { _, _ = conn.ExecContext(context.WithoutCancel(ctx), "DROP TABLE incoming") }()
		if err := fillIncoming(ctx, conn, r); err != nil {
			return err
		}

		const add = "INSERT OR IGNORE INTO replies SELECT key, source, operation, ?, value FROM incoming"
		if _, err := conn.ExecContext(ctx, add, time.Now().Unix()); err != nil {
			return err
		}
		const count = `SELECT count(*) FILTER (WHERE i.value = r.value), count(*) FILTER (WHERE i.value != r.value)
			FROM incoming i JOIN replies r USING (key)`
		return conn.QueryRowContext(ctx, count).Scan(&imported.Entries, &imported.Conflicts)
	})
	return imported, err
}

// fillIncoming copies an export into the table "incoming". It uses one transaction, for speed.
func fillIncoming(ctx context.Context, conn *sql.Conn, r io.Reader) error {
	// BeginTx would also lock the cache itself.
	if _, err := conn.ExecContext(ctx, "BEGIN DEFERRED"); err != nil {
		return err
	}
	insertErr := insertIncoming(ctx, conn, r)
	_, commitErr := conn.ExecContext(context.WithoutCancel(ctx), "COMMIT")
	if insertErr != nil {
		return insertErr
	}
	return commitErr
}

func insertIncoming(ctx context.Context, conn *sql.Conn, r io.Reader) error {
	insert, err := conn.PrepareContext(ctx, "INSERT INTO incoming VALUES (?, ?, ?, coalesce(?, x''))")
	if err != nil {
		return err
	}
	defer func() { _ = insert.Close() }()
	return readExport(r, func(entry exportLine) error {
		_, err := insert.ExecContext(ctx, entry.Key, entry.Source, entry.Operation, entry.Value)
		return err
	})
}

// readExport calls use for each entry, and checks that the file is one whole export and nothing more.
func readExport(r io.Reader, use func(exportLine) error) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, longestLine)
	entries := 0
	ended := false
	for number := 1; scanner.Scan(); number++ {
		if ended && len(bytes.TrimSpace(scanner.Bytes())) == 0 {
			continue
		}
		if ended {
			return fmt.Errorf("%w: line %d comes after its end; import one export at a time", ErrBadExport, number)
		}

		var line exportLine
		err := json.Unmarshal(scanner.Bytes(), &line)
		if line.Format > currentFormat {
			return fmt.Errorf("%w that this langkern reads: it has format %d", ErrBadExport, line.Format)
		}
		isHeader := number == 1 && line.Format > 0
		isEnd := number > 1 && line.Entries != nil && *line.Entries == entries
		isEntry := number > 1 && len(line.Key) == len(Key{})
		isKnown := isHeader || isEnd || isEntry
		switch {
		case err != nil || !isKnown:
			return fmt.Errorf("%w: line %d is wrong", ErrBadExport, number)
		case isEnd:
			ended = true
		case isEntry:
			entries++
			if err := use(line); err != nil {
				return err
			}
		}
	}

	if err := scanner.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrBadExport, err)
	}
	if !ended {
		return fmt.Errorf("%w: it ends early", ErrBadExport)
	}
	return nil
}
